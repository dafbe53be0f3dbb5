// A pair of labelled axes on a canvas, for plots that must redraw at the screen's rate.
// The canvas also keeps what was drawn as a plotly `figure`, from which it is exported.
window.phasetrack ??= {};
{
  const MARGIN = { left: 44, right: 12, top: 6, bottom: 33 };
  // Outlines of the plotly symbols of the same names.
  const SYMBOLS = { "circle-open": "M5 0A5 5 0 1 0-5 0A5 5 0 1 0 5 0", "cross-thin-open": "M-6 0H6M0-6V6" };
  const PREFIXES = [[1e6, 1e6, "M"], [1e4, 1e3, "k"], [1e-3, 1, ""], [1e-12, 1e-6, "µ"], [0, 1, ""]]; // from, size, symbol

  const scale = ([low, high], from, to) => (value) => from + ((value - low) / (high - low)) * (to - from);

  function roundTicks([low, high], wanted) {
    const rough = (high - low) / Math.max(wanted, 4.5);
    const step = [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(rough))).find((s) => s >= rough);
    const first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
  }

  function label(value) {
    const [, size, symbol] = PREFIXES.find(([least]) => Math.abs(value) >= least);
    return `${Number((value / size).toPrecision(10))}${symbol}`.replace("-", "−");
  }

  // The pen of a blank canvas of this many CSS pixels. Its memory is kept for as long as its size stays the same.
  phasetrack.cleared = (canvas, ...size) => {
    const [width, height] = size.map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = canvas.getContext("2d");
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    return pen;
  };

  phasetrack.Chart = class {
    marks = 0;

    // Clears the canvas and draws the axes. `x` and `y` each have a `title`, a `range` and, optionally, `ticks` and their `labels`.
    constructor(canvas, x, y) {
      const { left, right, top, bottom } = MARGIN;
      const { clientWidth: width, clientHeight: height } = canvas;
      Object.assign(this, { width, height, style: getComputedStyle(canvas), pen: phasetrack.cleared(canvas, width, height), traces: [] });
      this.x = scale(x.range, left, width - right);
      this.y = scale(y.range, height - bottom, top);
      this.pen.font = `11px ${this.style.fontFamily}`;
      this.pen.textBaseline = "middle";
      this.axes(x, y);
      this.pen.beginPath();
      this.pen.rect(left, top - 2, width - left - right, height - top - bottom + 4);
      this.pen.clip();

      const axis = ({ title, range, ticks, labels }) => ({ title: { text: title }, range, tickvals: ticks, ticktext: labels, zeroline: false });
      const layout = { xaxis: axis(x), yaxis: axis(y), margin: { t: 16 }, font: { family: this.style.fontFamily } };
      canvas.figure = { data: this.traces, layout };
    }

    axes(x, y) {
      const { pen, width, height } = this;
      const { left, right, top, bottom } = MARGIN;
      for (const tick of x.ticks ?? roundTicks(x.range, width / 85)) {
        this.upright(tick, "rule");
        this.text(label(tick), this.x(tick), height - bottom + 10);
      }
      for (const [i, tick] of (y.ticks ?? roundTicks(y.range, height / 45)).entries()) {
        this.use("rule");
        pen.fillRect(left, this.y(tick) - 0.5, width - left - right, 1);
        this.text(y.labels?.[i] ?? label(tick), left - 4, this.y(tick), "right");
      }
      this.text(x.title, (left + width - right) / 2, height - 7);
      pen.save();
      pen.rotate(-Math.PI / 2);
      this.text(y.title, -(top + height - bottom) / 2, 6);
      pen.restore();
    }

    // Starts a path in a colour named as in theme.css, and returns that colour.
    use(colour, opacity = 1) {
      this.pen.globalAlpha = opacity;
      this.pen.beginPath();
      return (this.pen.fillStyle = this.pen.strokeStyle = this.style.getPropertyValue(`--${colour}`));
    }

    record(points, trace) {
      this.traces.push({ x: points.map((point) => point?.[0]), y: points.map((point) => point?.[1]), ...trace });
    }

    text(words, left, top, align = "center") {
      this.use("muted");
      this.pen.textAlign = align;
      this.pen.fillText(words, left, top);
    }

    upright(x, colour) {
      this.use(colour);
      this.pen.fillRect(this.x(x) - 0.5, MARGIN.top, 1, this.height - MARGIN.top - MARGIN.bottom);
    }

    // A null among the [x, y] points lifts the pen.
    line(points, colour, { name, width, opacity }) {
      const color = this.use(colour, opacity);
      points.forEach((point, i) => point && this.pen[points[i - 1] ? "lineTo" : "moveTo"](this.x(point[0]), this.y(point[1])));
      this.pen.lineWidth = width;
      this.pen.stroke();
      this.record(points, { name, opacity, mode: "lines", line: { color, width } });
    }

    // Each point is [x, y, radius].
    discs(points, colour, { name, opacity }) {
      const color = this.use(colour, opacity);
      for (const [x, y, radius] of points) {
        this.pen.beginPath();
        this.pen.arc(this.x(x), this.y(y), radius, 0, 2 * Math.PI);
        this.pen.fill();
      }
      const size = points.map(([, , radius]) => 2 * radius);
      this.record(points, { name, mode: "markers", marker: { color, opacity, size, line: { width: 0 } } });
    }

    // A symbol, with its name in the chart's key.
    mark(x, y, symbol, colour, name) {
      const keyTop = MARGIN.top + 9 + 16 * this.marks++;
      this.stamp(MARGIN.left + 12, keyTop, symbol, colour);
      this.text(name, MARGIN.left + 24, keyTop, "left");
      this.stamp(this.x(x), this.y(y), symbol, colour);
      const marker = { symbol, size: 12, color: this.use(colour), line: { width: 2 } };
      this.record([[x, y]], { name, mode: "markers", marker });
    }

    // Outlined in the page's colour, so that it shows on top of anything.
    stamp(left, top, symbol, colour) {
      const path = new Path2D();
      path.addPath(new Path2D(SYMBOLS[symbol]), { e: left, f: top });
      for (const [ink, width] of Object.entries({ surface: 4.5, [colour]: 2 })) {
        this.use(ink);
        this.pen.lineWidth = width;
        this.pen.stroke(path);
      }
    }
  };
}
