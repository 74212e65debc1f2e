// The memory view: the fullest tile, all tiles, live bytes and addresses.

function reservedParts() {
  return [
    { label: "Runtime and stacks", colour: "neutral", value: target.runtimeBytes },
    { label: "Code", colour: "code", value: memory.codeBytes },
    { label: "Exchange tables", colour: "tables", value: memory.reservedTableBytes },
  ];
}

const freeBytes = capacity - memory.peakTileBytes;

/** These sum to the fullest tile's bytes. */
function takenParts() {
  const { fullestTile, arenaBytes, ownArenaBytes } = memory;
  const [weights, state] = [memory.weightBytes[fullestTile], memory.stateBytes[fullestTile]];
  const tensors = isEstimate ? arenaBytes : d3.max(steps, (step) => step.liveBytes);
  const gaps = memory.residentBytes[fullestTile] - weights - state + ownArenaBytes - tensors;
  return [
    ...reservedParts(),
    { label: "Weights", colour: "weights", value: weights },
    { label: "State tensors", colour: "state", value: state },
    { label: "Transient tensors", colour: "tensors", value: tensors },
    { label: "Other programs' tensors", colour: "others", value: arenaBytes - ownArenaBytes },
    { label: "Gaps", colour: "gaps", value: gaps },
  ].filter((part) => part.value > 0);
}

function memoryParts() {
  return [...takenParts(), { label: "Free", colour: "idle", value: Math.max(0, freeBytes) }];
}

function memoryBar() {
  const whole = Math.max(capacity, memory.peakTileBytes);
  const stacked = bar(takenParts(), whole);
  stacked.classList.add("tall");
  if (freeBytes < 0)
    stacked.append(element("span.limit", { style: `left: ${(100 * capacity) / whole}%` }));
  return stacked;
}

function fullestTileCard() {
  const regionExcess =
    target.memoryBase + d3.sum(reservedParts(), (part) => part.value) - target.region1Base;
  return card(
    "The fullest tile",
    `${isEstimate ? "By the planner's estimate" : `On ${tileName(memory.fullestTile)}`}, ` +
      `${commas(memory.peakTileBytes)} of ${commas(capacity)} bytes are taken` +
      (report.programs > 1
        ? `, with room for any of the package's ${report.programs} programs.`
        : "."),
    freeBytes < 0 &&
      element(
        "p.alarm",
        {},
        `That is ${commas(-freeBytes)} too many. The red line is the end of its memory.`,
      ),
    regionExcess > 0 &&
      element(
        "p.alarm",
        {},
        `Code and tables must lie in region 0, and reach ${countOf(regionExcess, "byte")} past its end.`,
      ),
    memoryBar(),
    barChart(memoryParts(), capacity),
    note(
      "Transient tensors are counted at their peak. Gaps are lost to alignment, to keeping " +
        "operands in different memory banks, and to packing.",
    ),
  );
}

function markStep(context, x, step) {
  context.fillStyle = themeColour("text");
  context.fillRect(x(step + 0.5) - 0.75, 0, 1.5, context.canvas.clientHeight);
}

function stepAt(position) {
  return Math.max(0, Math.min(steps.length - 1, Math.floor(position)));
}

function livePlot(selection) {
  const height = 200;
  const room = capacity - (memory.peakTileBytes - memory.arenaBytes);
  const peak = steps[memory.peakStep];
  const most = d3.max(steps, (step) => step.liveBytes);
  // Room that dwarfs the tensors would flatten their curve.
  const showRoom = room > 0 && room < 4 * most;
  const y = d3.scaleLinear([0, Math.max(32, memory.ownArenaBytes, showRoom ? room : 0)], [height, 22]);
  return new Plot({
    title: "step",
    height,
    length: steps.length,
    yAxis: d3.axisLeft(y).ticks(5).tickFormat(bytesText),
    paint(context, x) {
      const area = d3
        .area()
        .curve(d3.curveStepAfter)
        .context(context)
        .x((step, index) => x(index))
        .y0(height)
        .y1((step) => y(step.liveBytes));
      context.fillStyle = themeColour("gaps");
      context.fillRect(0, y(memory.ownArenaBytes), x.range()[1], height);
      area([...steps, steps.at(-1)]);
      context.fillStyle = themeColour("tensors");
      context.fill();
      if (showRoom)
        drawRule(context, y(room), "The end of a tile's memory", "alarm");
      markStep(context, x, selection.step);
      const onLeft = x(peak.index) < x.range()[1] / 2;
      context.textAlign = onLeft ? "left" : "right";
      context.fillText(
        `Peak: ${bytesText(peak.liveBytes)}`,
        x(peak.index + 0.5) + (onLeft ? 6 : -6),
        y(peak.liveBytes) - 9,
      );
    },
    describe(position) {
      const step = steps[stepAt(position)];
      return [stepTitle(step), `${countOf(step.liveBytes, "byte")} live`];
    },
    pick: selection.select,
    move: selection.move,
  });
}

