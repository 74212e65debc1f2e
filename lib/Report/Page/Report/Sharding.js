// How an operation's grid cuts its axes.

/** Past this many blocks along an axis, lines between them would hide the picture. */
const mostDrawnBlocks = 64;

function paddedExtent(axis) {
  return Math.max(1, axis.extent, axis.parts * axis.block * axis.chunks);
}

function axisText({ name, extent, parts, block, chunks }) {
  if (parts * block * chunks === extent && block === extent)
    return `${name}: ${commas(extent)}, not divided`;
  const factors = [chunks > 1 && `${commas(chunks)} chunks`, countOf(parts, "tile"), commas(block)];
  const padding = parts * block * chunks - extent;
  return (
    `${name}: ${commas(extent)} as ${factors.filter(Boolean).join(" × ")}` +
    (padding > 0 ? `, with ${commas(padding)} of padding` : "")
  );
}

/** One axis as a strip: its blocks, those of the first tile, and the padding. */
function drawAxis(group, axis, width) {
  const x = d3.scaleLinear([0, paddedExtent(axis)], [0, width]).clamp(true);
  const rectangle = (from, to, kind) =>
    group
      .append("rect")
      .attr("class", kind)
      .attr("x", x(from))
      .attr("width", Math.max(1, x(to) - x(from)))
      .attr("y", 20)
      .attr("height", 18);
  group.append("text").attr("y", 13).text(axisText(axis));
  rectangle(0, Infinity);
  const blocks = axis.parts * axis.chunks;
  if (blocks <= 3 * mostDrawnBlocks)
    for (let block = 0; block < blocks; ++block)
      rectangle(block * axis.block, (block + 1) * axis.block);
  for (let chunk = 0; chunk < Math.min(axis.chunks, mostDrawnBlocks); ++chunk) {
    const start = chunk * axis.parts * axis.block;
    rectangle(start, start + axis.block, chunk === 0 ? "block" : "later");
  }
  if (axis.extent < paddedExtent(axis)) rectangle(axis.extent, Infinity, "padding");
}

/** The tiles as a sheet over the first two divided axes, with the others as sheets behind it. */
function drawSheet(group, grid, size) {
  const whole = { name: "", parts: 1 };
  const [down = whole, across = whole, ...behind] = grid.filter((axis) => axis.parts > 1);
  const label = ({ name, parts }) => (parts > 1 ? `${name} × ${commas(parts)}` : "");
  const sheets = Math.min(
    5,
    behind.reduce((product, axis) => product * axis.parts, 1),
  );
  const rectangle = (x, y, width, height) =>
    group.append("rect").attr("x", x).attr("y", y).attr("width", width).attr("height", height);
  for (let sheet = sheets - 1; sheet > 0; --sheet) rectangle(5 * sheet, 5 * sheet, size, size);

  const [rows, columns] = [down, across].map((axis) => Math.min(axis.parts, mostDrawnBlocks));
  const [width, height] = [size / columns, size / rows];
  for (let row = 0; row < rows; ++row) rectangle(0, row * height, size, height);
  for (let column = 0; column < columns; ++column)
    rectangle(column * width, 0, width, size).style("fill", "none");
  rectangle(0, 0, width, height).attr("class", "block");
  group.append("text").attr("y", -7).text(label(across));
  group.append("text").attr("transform", `translate(-7, ${size}) rotate(-90)`).text(label(down));
  group
    .append("text")
    .attr("y", size + 5 * sheets + 12)
    .text(behind.map(label).join(", "));
}

function shardingPicture(grid) {
  const [sheetSize, stripWidth, stripHeight] = [160, 440, 50];
  const picture = (width, height) =>
    d3
      .create("svg")
      .attr("class", "sharding")
      .attr("width", width)
      .attr("viewBox", [0, 0, width, height]);
  const groupAt = (svg, x, y) => svg.append("g").attr("transform", `translate(${x}, ${y})`);
  const sheet = picture(sheetSize + 60, sheetSize + 65);
  drawSheet(groupAt(sheet, 22, 20), grid, sheetSize);
  const strips = picture(stripWidth, grid.length * stripHeight);
  grid.forEach((axis, at) => drawAxis(groupAt(strips, 0, at * stripHeight), axis, stripWidth - 2));
  const ariaLabel = grid.map(axisText).join(". ");
  return [
    element("div.controls", { role: "img", ariaLabel }, sheet.node(), strips.node()),
    legend([
      { colour: "matrix", label: "One tile's block (paler: the chunks that it takes later)" },
      { colour: "exchange", label: "Padding, which is computed and paid for" },
    ]),
  ];
}
