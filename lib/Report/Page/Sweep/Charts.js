// Charts with a mark for each point that fits.

const chartMargin = { left: 72, right: 20, top: 24, bottom: 42 };
const chartHeight = 240;

/** From zero, unless the values are so far apart that the small ones would run together. */
function scaleFor(values) {
  const [least, most] = d3.extent(values);
  return least > 0 && most > 20 * least
    ? d3.scaleLog().domain([least / 1.2, most * 1.2])
    : d3.scaleLinear().domain([0, most]).nice();
}

function ticksOf(scale, count) {
  const all = scale.ticks ? scale.ticks(count) : scale.domain();
  const round = scale.base ? all.filter((tick) => /^[125]e/.test(tick.toExponential())) : all;
  return round.filter((tick, at) => at % Math.ceil(round.length / (count + 2)) === 0);
}

/**
 * `x` and `y` are {title, of(row), text(value), scale}. Each of `lines` is {rows, colour}, and
 * `colourOf(row)` colours a mark.
 */
function chart({ x, y, lines, colourOf }) {
  const { left, right, top, bottom } = chartMargin;
  const node = element("div.chart", { style: `height: ${top + chartHeight + bottom}px` });
  const [across, up] = [x, y].map((axis) => (row) => axis.scale(axis.of(row)));
  const titleOf = ({ title, scale }) => title + (scale.base ? " (log scale)" : "");
  keepDrawn(node, (width) => {
    x.scale.range([left, width - right]);
    y.scale.range([top + chartHeight, top]);
    const svg = d3
      .select(fill(node))
      .append("svg")
      .attr("role", "img")
      .attr("aria-label", `${y.title}, against ${x.title}`);
    const drawAxis = (side, { scale, text }, count, offset) =>
      svg
        .append("g")
        .attr("transform", `translate(${offset})`)
        .call(side(scale).tickValues(ticksOf(scale, count)).tickFormat(text));
    drawAxis(d3.axisLeft, y, 5, [left, 0]);
    drawAxis(d3.axisBottom, x, Math.ceil(width / 110), [0, top + chartHeight])
      .append("text")
      .attr("x", (left + width - right) / 2)
      .attr("y", 36)
      .text(titleOf(x));
    svg.append("text").attr("y", 12).text(titleOf(y));
    for (const line of lines)
      svg
        .append("path")
        .attr("d", d3.line().x(across).y(up)(line.rows))
        .attr("fill", "none")
        .style("stroke", `var(--${line.colour})`);
    svg
      .selectAll("circle")
      .data(fitting)
      .join("circle")
      .attr("cx", across)
      .attr("cy", up)
      .attr("r", 4)
      .style("fill", (row) => `var(--${colourOf(row)})`);
  });

  const rowAt = (pixelX, pixelY) => {
    const distance = (row) => Math.hypot(across(row) - pixelX, up(row) - pixelY);
    const nearest = largest(fitting, (row) => -distance(row));
    return distance(nearest) < 16 && nearest;
  };
  addTooltip(node, (...pixel) => rowAt(...pixel) && pointFacts(rowAt(...pixel)));
  node.onclick = ({ offsetX, offsetY }) => {
    const row = rowAt(offsetX, offsetY);
    if (row) location.hash = hashOf({ ...readAddress(), item: row.index });
  };
  return node;
}

function measured(measure) {
  return { ...measure, scale: scaleFor(fitting.map(measure.of)) };
}

/** A key's values lie evenly spaced, since they are usually doubled or picked by hand. */
function keyAxis(key) {
  const values = [...new Set(rows.map((row) => row[key]))];
  if (typeof values[0] === "number") values.sort((a, b) => a - b);
  const scale = d3.scalePoint().domain(values).padding(0.3);
  return { title: key, of: (row) => row[key], text: valueText, scale };
}

const lineColours = ["matrix", "exchange", "arithmetic", "stream", "copy", "alarm", "neutral", "text"];

function keyCard(key) {
  const others = keys.filter((other) => other !== key);
  const order = keyAxis(key).scale;
  const groups = d3
    .nest()
    .key((row) => pointText(row, others))
    .sortValues((a, b) => order(a[key]) - order(b[key]))
    .entries(fitting);
  const canTellApart = groups.length <= lineColours.length;
  const lines = groups.map(({ key: label, values }, at) => ({
    label,
    rows: values,
    colour: canTellApart ? lineColours[at] : "neutral",
  }));
  const colours = new Map(lines.flatMap((line) => line.rows.map((row) => [row, line.colour])));
  const colourOf = (row) => colours.get(row);
  return card(
    `Against ${key}`,
    others.length > 0 && `Along a line, only ${key} changes.`,
    others.length > 0 && canTellApart && legend(lines),
    element(
      "div.columns",
      {},
      [throughput, latency].map((y) => chart({ x: keyAxis(key), y: measured(y), lines, colourOf })),
    ),
  );
}

/** The points that no other beats in throughput without a greater cost, cheapest first. */
function paretoFront(cost) {
  const front = [];
  const byCost = (a, b) => cost(a) - cost(b) || throughput.of(b) - throughput.of(a);
  for (const row of [...fitting].sort(byCost)) {
    const best = front.at(-1);
    if (!best || throughput.of(row) > throughput.of(best) || byCost(row, best) === 0) front.push(row);
  }
  return front;
}

function paretoCard() {
  // A machine with more of one of these is a dearer machine.
  const isCostly = (key) => /^(chips|tiles|clock_hz|tile_memory_bytes)$|_per_|_scale$/.test(key);
  const costs = keys.filter(isCostly).map(keyAxis);
  // At one size, throughput is the inverse of latency, so that front is a single point.
  costs.splice(unit === "items" ? 0 : costs.length, 0, latency);
  const holder = element("div.columns");
  const show = (index) => {
    const front = paretoFront(costs[index].of);
    const item = (row) =>
      element("li", {}, pointLink(row), element("span.note", {}, `: ${pointFacts(row).slice(1, 3).join(", ")}`));
    fill(
      holder,
      chart({
        x: measured(costs[index]),
        y: measured(throughput),
        lines: [{ rows: front, colour: "text" }],
        colourOf: (row) => resourceOf(row).colour,
      }),
      element("ol", { id: "front" }, front.map(item)),
    );
  };
  return card(
    "The Pareto front",
    "The line joins the points that no other beats on both axes. A point's colour is what limits it.",
    element(
      "div.controls",
      {},
      choice("Throughput against", "against", costs.map(({ title }) => title), show),
      legend(resources.filter(({ label }) => fitting.some((row) => row.limit === label))),
    ),
    holder,
  );
}
