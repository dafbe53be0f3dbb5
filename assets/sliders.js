// A slider with a box to type in (`Slider` in phasetrack/dashboard/controls.py). Dash's own shows one value and
// reports another once it has rounded or clamped what was typed; this one reports exactly what its box shows.
window.phasetrack ??= {};

phasetrack.Slider = class {
  // Fills the empty `element`. `moved(dragging)` is called whenever the user changes `value`.
  constructor(element, moved) {
    const { value, low, high, step, log, whole } = JSON.parse(element.dataset.slider);
    this.position = log ? Math.log10 : Number;
    element.innerHTML = `<input type="range" role="slider"><input type="number" step="any">`;
    [this.range, this.box] = element.children;
    Object.assign(this.range, { min: this.position(low), max: this.position(high), step });
    for (const input of element.children) input.setAttribute("aria-labelledby", `${element.id}-label`);
    this.value = value;

    this.range.oninput = () => {
      const position = this.range.valueAsNumber;
      const round = log ? Number((10 ** position).toPrecision(2)) : position;
      // The thumb stays where it is, since neighbouring steps of a logarithmic slider may round to one whole number.
      this.show(Math.max(low, Math.min(whole ? Math.round(round) : round, high)));
      moved(true);
    };
    this.box.onchange = () => {
      this.value = this.box.value === "" ? null : this.box.valueAsNumber;
      moved(false);
    };
  }

  get value() {
    return this.held;
  }

  set value(value) {
    this.show(value);
    if (Number.isFinite(this.position(value ?? NaN))) this.range.value = this.position(value);
  }

  show(value) {
    this.held = value;
    this.box.value = value ?? "";
    this.range.setAttribute("aria-valuenow", value ?? this.range.value);
    this.range.setAttribute("aria-valuetext", this.box.value);
  }
};
