// What the plane can be told: a box, a guide, another candidate and a zoom, with undo. pointer.js hears the user.
window.phasetrack ??= {};
{
  const MOST_GUIDE_POINTS = 64;
  // The band is widened to hold a guide with this much room, or moved to it if it lies further away than this.
  const [GUIDE_ROOM, FAR] = [1.12, 2.5];
  const FEWEST_SAMPLES_SHOWN = 12;
  const STEERED = /^(start|stop|bands|low\d|high\d|guide)$/;
  const RESTORED_WITH = /^(channel|focus|observed|imfs|loan|range|logarithmic|zoom)$/;
  const [past, future] = [[], []];
  let recordIn;

  const plane = () => phasetrack.plane.data;
  const values = () => phasetrack.view.values();

  // Round numbers in the user's units, to about a pixel.
  function roundTime(time) {
    const { time: scale } = phasetrack.scales;
    const rounded = scale.parse(scale.text(time, (plane().times[1] - plane().times[0]) / 500));
    return Number(Math.max(plane().span[0], Math.min(rounded, plane().span[1])).toPrecision(10));
  }
  function roundFrequency(frequency) {
    const [{ frequency: scale }, [low, high]] = [phasetrack.scales, plane().frequencies];
    const digits = Math.max(3, Math.ceil(Math.log10((200 * frequency) / (high - low))));
    return Number(Math.min(scale.parse(scale.text(frequency, digits)), 0.499 * plane().fs).toPrecision(8));
  }

  function showHistory() {
    for (const [command, record] of Object.entries({ undo: past, redo: future })) {
      document.querySelector(`[data-command=${command}]`).disabled = !record.length;
    }
  }

  // Every change of span, band or guide can be undone, however it was made, for as long as the signal stays the same.
  addEventListener("valueschange", ({ detail: { before, after } }) => {
    if (!document.getElementById("toolbar")) return;
    const changed = (pattern) => Object.keys(after).some((key) => pattern.test(key) && JSON.stringify(after[key]) !== JSON.stringify(before[key]));
    if (!before || changed(/^(file|example|preset)$/)) past.length = future.length = 0;
    else if (changed(STEERED)) {
      (recordIn ?? past).push(Object.fromEntries(Object.entries(before).filter(([key]) => STEERED.test(key) || RESTORED_WITH.test(key))));
      if (!recordIn) future.length = 0;
    }
    showHistory();
    phasetrack.plane.drawSoon();
  });

  function restore(from, to) {
    if (!from.length) return;
    recordIn = to;
    phasetrack.view.set(from.pop());
    recordIn = undefined;
    showHistory();
  }

  // The picture of an earlier signal, still there while the next is refused, must not steer that one.
  function steer(changes) {
    const { file, example } = values();
    if (plane().signal === (file?.upload ?? example)) phasetrack.view.set(changes);
  }

  const asGuide = (points) => (points.length ? { points: points.toSorted(([a], [b]) => a - b) } : null);

  const steering = (phasetrack.steering = {
    undo: () => restore(past, future),
    redo: () => restore(future, past),

    get points() {
      const points = values()?.guide?.points;
      return Array.isArray(points) ? points : [];
    },

    // A guide follows one oscillation, so other bands go. While one is drawn, the plane must not move under the pointer.
    guide(points, isDrawn = true) {
      if (!points.length) return steer({ guide: null });
      points = points.slice(-MOST_GUIDE_POINTS).map(([time, frequency]) => [roundTime(time), roundFrequency(frequency)]);
      const { focus, bands, ...all } = values();
      let [low, high] = ["low", "high"].map((edge, i) => Number(all[`${edge}${Math.min(focus + 1, bands)}`]) || plane().band[i]);
      const [least, most] = [Math.min, Math.max].map((extreme) => extreme(...points.map(([, frequency]) => frequency)));
      if (least > FAR * high || most < low / FAR) [low, high] = [least / 1.5, most * 1.5].map(roundFrequency);
      if (least <= low) low = roundFrequency(least / GUIDE_ROOM);
      if (most >= high) high = roundFrequency(most * GUIDE_ROOM);
      const kept = isDrawn && { range: plane().frequencies.map((edge) => Number(edge.toPrecision(6))), logarithmic: plane().logarithmic };
      steer({ guide: asGuide(points), bands: 1, focus: 0, low1: low, high1: high, ...kept });
    },

    followCandidate: (candidate) => candidate && steering.guide(candidate.guide, false),

    // Either of `times` and `frequencies` may be left out. Guide points outside the box would contradict it.
    box(times, frequencies) {
      const { focus, bands } = values();
      const sorted = (edges, round) => edges?.map(round).sort((a, b) => a - b) ?? [-Infinity, Infinity];
      const [[start, stop], [low, high]] = [sorted(times, roundTime), sorted(frequencies, roundFrequency)];
      const number = Math.min(focus + 1, bands);
      steer({
        ...(times && { start: start || null, stop, zoom: null }),
        ...(frequencies && { [`low${number}`]: low, [`high${number}`]: high }),
        ...(Array.isArray(values().range) && { range: null }),
        guide: asGuide(steering.points.filter(([t, f]) => start <= t && t <= stop && low <= f && f <= high)),
      });
    },

    // The times shown, or about to be.
    get window() {
      const [revision, ...zoom] = values().zoom ?? [];
      return revision === plane().revision ? zoom : plane().span;
    },

    zoom(start, stop) {
      const { span: [first, last], revision, fs } = plane();
      const width = Math.max(stop - start, FEWEST_SAMPLES_SHOWN / fs);
      if (width >= 0.999 * (last - first)) return phasetrack.view.set({ zoom: null });
      start = Math.max(first, Math.min(start, last - width));
      phasetrack.view.set({ zoom: [revision, start, start + width] });
      phasetrack.cursor.keepWithin([start, start + width]);
    },

    scale(factor, centre = phasetrack.cursor.time) {
      steering.zoom(...steering.window.map((edge) => centre + factor * (edge - centre)));
    },
    pan(share) {
      const [start, stop] = steering.window;
      steering.zoom(start + share * (stop - start), stop + share * (stop - start));
    },
    zoomIn: () => steering.scale(0.5),
    zoomOut: () => steering.scale(2),
    zoomAll: () => steering.zoom(...plane().span),
  });

  addEventListener("click", ({ target: { dataset } }) => {
    if (!phasetrack.plane.isShown) return;
    if (dataset.command) steering[dataset.command]();
    if (dataset.candidate) steering.followCandidate(plane().candidates[dataset.candidate]);
  });
}
