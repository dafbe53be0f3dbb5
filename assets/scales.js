// Times and frequencies in the user's units (phasetrack/dashboard/scales.py), and the boxes that they are typed in.
window.phasetrack ??= {};
{
  const NOTES = ["C", "C♯", "D", "D♯", "E", "F", "F♯", "G", "G♯", "A", "A♯", "B"];
  const SECONDS = { ns: 1e-9, µs: 1e-6, us: 1e-6, ms: 1e-3, s: 1, min: 60, h: 3600, d: 86400, day: 86400, days: 86400 };
  const tidy = (value, digits) => String(Number(value.toPrecision(digits)));
  const number = (text) => (/^[-+]?[\d.]+(e[-+]?\d+)?$/i.test(text) ? Number(text) : NaN);

  // "90", in the scale's own multiple, or "1.5 min".
  function duration(text, { size, symbol }) {
    const [, digits, unit] = text.match(/^(.*?) *([a-zµ]*)$/i);
    return number(digits) * (!unit || unit === symbol ? size : symbol.startsWith("year") ? NaN : SECONDS[unit.toLowerCase()]);
  }

  // "1:30" is minutes and seconds, unless it is a time of day.
  function sexagesimal(text, ofDay) {
    const parts = text.split(":").map(number);
    return parts.length > 3 ? NaN : parts.reduce((sum, part) => 60 * sum + part) * (ofDay && parts.length === 2 ? 60 : 1);
  }

  // A clock without a time zone is read as UTC, where no hour is skipped or repeated.
  const startOf = ({ started }) => Date.parse(`${started}Z`) / 1000;

  const SCALES = {
    time: {
      spec: { kind: "plain", symbol: "s", size: 1, origin: 0 },

      text(time, resolution = 1e-6 * this.spec.size) {
        const { kind, size, origin } = this.spec;
        const decimals = Math.max(0, Math.min(Math.ceil(-Math.log10(resolution / size)), kind === "plain" ? 12 : 3));
        if (kind === "plain") return String(Number(((origin + time) / size).toFixed(decimals)));
        const moment = new Date(1000 * Number((time + (kind === "clock" ? startOf(this.spec) : 0)).toFixed(decimals)));
        const [date, clock] = moment.toISOString().replace(/\.?0*Z/, "").split("T");
        if (kind === "elapsed") return `${Math.floor(moment / 3.6e6)}${clock.slice(2)}`;
        return `${date} ${resolution >= 60 ? clock.slice(0, 5) : clock.replace(/:00$/, "")}`;
      },

      parse(text) {
        const { kind, origin } = this.spec;
        const [, date, clock] = text.match(/^(\d{4}-\d\d-\d\d)?[ T]*(.*)$/);
        if (kind !== "clock" || !(date || clock.includes(":"))) {
          return text.includes(":") && !origin ? sexagesimal(text) : duration(text, this.spec) - origin;
        }
        // Without a date, it is the first such time of day in the recording.
        const sinceMidnight = clock ? sexagesimal(clock, true) : 0;
        if (date) return Date.parse(date) / 1000 + sinceMidnight - startOf(this.spec);
        return (((sinceMidnight - startOf(this.spec)) % 86400) + 86400) % 86400;
      },

      get isNumber() {
        return this.spec.kind === "plain";
      },
      get suffix() {
        return this.isNumber && this.spec.symbol !== "year" ? ` ${this.spec.symbol}` : "";
      },
    },

    frequency: {
      spec: { unit: "hz", symbol: "Hz", size: 1 },

      text(frequency, digits = 6) {
        const { unit, size } = this.spec;
        if (unit === "period") return tidy(1 / frequency / size, digits);
        if (unit !== "note" || frequency <= 0) return tidy(((unit === "hz" ? 1 : 60) * frequency) / size, digits);
        const pitch = 69 + 12 * Math.log2(frequency / 440);
        const [note, cents] = [Math.round(pitch), Math.round(100 * (pitch - Math.round(pitch)))];
        return `${NOTES.at(note % 12)}${Math.floor(note / 12) - 1}${cents && digits > 3 ? ` ${cents > 0 ? "+" : ""}${cents}¢` : ""}`;
      },

      parse(text) {
        const { unit, size } = this.spec;
        if (unit === "period") return 1 / duration(text, this.spec);
        if (unit !== "note") return (number(text) * size) / (unit === "hz" ? 1 : 60);
        const [, letter, accidental, octave, cents = 0] = text.match(/^([a-g])([♯#♭b]?)(-?\d) *([-+]\d+)? *[¢c]?$/i) ?? [];
        if (!letter) return number(text.replace(/ *hz$/i, ""));
        const shift = accidental ? ("♯#".includes(accidental) ? 1 : -1) : 0;
        return 440 * 2 ** ((NOTES.indexOf(letter.toUpperCase()) + shift + 12 * (Number(octave) + 1) + cents / 100 - 69) / 12);
      },

      get isNumber() {
        return !["note", "period"].includes(this.spec.unit);
      },
      get suffix() {
        return this.spec.unit === "note" ? "" : ` ${this.spec.symbol}`;
      },
    },
  };
  const OPENING = Object.fromEntries(Object.entries(SCALES).map(([kind, { spec }]) => [kind, spec]));
  phasetrack.scales = SCALES;

  // `automatic` holds the values that the page chose for boxes that are empty, by their ids.
  phasetrack.useScales = (specs, automatic = {}) => {
    for (const [kind, spec] of Object.entries(specs)) SCALES[kind].spec = spec;
    for (const { quantity } of document.querySelectorAll("[data-quantity]")) quantity?.rescale(automatic[quantity.box.id]);
  };

  phasetrack.Quantity = class {
    // Fills the empty `element`. `typed()` is called whenever the user changes `value`.
    constructor(element, typed) {
      const { value, kind, placeholder } = JSON.parse(element.dataset.quantity);
      const id = element.id.replace(/-box$/, "");
      Object.assign(this, { scale: SCALES[kind], placeholder, held: value, name: document.getElementById(`${id}-label`) });
      this.box = element.appendChild(Object.assign(document.createElement("input"), { id, step: "any", autocomplete: "off" }));
      this.box.setAttribute("aria-labelledby", this.name.id);
      this.scale.spec = OPENING[kind];
      this.rescale();
      element.quantity = this;

      this.box.onchange = () => {
        const text = this.box.value.trim().replace("−", "-").replace(/^(\d+),(\d\d?)$/, "$1.$2");
        const read = this.scale.parse(text);
        this.held = Number.isFinite(read) ? Number(read.toPrecision(12)) : text || (this.box.validity.badInput ? "?" : null);
        typed();
      };
    }

    get value() {
      return this.held;
    }

    set value(value) {
      this.held = value;
      this.box.value = typeof value === "number" ? this.scale.text(value) : (value ?? "");
    }

    // It leaves what was typed alone for as long as the unit stays the same.
    rescale(automatic) {
      const { scale, box } = this;
      box.placeholder = automatic ? `${this.placeholder} ${scale.text(automatic, 3)}` : this.placeholder;
      if (this.shownIn === (this.shownIn = JSON.stringify(scale.spec))) return;
      box.type = scale.isNumber ? "number" : "text";
      // The band's low edge is its longest period.
      const edge = scale.spec.unit === "period" ? (box.id.startsWith("low") ? ": longest," : ": shortest,") : "";
      this.name.dataset.unit = edge + (scale.suffix || (scale.spec.kind === "elapsed" ? " h:mm:ss" : ""));
      this.label ??= this.name.textContent;
      this.name.textContent = edge ? this.label.replace(/ (low|high)$/, "") : this.label;
      this.value = this.held;
    }
  };
}
