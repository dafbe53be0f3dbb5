// A pair of labelled axes on a canvas, for plots that must redraw at the screen's rate.
window.phasetrack ??= {};

phasetrack.Chart = class {
  static MARGIN = { left: 44, right: 12, top: 6, bottom: 33 };
  marks = 0;

  // Clears the canvas and draws the axes. `x` and `y` each have a `title`, a `range` and, optionally, `ticks`.
  constructor(canvas, x, y) {
    const { left, right, top, bottom } = phasetrack.Chart.MARGIN;
    const { clientWidth: width, clientHeight: height } = canvas;
    const scale =
      ([low, high], from, to) =>
      (value) =>
        from + ((value - low) / (high - low)) * (to - from);
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    this.style = getComputedStyle(canvas);
    this.x = scale(x.range, left, width - right);
    this.y = scale(y.range, height - bottom, top);

    const pen = (this.pen = canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${this.style.fontFamily}`;
    pen.textBaseline = "middle";
    for (const tick of x.ticks ?? roundTicks(x.range, width / 85)) {
      this.line(
        [
          [tick, y.range[0]],
          [tick, y.range[1]],
        ],
        "rule",
        1,
      );
      this.text(label(tick), this.x(tick), height - bottom + 10);
    }
    for (const tick of y.ticks ?? roundTicks(y.range, height / 45)) {
      this.line(
        [
          [x.range[0], tick],
          [x.range[1], tick],
        ],
        "rule",
        1,
      );
      this.text(label(tick), left - 4, this.y(tick), "right");
    }
    this.text(x.title, (left + width - right) / 2, height - 7);
    pen.save();
    pen.rotate(-Math.PI / 2);
    this.text(y.title, -(top + height - bottom) / 2, 6);
    pen.restore();
    pen.beginPath();
    pen.rect(left, top - 2, width - left - right, height - top - bottom + 4);
    pen.clip();

    function roundTicks([low, high], wanted) {
      const rough = (high - low) / Math.max(wanted, 2);
      const step = [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(rough))).find((s) => s >= rough);
      const first = Math.ceil(low / step);
      return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
    }
    function label(value) {
      return String(Number(value.toPrecision(10))).replace("-", "−");
    }
  }

  // Colours are named as in theme.css.
  use(colour, opacity = 1) {
    this.pen.globalAlpha = opacity;
    this.pen.fillStyle = this.pen.strokeStyle = this.style.getPropertyValue(`--${colour}`);
    this.pen.beginPath();
  }

  text(words, left, top, align = "center") {
    this.use("muted");
    this.pen.textAlign = align;
    this.pen.fillText(words, left, top);
  }

  // A null among the [x, y] points lifts the pen.
  line(points, colour, width, opacity = 1) {
    this.use(colour, opacity);
    points.forEach(
      (point, i) => point && this.pen[points[i - 1] ? "lineTo" : "moveTo"](this.x(point[0]), this.y(point[1])),
    );
    this.pen.lineWidth = width;
    this.pen.stroke();
  }

  discs(points, colour, opacity) {
    this.use(colour, opacity);
    for (const [x, y, radius] of points) {
      this.pen.beginPath();
      this.pen.arc(this.x(x), this.y(y), radius, 0, 2 * Math.PI);
      this.pen.fill();
    }
  }

  // A symbol, outlined in the page's colour so that it shows on top of anything, with its name in the chart's key.
  mark(x, y, symbol, colour, name) {
    const { left, top } = phasetrack.Chart.MARGIN;
    const keyTop = top + 9 + 16 * this.marks++;
    this.stamp(left + 12, keyTop, symbol, colour);
    this.text(name, left + 24, keyTop, "left");
    this.stamp(this.x(x), this.y(y), symbol, colour);
  }

  stamp(left, top, symbol, colour) {
    const path = new Path2D();
    path.addPath(new Path2D(symbol), { e: left, f: top });
    for (const [ink, width] of Object.entries({ surface: 4.5, [colour]: 2 })) {
      this.use(ink);
      this.pen.lineWidth = width;
      this.pen.stroke(path);
    }
  }
};
