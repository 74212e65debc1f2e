// What lies at each address of the fullest tile, step by step.

function residentRanges() {
  return memory.weights.map((piece) => ({ ...piece, colour: piece.isState ? "state" : "weights" }));
}

/** The areas that count as taken. What stays visible of them, under their contents, is gaps. */
function gapRanges() {
  const gap = (address, bytes) => ({ name: "", colour: "gaps", address, bytes });
  const floorOf = (ranges) => d3.min(ranges, (range) => range.address) ?? 0;
  const arenaFloor = buffers.length > 0 ? floorOf(buffers) : target.memoryLimit;
  const others = memory.arenaBytes - memory.ownArenaBytes;
  return [
    gap(floorOf(memory.weights), memory.residentBytes[memory.fullestTile]),
    gap(arenaFloor, memory.ownArenaBytes),
    { ...gap(arenaFloor - others, others), name: "Other programs' tensors", colour: "others" },
  ].filter((range) => range.bytes > 0);
}

/** The ranges that hold one thing from the first step to the last. */
function fixedRanges() {
  let address = target.memoryBase;
  const reserved = reservedParts().map(({ label, colour, value }) => {
    address += value;
    return { name: label, colour, address: address - value, bytes: value };
  });
  const always = { firstStep: 0, lastStep: steps.length - 1 };
  return [...gapRanges(), ...reserved, ...residentRanges()].map((range) => ({
    ...range,
    ...always,
  }));
}

function paintRanges(context, ranges, x, y) {
  const colours = new Map(
    [...new Set(ranges.map((range) => range.colour))].map((name) => [name, themeColour(name)]),
  );
  const [from, to] = x.domain();
  context.strokeStyle = themeColour("card");
  for (const { name, colour, address, bytes, firstStep, lastStep } of ranges) {
    if (lastStep + 1 < from || firstStep > to) continue;
    const [left, top] = [x(firstStep), y(address + bytes)];
    const [width, height] = [x(lastStep + 1) - left, y(address) - top];
    context.fillStyle = colours.get(colour);
    context.fillRect(left, top, Math.max(width, 1), Math.max(height, 1));
    if (width > 4 && height > 3) context.strokeRect(left, top, width, height);
    context.fillStyle = "white";
    if (height >= 12) drawLabel(context, name, left, left + width, top + height / 2 + 1);
  }
}

function describeRange({ name, origin, address, bytes, firstStep, lastStep }) {
  return [
    name || "A gap, in an area of",
    `${countOf(bytes, "byte")} at ${addressText(address)}`,
    origin !== undefined &&
      `Steps ${commas(firstStep)} to ${commas(lastStep)}, for ${operations[origin].name}`,
  ];
}

function addressTicks([bottom, top]) {
  const step = 2 ** Math.max(0, Math.ceil(Math.log2((top - bottom) / 12)));
  return d3.range(Math.ceil(bottom / step) * step, top, step);
}

/** `selection` is the step that the memory view shows. */
function addressPlot(selection) {
  const height = 480;
  const ranges = [...fixedRanges(), ...buffers.map((buffer) => ({ ...buffer, colour: "tensors" }))];
  const top = Math.max(
    target.memoryLimit,
    d3.max(ranges, (range) => range.address + range.bytes),
  );
  const y = d3.scaleLinear([target.memoryBase, top], [height, 20]);
  const plot = new Plot({
    title: "step",
    height,
    length: steps.length,
    yAxis: (group) =>
      d3.axisLeft(y).tickValues(addressTicks(y.domain())).tickFormat(addressText)(group),
    paint(context, x) {
      context.fillStyle = themeColour("idle");
      context.fillRect(0, y(top), x.range()[1], height);
      paintRanges(context, ranges, x, y);
      const [width, limit] = [x.range()[1], y(target.memoryLimit)];
      context.fillStyle = `${themeColour("alarm")}44`;
      context.fillRect(0, y(top), width, limit - y(top));
      drawRule(
        context,
        y(target.region1Base),
        "Region 1 above (data only), region 0 below",
        "text",
      );
      drawRule(context, limit, "The end of a tile's memory", "alarm");
      markStep(context, x, selection.step);
    },
    describe(step, pixel) {
      const range = ranges.findLast(
        ({ address, bytes, firstStep, lastStep }) =>
          firstStep <= step &&
          step < lastStep + 1 &&
          y(address + bytes) - 1 <= pixel &&
          pixel <= y(address),
      );
      return range && describeRange(range);
    },
    pick: selection.select,
    move: selection.move,
  });
  const bottoms = [target.memoryBase, buffers[0]?.address ?? target.memoryBase];
  plot.controls.prepend(
    choice("Show", "show", ["all the memory", "only the transient tensors"], (index) => {
      y.domain([bottoms[index], top]);
      plot.redraw();
    }),
  );
  return plot;
}
