// The Explore page's handlers: presets, new files, zoom, and clicks on the timeline.
window.phasetrack ??= {};
{
  const set = (values) => phasetrack.set("explore", values);
  const FRESH = {
    channel: null,
    start: null,
    stop: null,
    bands: 1,
    low1: null,
    high1: null,
    focus: 0,
    add_noise: false,
    observed: "all",
    imfs: [],
    guide: null,
    interference: null,
  };
  const DOUBLE_CLICK_MS = 400;
  let pendingTick;
  let zoomedAt = 0;
  const timelineLayout = () => document.querySelector("#timeline .js-plotly-plot")?.layout;

  phasetrack.explore = {
    ...phasetrack.explore,
    timelineLayout,

    choosePreset(name) {
      if (name === "own") {
        if (!phasetrack.values("explore").file) document.querySelector(".drop-zone").click();
        return;
      }
      // A new entry in the history, so that Back returns to the settings or the upload just left.
      history.pushState(null, "", location.href);
      document.getElementById(`preset-${name}`).click();
    },

    openFile(file) {
      const { dataset } = document.querySelector("[data-upload]");
      const before = dataset.upload;
      dataset.upload = file?.upload ?? "";
      if (!file || file.upload === before) return;
      // A file that replaces an expired one takes over its settings.
      const replacing = before && document.querySelector("[data-error-for=file]").textContent;
      set({ preset: "own", example: null, ...(replacing ? {} : FRESH) });
    },

    zoom(change) {
      if (!Object.keys(change ?? {}).some((key) => key.startsWith("xaxis."))) return;
      clearTimeout(pendingTick);
      zoomedAt = performance.now();
      const { uirevision, xaxis } = timelineLayout();
      phasetrack.explore.keepCursorWithin(xaxis.range);
      set({ zoom: xaxis.autorange ? null : [uirevision, ...xaxis.range] });
    },
  };

  // A click on an IMF ticks it; a click anywhere else on the timeline moves the cursor there.
  addEventListener("click", ({ target, clientX, clientY }) => {
    if (!target.matches("#timeline .nsewdrag")) return;
    const row = [...document.querySelectorAll("#mode-buttons button")].find((button) => {
      const { top, bottom } = button.getBoundingClientRect();
      return top <= clientY && clientY < bottom;
    });
    if (row) {
      // While zoomed in, this may be one half of the double click that zooms out.
      clearTimeout(pendingTick);
      const zoomed = phasetrack.values("explore").zoom;
      if (performance.now() - zoomedAt > DOUBLE_CLICK_MS)
        pendingTick = setTimeout(() => row.click(), zoomed ? DOUBLE_CLICK_MS : 0);
      return;
    }
    const { left, width } = document.getElementById("plot-area").getBoundingClientRect();
    const [start, stop] = timelineLayout().xaxis.range;
    phasetrack.explore.moveCursor(start + ((clientX - left) / width) * (stop - start));
  });
}