const addressColumn = {
  title: "Address",
  kind: "number",
  value: (row) => row.address,
  cell: (row) => addressText(row.address),
};

function liveTensors(step) {
  const rows = buffers.filter(
    (buffer) => buffer.firstStep <= step.index && step.index <= buffer.lastStep,
  );
  const columns = [
    { title: "Tensor", kind: "name", value: (row) => row.name },
    {
      title: "Operation",
      kind: "name",
      value: (row) => operations[row.origin].name,
      cell: (row) => operationLink(row.origin),
    },
    { title: "Bytes a tile", kind: "number", value: (row) => row.bytes },
    { title: "Tiles", kind: "number", value: (row) => row.tiles },
    addressColumn,
    {
      title: "Live in steps",
      kind: "number",
      value: (row) => row.firstStep,
      cell: (row) => `${commas(row.firstStep)} to ${commas(row.lastStep)}`,
    },
  ];
  return [
    element(
      "h3",
      {},
      step.index === memory.peakStep && "The peak. ",
      `${stepTitle(step)}, with ${countOf(step.liveBytes, "byte")} live`,
    ),
    step.shares.length > 0 &&
      note(element("a", { href: hashTo("time", step.index) }, "See this step in Time.")),
    d3.sum(rows, (row) => row.bytes) > step.liveBytes &&
      note("Some of these use the same bytes, one after another within the step."),
    new Table({ columns, rows, sortBy: "Bytes a tile", pageSize: 8, remembered: true }).node,
  ];
}

/** Each row is {name, bytes}, with a `colour` and perhaps an `address`. */
function sizesCard(title, explanation, rows) {
  const name = (row) => [swatch(row.colour), row.name];
  const columns = [
    { title: "Tensor", kind: "name", value: (row) => row.name, cell: name },
    { title: "Bytes a tile", kind: "number", value: (row) => row.bytes },
    !isEstimate && addressColumn,
  ].filter(Boolean);
  const table = new Table({ columns, rows, sortBy: "Bytes a tile", pageSize: 8 });
  return rows.length > 0 && card(title, explanation, table.node);
}

function estimatedMemoryView() {
  const rows = report.estimatedTensors.map((tensor) => ({ ...tensor, colour: "tensors" }));
  const tensors = sizesCard("The largest tensors at the peak", "If evenly spread.", rows);
  return { content: [fullestTileCard(), tensors] };
}

function memoryView() {
  if (isEstimate) return estimatedMemoryView();
  const tensors = element("div", { id: "live-tensors" });
  const selection = {
    step: addressedItems(steps.length)[0] ?? memory.peakStep,
    select(position) {
      selection.step = stepAt(position);
      rememberItems([selection.step]);
      fill(tensors, liveTensors(steps[selection.step]));
      for (const plot of [live, addresses]) plot.bringIntoView(selection.step + 0.5);
    },
    move: (distance) => selection.select(selection.step + distance),
  };
  const [live, addresses] = [livePlot(selection), addressPlot(selection)];
  live.controls.prepend(button("Select the peak", () => selection.select(memory.peakStep)));
  fill(tensors, liveTensors(steps[selection.step]));
  return {
    content: [
      fullestTileCard(),
      card(
        "Live tensors at each step",
        "Bytes on a tile, without weights and state, against the room that is kept for them. A " +
          "repeat's steps appear once. Select a step to list its tensors.",
        live.node,
        tensors,
      ),
      card(
        "Addresses over time",
        `The memory of ${tileName(memory.fullestTile)}. A tensor has the same address on every tile.`,
        legend(memoryParts()),
        addresses.node,
      ),
      sizesCard("Weights and state", `On ${tileName(memory.fullestTile)}.`, residentRanges()),
      tileMapCard(),
    ],
  };
}
