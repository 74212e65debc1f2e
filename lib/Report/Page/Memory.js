// The memory view: the fullest tile, all tiles, live bytes and addresses.

function reservedParts() {
  return [
    { label: "Runtime and stacks", colour: "neutral", value: target.runtimeBytes },
    { label: "Code", colour: "code", value: memory.codeBytes },
    { label: "Exchange tables", colour: "tables", value: memory.reservedTableBytes },
  ];
}

function memoryParts() {
  return [
    ...reservedParts(),
    { label: "Weights", colour: "weights", value: memory.residentBytes[memory.fullestTile] },
    { label: "Transient tensors", colour: "tensors", value: memory.arenaBytes },
  ];
}

function fullestTileCard() {
  const whole = Math.max(capacity, memory.peakTileBytes);
  const stacked = bar(memoryParts(), whole);
  stacked.classList.add("tall");
  if (whole > capacity)
    stacked.append(element("span.limit", { style: `left: ${(100 * capacity) / whole}%` }));
  const regionExcess =
    target.memoryBase + d3.sum(reservedParts(), (part) => part.value) - target.region1Base;
  return card(
    "The fullest tile",
    `On ${tileName(memory.fullestTile)}, ${commas(memory.peakTileBytes)} of ${commas(capacity)} bytes are taken` +
      (report.programs > 1
        ? `, with room for any of the package's ${report.programs} programs.`
        : "."),
    whole > capacity &&
      element(
        "p.alarm",
        {},
        `That is ${commas(whole - capacity)} too many. The red line is the end of its memory.`,
      ),
    regionExcess > 0 &&
      element(
        "p.alarm",
        {},
        `Code and tables must lie in region 0, and reach ${countOf(regionExcess, "byte")} past its end.`,
      ),
    stacked,
    barChart(memoryParts(), capacity),
    note("Weights and tensors include the gaps that alignment and the memory banks need."),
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
  const y = d3.scaleLinear([0, Math.max(32, most, showRoom ? room : 0)], [height, 22]);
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
      area([...steps, steps.at(-1)]);
      context.fillStyle = themeColour("tensors");
      context.fill();
      if (showRoom)
        drawRule(
          context,
          y(room),
          `Room beside weights, code and tables: ${bytesText(room)}`,
          "alarm",
        );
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
  });
}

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
    {
      title: "Address",
      kind: "number",
      value: (row) => row.address,
      cell: (row) => addressText(row.address),
    },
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
    d3.sum(rows, (row) => row.bytes) > step.liveBytes &&
      note("Some of these use the same bytes, one after another within the step."),
    new Table({ columns, rows, sortBy: "Bytes a tile", pageSize: 8 }).node,
  ];
}

function memoryView() {
  const tensors = element("div", { id: "live-tensors" });
  const selection = {
    select(position) {
      selection.step = stepAt(position);
      fill(tensors, liveTensors(steps[selection.step]));
      live.redraw();
      addresses.redraw();
    },
  };
  const [live, addresses] = [livePlot(selection), addressPlot(selection)];
  live.controls.prepend(button("Select the peak", () => selection.select(memory.peakStep)));
  selection.select(memory.peakStep);
  return {
    content: [
      fullestTileCard(),
      card(
        "Live tensors at each step",
        "Bytes on a tile, without weights. A repeat's steps appear once. Click a step to list its tensors.",
        live.node,
        tensors,
      ),
      card(
        "Addresses over time",
        `The memory of ${tileName(memory.fullestTile)}. A tensor has the same address on every tile.`,
        legend(memoryParts()),
        addresses.node,
      ),
      tileMapCard(),
    ],
  };
}
