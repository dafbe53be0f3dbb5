// The moment under Explore's cursor: phase close-up and particle cloud. explore/cloud_frames.py packs their data.
window.phasetrack ??= {};
{
  const FRAMES_PER_SECOND = 32;
  const CURVES = {
    truth: { name: "Truth", width: 5, opacity: 0.45 },
    baseline: { name: "Hilbert", width: 1.3, opacity: 1 },
    estimate: { name: "Estimate", width: 1.5, opacity: 1 },
  };
  const element = (id) => document.getElementById(id);
  const degrees = (hundredths) => hundredths / 100;
  let frames;

  function unpacked(value) {
    if (value?.bdata !== undefined) return phasetrack.unpack(value);
    if (value?.constructor !== Object) return value;
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, unpacked(inner)]));
  }

  // Points of a wrapped phase, run on past each wrap so that the teeth reach the edge of the plot.
  function sawtooth(times, phases) {
    return times.flatMap((time, i) => {
      const [before, now] = [degrees(phases[i - 1]), degrees(phases[i])];
      const turn = 360 * Math.round((before - now) / 360);
      return turn ? [[time, now + turn], null, [times[i - 1], before - turn], [time, now]] : [[time, now]];
    });
  }

  function drawCloseUp(now) {
    const { closeUp, start, units } = frames;
    const range = [now - closeUp.width / 2, now + closeUp.width / 2];
    const timeOf = (sample) => start + sample / closeUp.fs;
    const first = Math.max(closeUp.samples.findIndex((sample) => timeOf(sample) > range[0]) - 1, 0);
    const last = closeUp.samples.findLastIndex((sample) => timeOf(sample) < range[1]) + 2;
    const times = Array.from(closeUp.samples.subarray(first, last), timeOf);
    const y = { title: "Phase (°)", range: [-180, 180], ticks: [-180, 0, 180] };
    const chart = new phasetrack.Chart(element("close-up"), { title: `Time (${units.time})`, range }, y);
    chart.upright(now, "signal");
    for (const [role, phases] of Object.entries(closeUp.phases)) {
      chart.line(sawtooth(times, phases.subarray(first, last)), role, CURVES[role]);
    }
  }

  function drawCloud(frame) {
    const { cloud, truth, range, frequency, units } = frames;
    const [low, high] = range;
    const limit = cloud?.limit ?? 180;
    const x = { title: "Phase ahead of the estimate (°)", range: [-limit, limit], ticks: [-limit, 0, limit] };
    const chart = new phasetrack.Chart(element("cloud"), x, { title: `Frequency (${units.frequency})`, range });
    if (cloud) {
      // A disc's area is in proportion to its particle's weight.
      const fullRadius = Math.min(2.4 * Math.sqrt(cloud.shown), 30) + 6;
      const particle = (i) => [
        degrees(cloud.phase[i]),
        low + (cloud.place[i] / 1e4) * (high - low),
        Math.max((fullRadius * cloud.size[i]) / 255, 0.8),
      ];
      const particles = Array.from({ length: cloud.shown }, (_, i) => particle(frame * cloud.shown + i));
      chart.discs(particles, "filter", { name: "Particles", opacity: 0.6 });
    }
    chart.mark(0, frequency[frame], "circle-open", "estimate", "Estimate");
    if (truth) chart.mark(degrees(truth.phase[frame]), truth.frequency[frame], "cross-thin-open", "truth", "Truth");
  }

  function placeCursor() {
    if (!element("cursor")) return;
    const [start, stop] = phasetrack.explore.timelineLayout()?.xaxis.range ?? [];
    const share = (frames.now - start) / (stop - start);
    element("cursor").hidden = !(share >= 0 && share <= 1);
    element("cursor").style.left = `${100 * share}%`;
  }

  function draw(frame) {
    const { time, start, units } = frames;
    frames.now = start + time[frame];
    drawCloseUp(frames.now);
    drawCloud(frame);
    placeCursor();
    const decimals = Math.ceil(-Math.log10((time.at(-1) - time[0]) / time.length || 1));
    return `${frames.now.toFixed(Math.max(0, Math.min(decimals, 12)))} ${units.time}`;
  }

  function frameAt(now) {
    const distances = frames.time.map((time) => Math.abs(frames.start + time - now));
    return distances.indexOf(Math.min(...distances));
  }

  function transport() {
    const controls = element("player-controls");
    if (!controls.transport) {
      new phasetrack.Transport(controls, draw);
      new ResizeObserver(redraw).observe(element("cloud"));
      // Plotly redraws after a zoom or a new figure, and the cursor must follow its axis.
      new MutationObserver(placeCursor).observe(element("timeline"), { childList: true, subtree: true });
    }
    return controls.transport;
  }

  function redraw() {
    const transport = element("player-controls")?.transport;
    transport?.seek(transport.frame);
  }
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);

  phasetrack.explore = {
    ...phasetrack.explore,

    showFrames(data) {
      const before = frames;
      frames = unpacked(data);
      const { time, start, stop, cloud, truth } = frames;
      const kept = before?.start === start && before.stop === stop;
      element("cloud-count").textContent = cloud
        ? `${cloud.shown} of ${cloud.particles.toLocaleString("en")}, sized by weight`
        : "This method has none";
      document.querySelector(".close-up .truth").hidden = !truth;
      frames.now = kept ? before.now : start + time[time.length >> 1];
      // Drawing measures the page, which is cheapest once everything else has changed.
      requestAnimationFrame(
        () => element("cloud") && transport().load(frames.time.length, FRAMES_PER_SECOND, frameAt(frames.now)),
      );
    },

    moveCursor: (time) => transport().seek(frameAt(time)),

    keepCursorWithin([start, stop]) {
      if (frames && (frames.now < start || frames.now > stop)) this.moveCursor((start + stop) / 2);
    },
  };
}
