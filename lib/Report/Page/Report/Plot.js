// Plots: D3's scales, axes and zoom around a canvas, which stays quick with thousands of marks.

/** A cleared context that draws in CSS pixels, at the screen's own resolution. */
function contextOf(canvas, width, height) {
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

/** Writes the end of `text`, which tells names apart best, as far as it fits in [left, right]. */
function drawLabel(context, text, left, right, y) {
  const start = Math.max(left, 0) + 4;
  const room = Math.min(right, context.canvas.clientWidth) - start - 4;
  if (room < 10) return;
  const fitting = Math.floor((text.length * room) / context.measureText(text).width);
  if (fitting >= text.length) context.fillText(text, start, y);
  else if (fitting >= 10) context.fillText(`…${text.slice(2 - fitting)}`, start, y, room);
}

/** A dashed line across the plot, with a label that stays legible on whatever lies under it. */
function drawRule(context, y, label, colour) {
  const width = context.canvas.clientWidth;
  const labelWidth = context.measureText(label).width + 8;
  context.fillStyle = themeColour("card");
  context.fillRect(width - labelWidth, y - 17, labelWidth, 16);
  context.fillStyle = themeColour(colour);
  context.fillText(label, width - labelWidth + 4, y - 8);
  for (let x = 0; x < width; x += 10) context.fillRect(x, y - 0.75, 6, 1.5);
}

/** In doublings. A pinch sends many small deltas, and a mouse's wheel a few large ones. */
function wheelZoom() {
  return Math.max(-0.5, Math.min(0.5, -d3.event.deltaY / 50));
}

const plotMargin = { left: 96, right: 16, top: 6, bottom: 42 };

/**
 * A plot that zooms along x, over [0, length]. `paint(context, x)` draws it, `yAxis` labels it,
 * `describe(value, y)` gives a tooltip's lines, `pick(value, y)` takes a click, and `move(distance)`
 * moves the selection by that many steps.
 */
class Plot {
  constructor({ title, height, length, yAxis, paint, describe, pick, move }) {
    Object.assign(this, { title, height, length, yAxis, paint });
    this.canvas = element("canvas", {
      style: `left: ${plotMargin.left}px; top: ${plotMargin.top}px`,
    });
    const frame = element(
      "div.plot",
      { style: `height: ${plotMargin.top + height + plotMargin.bottom}px` },
      this.canvas,
    );
    this.axes = d3.select(frame).append("svg");
    this.selection = d3.select(this.canvas);
    this.zoom = d3
      .zoom()
      .filter(() => !d3.event.button)
      .wheelDelta(wheelZoom)
      .on("zoom", () => this.redraw());
    this.selection.call(this.zoom);
    // A bare wheel is left to scroll the page. A pinch on a touchpad arrives with Ctrl set.
    frame.addEventListener(
      "wheel",
      (event) => {
        if (event.ctrlKey || event.metaKey) event.preventDefault();
        else event.stopPropagation();
      },
      { capture: true, passive: false },
    );

    addTooltip(this.canvas, (x, y) => describe(this.scale().invert(x), y));
    this.canvas.onclick = (event) => pick(this.scale().invert(event.offsetX), event.offsetY);
    const zoomBy = (factor) => () => this.zoom.scaleBy(this.selection, factor);
    addKeys(this.canvas, "A plot of the steps. The arrow keys select one.", {
      ArrowLeft: () => move(-1),
      ArrowRight: () => move(1),
      PageUp: () => move(-10),
      PageDown: () => move(10),
      Home: () => move(-Infinity),
      End: () => move(Infinity),
      "+": zoomBy(2),
      "-": zoomBy(0.5),
    });
    this.controls = element(
      "div.controls",
      {},
      button("Previous step", () => move(-1)),
      button("Next step", () => move(1)),
      button("Zoom in", zoomBy(2)),
      button("Zoom out", zoomBy(0.5)),
      button("Show all", () => this.show([0, this.length])),
      element("span.note", {}, "Arrow keys select, Ctrl + wheel zooms, and dragging pans."),
    );
    this.node = element("div", {}, this.controls, frame);
    keepDrawn(frame, (width) => this.resize(width - plotMargin.left - plotMargin.right));
  }

  scale() {
    const whole = d3.scaleLinear([0, this.length], [0, this.width]);
    return d3.zoomTransform(this.canvas).rescaleX(whole);
  }

  resize(width) {
    const visible = this.width ? this.scale().domain() : [0, this.length];
    this.width = width;
    this.show(visible);
  }

  show([from, to]) {
    if (!this.width) return;
    const extent = [
      [0, 0],
      [this.width, this.height],
    ];
    this.zoom
      .extent(extent)
      .translateExtent(extent)
      .scaleExtent([1, Math.max(1, this.length / 4)]);
    const factor = Math.max(1, this.length / (to - from));
    const start = Math.max(0, Math.min(from, this.length - (to - from)));
    const transform = d3.zoomIdentity
      .scale(factor)
      .translate((-start * this.width) / this.length, 0);
    this.selection.call(this.zoom.transform, transform);
  }

  /** Redraws, after panning to `value` if it is out of sight. */
  bringIntoView(value) {
    if (!this.width) return;
    const [from, to] = this.scale().domain();
    if (from <= value && value <= to) this.redraw();
    else this.show([value - (to - from) / 2, value + (to - from) / 2]);
  }

  redraw() {
    if (!this.width) return;
    const x = this.scale();
    this.paint(contextOf(this.canvas, this.width, this.height), x);

    const { left, top } = plotMargin;
    const ticks = x.ticks(this.width / 130).filter(Number.isInteger);
    this.axes.selectAll("*").remove();
    this.axes.append("g").attr("transform", `translate(${left}, ${top})`).call(this.yAxis);
    this.axes
      .append("g")
      .attr("class", "x-axis")
      .attr("transform", `translate(${left}, ${top + this.height})`)
      .call(d3.axisBottom(x).tickValues(ticks).tickFormat(commas))
      .append("text")
      .attr("x", this.width / 2)
      .attr("y", 36)
      .text(this.title);
  }
}
