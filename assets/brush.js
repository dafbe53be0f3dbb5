// Drag across a graph of class "brush" to set two controls, or drag its window to move both. The figure's
// layout.meta gives their `keys` and the current `window` on the x axis.
addEventListener("pointerdown", (down) => {
  const graph = down.target.closest(".brush");
  const { meta, xaxis, margin } = graph?.querySelector(".js-plotly-plot")?.layout ?? {};
  if (!meta || down.button) return;
  down.preventDefault();

  const SMALLEST_DRAG_PX = 3;
  const box = graph.getBoundingClientRect();
  const width = box.width - margin.l - margin.r;
  const [first, last] = xaxis.range;
  const [scaled, unscaled] = xaxis.type === "log" ? [Math.log10, (x) => 10 ** x] : [Number, Number];
  const pixelAt = (event) => Math.max(0, Math.min(event.clientX - box.left - margin.l, width));
  const pixelOf = (value) => ((scaled(value) - first) / (last - first)) * width;
  const valueAt = (pixel) => unscaled(first + (pixel / width) * (last - first));

  const anchor = pixelAt(down);
  const [left, right] = meta.window?.map(pixelOf) ?? [];
  const moving = left < anchor && anchor < right && right - left < width / 2;
  const edges = (event) => {
    const pixel = pixelAt(event);
    const shift = Math.max(-left, Math.min(pixel - anchor, width - right));
    return moving ? [left + shift, right + shift] : [Math.min(anchor, pixel), Math.max(anchor, pixel)];
  };

  const outline = graph.appendChild(Object.assign(document.createElement("div"), { className: "outline" }));
  const drag = new AbortController();
  const listen = (type, handler) => addEventListener(type, handler, { signal: drag.signal });
  const finish = () => (drag.abort(), outline.remove());
  listen("pointercancel", finish);
  listen("pointermove", (event) => {
    const [from, to] = edges(event);
    outline.style.inset = `${margin.t}px ${margin.r + width - to}px ${margin.b}px ${margin.l + from}px`;
  });
  listen("pointerup", (event) => {
    finish();
    if (Math.abs(pixelAt(event) - anchor) < SMALLEST_DRAG_PX) return;
    // Round numbers, and inside the window: a band may not touch half the sampling rate.
    const [low, high] = edges(event).map(valueAt);
    const exponent = Math.floor(Math.log10(Math.min((high - low) / 10, xaxis.type === "log" ? low / 5 : Infinity)));
    const tidy = (steps) => Number(`${steps}e${exponent}`);
    const values = [tidy(Math.ceil(low / 10 ** exponent)), tidy(Math.floor(high / 10 ** exponent - 1e-6))];
    phasetrack.view.set(Object.fromEntries(meta.keys.map((key, i) => [key, values[i]])));
  });
});
