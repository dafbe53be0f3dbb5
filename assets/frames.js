// Explore's cursor, and the moment under it: phase close-up and particle cloud. explore/cloud_frames.py packs their data.
window.phasetrack ??= {};
{
  const FRAMES_PER_SECOND = 32;
  const STEPS_PER_BAND = 10_000;
  const CURVES = {
    truth: { name: "Truth", width: 5, opacity: 0.45 },
    baseline: { name: "Hilbert", width: 1.3, opacity: 1 },
    estimate: { name: "Estimate", width: 1.5, opacity: 1 },
  };
  const element = (id) => document.getElementById(id);
  const degrees = (hundredths) => hundredths / 100;
  let frames;

  // Points of a wrapped phase, run on past each wrap so that the teeth reach the edge of the plot.
  function sawtooth(times, phases) {
    return times.flatMap((time, i) => {
      const [before, now] = [degrees(phases[i - 1]), degrees(phases[i])];
      const turn = 360 * Math.round((before - now) / 360);
      return turn ? [[time, now + turn], null, [times[i - 1], before - turn], [time, now]] : [[time, now]];
    });
  }

  function drawCloseUp(now) {
    const { closeUp, start } = frames;
    const range = [-0.5, 0.5].map((side) => (side * closeUp.width) / closeUp.size);
    const timeOf = (sample) => (start + sample / closeUp.fs - now) / closeUp.size;
    const first = Math.max(closeUp.samples.findIndex((sample) => timeOf(sample) > range[0]) - 1, 0);
    const last = closeUp.samples.findLastIndex((sample) => timeOf(sample) < range[1]) + 2;
    const times = Array.from(closeUp.samples.subarray(first, last), timeOf);
    const y = { title: "Phase (°)", range: [-180, 180], ticks: [-180, 0, 180] };
    const chart = new phasetrack.Chart(element("close-up"), { title: closeUp.title, range }, y);
    chart.upright(0, "signal");
    for (const [role, phases] of Object.entries(closeUp.phases)) {
      chart.line(sawtooth(times, phases.subarray(first, last)), role, CURVES[role]);
    }
  }

  function drawCloud(frame) {
    const { cloud, truth, axes, frequency } = frames;
    const chart = new phasetrack.Chart(element("cloud"), axes.x, axes.y);
    if (cloud) {
      // A disc's area is in proportion to its particle's weight.
      const fullRadius = Math.min(2.4 * Math.sqrt(cloud.shown), 30) + 6;
      const particle = (i) => [
        degrees(cloud.phase[i]),
        cloud.frequency(i) - frequency[frame],
        Math.max((fullRadius * cloud.size[i]) / 255, 0.8),
      ];
      const particles = Array.from({ length: cloud.shown }, (_, i) => particle(frame * cloud.shown + i));
      chart.discs(particles, "filter", { name: "Particles", opacity: 0.6 });
    }
    chart.mark(0, 0, "circle-open", "estimate", "Estimate");
    if (truth) chart.mark(degrees(truth.phase[frame]), truth.frequency[frame] - frequency[frame], "cross-thin-open", "truth", "Truth");
  }

  function draw(frame) {
    const { time, start } = frames;
    Object.assign(frames, { frame, now: start + time[frame] });
    drawCloseUp(frames.now);
    drawCloud(frame);
    phasetrack.plane.draw();
    const { time: scale } = phasetrack.scales;
    return scale.text(frames.now, (time.at(-1) - time[0]) / time.length || 1) + scale.suffix;
  }

  function frameAt(now) {
    const distances = frames.time.map((time) => Math.abs(frames.start + time - now));
    return distances.indexOf(Math.min(...distances));
  }

  // A little past the middle, which leaves room for the trails, and at a moment when the oscillation is there.
  function openingFrame() {
    const costs = Array.from(frames.present, (isThere, k) => Math.abs(k / frames.time.length - 0.57) + !isThere);
    return costs.indexOf(Math.min(...costs));
  }

  function transport() {
    const controls = element("player-controls");
    if (!controls.transport) {
      new phasetrack.Transport(controls, draw);
      new ResizeObserver(redraw).observe(element("cloud"));
    }
    return controls.transport;
  }

  function redraw() {
    const transport = element("player-controls")?.transport;
    transport?.seek(transport.frame);
  }
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);

  phasetrack.cursor = {
    load(data, isUnfinished) {
      const before = frames;
      frames = phasetrack.unpackAll(data);
      const { time, start, revision, cloud, closeUp } = frames;
      if (cloud) cloud.frequency = (i) => cloud.band[0] + (cloud.place[i] / STEPS_PER_BAND) * (cloud.band[1] - cloud.band[0]);
      // While a result fills in, the cursor's place is only provisional, unless the user has moved it.
      const kept = before?.revision === revision && before.frame !== before.provisional;
      element("cloud-count").textContent = cloud
        ? `${cloud.shown} of ${cloud.particles.toLocaleString("en")} shown`
        : "This method has none";
      for (const role of ["truth", "baseline"]) document.querySelector(`.close-up .${role}`).hidden = !closeUp.phases[role];
      frames.now = kept ? before.now : start + time[openingFrame()];
      frames.frame = frameAt(frames.now);
      if (isUnfinished && !kept) frames.provisional = frames.frame;
      // Drawing measures the page, which is cheapest once everything else has changed.
      requestAnimationFrame(
        () => element("cloud") && transport().load(frames.time.length, FRAMES_PER_SECOND, frameAt(frames.now)),
      );
    },

    get time() {
      return frames.now;
    },
    get frequency() {
      return frames.frequency[frames.frame];
    },
    move: (time) => transport().seek(frameAt(time)),

    keepWithin([start, stop]) {
      if (frames.now < start || frames.now > stop) this.move((start + stop) / 2);
    },

    paint(pen) {
      const { plane } = phasetrack;
      if (frames?.revision !== plane.data.revision) return;
      Object.assign(pen, { fillStyle: "#8b94a1", globalAlpha: 0.8 }).fillRect(plane.x(frames.now) - 0.5, 0, 1, plane.size.height);
      if (frames.cloud && plane.data.particles) phasetrack.drawTrails(pen, frames, frames.frame);
      const { frequency: scale } = phasetrack.scales;
      plane.tag(pen, frames.present[frames.frame] ? scale.text(this.frequency, 4) + scale.suffix : "nothing here", frames.now);
    },
  };
}
