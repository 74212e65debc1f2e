// One exchange phase: what its cycles are spent on, and the picture of its timetable.

const timetableRowHeight = 15;
const sides = [
  { name: "sending", label: "Sending", colour: "matrix" },
  { name: "receiving", label: "Receiving", colour: "exchange" },
];

/** These sum to the phase's cycles. */
function phaseParts({ cycles, load, busiestTile, timetable }) {
  const { makespan, fixedCycles, busiestSide } = timetable;
  const busiest = `the load on the ${busiestSide} side of ${tileName(busiestTile)}`;
  return [
    { label: busiest, colour: "exchange", value: load },
    { label: "latency, and waiting for a turn", colour: "copy", value: makespan - load },
    { label: "the fixed cost of a phase", colour: "neutral", value: fixedCycles },
    { label: "a link between chips", colour: "stream", value: cycles - fixedCycles - makespan },
  ];
}

function paintTimetable(canvas, axes, width, { makespan, cyclesPerColumn, rows }) {
  const { left, right, top, bottom } = plotMargin;
  const [inner, height] = [width - left - right, rows.length * timetableRowHeight];
  const x = d3.scaleLinear([0, makespan], [0, inner]);
  const y = d3.scaleBand(d3.range(rows.length), [0, height]).paddingInner(0.2);
  const context = contextOf(canvas, inner, height);
  const edge = (column) => Math.round(x(column * cyclesPerColumn));
  const lane = y.bandwidth() / sides.length;
  rows.forEach((row, at) => {
    Object.assign(context, { globalAlpha: 1, fillStyle: themeColour("idle") });
    context.fillRect(0, y(at), inner, y.bandwidth());
    sides.forEach(({ name, colour }, side) => {
      context.fillStyle = themeColour(colour);
      [...row[name]].forEach((digit, column) => {
        context.globalAlpha = digit / 9;
        context.fillRect(edge(column), y(at) + side * lane, edge(column + 1) - edge(column), lane);
      });
    });
  });

  axes.selectAll("*").remove();
  const place = (down) => axes.append("g").attr("transform", `translate(${left}, ${top + down})`);
  place(0).call(d3.axisLeft(y).tickFormat((at) => `tile ${commas(rows[at].tile)}`));
  place(height)
    .call(d3.axisBottom(x).ticks(inner / 130, ",d"))
    .append("text")
    .attr("x", inner / 2)
    .attr("y", bottom - 6)
    .text("cycles of the phase");
}

function timetablePlot(timetable) {
  const { left, top, bottom } = plotMargin;
  const canvas = element("canvas", {
    style: `left: ${left}px; top: ${top}px; cursor: auto`,
    role: "img",
    ariaLabel: "When each tile sends and receives",
  });
  const height = top + timetable.rows.length * timetableRowHeight + bottom;
  const frame = element("div.plot", { style: `height: ${height}px` }, canvas);
  const axes = d3.select(frame).append("svg");
  keepDrawn(frame, (width) => paintTimetable(canvas, axes, width, timetable));
  return frame;
}

function timetableDetail(step) {
  const { timetable, load, cycles, busyTiles } = step;
  if (!timetable)
    return note(
      `This phase has no timetable, so it is priced from its load of ${countOf(load, "cycle")}. `,
      "That is so in a package of format 1, and in a plan that does not fit.",
    );
  const parts = phaseParts(step);
  const link = parts.at(-1);
  const binding = link.value > 0 ? link : largest(parts, (part) => part.value);
  return element(
    "div",
    { id: "timetable" },
    element("h3", {}, "Timetable"),
    element(
      "p",
      {},
      `Its makespan is ${countOf(timetable.makespan, "cycle")}, and its load ${commas(load)}. `,
      element("strong", {}, `What binds it: ${binding.label}.`),
    ),
    barChart(
      parts.filter((part) => part.value > 0),
      cycles,
    ),
    timetable.rows.length < busyTiles &&
      note(
        `${commas(timetable.rows.length)} of the ${commas(busyTiles)} busy tiles are shown, ` +
          "each the busiest among its neighbours.",
      ),
    legend(sides),
    timetablePlot(timetable),
  );
}
