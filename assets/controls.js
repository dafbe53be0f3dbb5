// The controls of phasetrack/dashboard/controls.py that are plain inputs. Each fills an empty element, given its state
// and a function to call when the user changes its `value`.
window.phasetrack ??= {};

phasetrack.Stored = class {
  constructor(element, { value }) {
    this.value = value;
  }
};

phasetrack.Select = class {
  constructor(element, { value, options }, changed) {
    this.values = options.map(({ value }) => value);
    this.menu = element.appendChild(document.createElement("select"));
    this.menu.append(...options.map(({ label }) => new Option(label)));
    this.menu.onchange = () => changed();
    this.value = value;
  }

  get value() {
    return this.values[this.menu.selectedIndex];
  }

  set value(value) {
    this.menu.selectedIndex = this.values.indexOf(value);
  }
};

// Dash's slider shows one value and reports another once it has rounded or clamped what was typed; this one reports
// exactly what its box shows.
phasetrack.Slider = class {
  constructor(element, { value, low, high, step, log, whole }, moved) {
    this.position = log ? Math.log10 : Number;
    element.innerHTML = `<input type="range" role="slider"><input type="number" step="any">`;
    [this.range, this.box] = element.children;
    Object.assign(this.range, { min: this.position(low), max: this.position(high), step });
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
