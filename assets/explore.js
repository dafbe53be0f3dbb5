// The Explore page's handlers: presets, pins, zoom, and clicks on the timeline.
window.phasetrack ??= {};
{
  const DOUBLE_CLICK_MS = 400;
  const pendingTicks = new Map();
  let zoomedAt = 0;
  const timelineLayout = () => document.querySelector("#timeline .js-plotly-plot")?.layout;
  const imfButtons = () => [...document.querySelectorAll("[data-imf]")];

  // IMFs far from the band would leave nothing to track, so the band is lent to them, and returns when they go.
  function observe(observed, imfs) {
    const values = phasetrack.view.values();
    const keys = ["low", "high"].map((edge) => `${edge}${Math.min(values.focus + 1, values.bands)}`);
    const shown = keys.map((key) => values[key]);
    const loan = String(values.loan?.lent) === String(shown) ? values.loan : null;
    const own = loan?.own ?? shown;
    const [low, high] = loan?.meant ?? (shown.includes(null) ? JSON.parse(document.querySelector("[data-band]").dataset.band) : shown);
    const ticked = imfButtons().filter(({ dataset }) => observed === "ticked" && imfs.includes(Number(dataset.imf)));
    const octaves = ticked.map(({ dataset }) => JSON.parse(dataset.octave));
    const lent = octaves.some(([bottom, top]) => bottom < high && low < top) ? null : octaves[0];
    const band = Object.fromEntries(keys.map((key, i) => [key, (lent ?? own)[i]]));
    phasetrack.view.set({ observed, imfs, ...band, loan: lent ? { own, meant: [low, high], lent } : null });
  }

  function toggleImf(number) {
    const { observed, imfs } = phasetrack.view.values();
    const chosenForMe = imfButtons().filter((button) => observed !== "all" && button.ariaPressed === "true");
    const ticked = new Set(observed === "ticked" ? imfs : chosenForMe.map(({ dataset }) => Number(dataset.imf)));
    if (!ticked.delete(number)) ticked.add(number);
    observe(ticked.size ? "ticked" : "all", [...ticked].sort((a, b) => a - b));
  }

  phasetrack.explore = {
    ...phasetrack.explore,
    timelineLayout,

    choosePreset(name) {
      if (phasetrack.view.values().zoom) Plotly.relayout(document.querySelector("#timeline .js-plotly-plot"), { "xaxis.autorange": true });
      if (name !== "own") document.getElementById(`preset-${name}`).click();
      else if (!phasetrack.view.values().file) document.querySelector(".drop-zone").click();
    },

    chooseModes(observed) {
      const { loan, imfs } = phasetrack.view.values();
      if (loan && observed !== "ticked") observe(observed, imfs);
    },

    zoom(change) {
      if (!Object.keys(change ?? {}).some((key) => key.startsWith("xaxis."))) return;
      pendingTicks.forEach(clearTimeout);
      zoomedAt = performance.now();
      const { uirevision, xaxis } = timelineLayout();
      phasetrack.explore.keepCursorWithin(xaxis.range);
      phasetrack.view.set({ zoom: xaxis.autorange ? null : [uirevision, ...xaxis.range] });
    },
  };

  addEventListener("click", ({ target }) => {
    if (target.dataset.imf) toggleImf(Number(target.dataset.imf));
    if (target.id === "pin") phasetrack.view.set({ pinned: phasetrack.view.query(["pinned"]) });
  });

  // A click on an IMF ticks it; a click anywhere else on the timeline moves the cursor there.
  addEventListener("click", ({ target, clientX, clientY }) => {
    if (!target.matches("#timeline .nsewdrag")) return;
    const row = imfButtons().find((button) => {
      const { top, bottom } = button.getBoundingClientRect();
      return top <= clientY && clientY < bottom;
    });
    if (row) {
      // While zoomed in, this may be one half of the double click that zooms out.
      const number = Number(row.dataset.imf);
      const wait = phasetrack.view.values().zoom ? DOUBLE_CLICK_MS : 0;
      clearTimeout(pendingTicks.get(number));
      if (performance.now() - zoomedAt > DOUBLE_CLICK_MS) pendingTicks.set(number, setTimeout(toggleImf, wait, number));
      return;
    }
    const { left, width } = document.getElementById("plot-area").getBoundingClientRect();
    const [start, stop] = timelineLayout().xaxis.range;
    phasetrack.explore.moveCursor(start + ((clientX - left) / width) * (stop - start));
  });
}
