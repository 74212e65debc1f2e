// A heat map with a cell for each tile.

function tileName(tile) {
  const chip = target.chips > 1 ? ` (chip ${Math.floor(tile / target.tiles)})` : "";
  return `tile ${commas(tile)}${chip}`;
}

function tileMeasures() {
  const shared = memory.peakTileBytes - memory.residentBytes[memory.fullestTile];
  const measure = (label, values, unit = "byte") => ({ label, values, unit });
  return [
    measure(
      "Memory taken",
      memory.residentBytes.map((bytes) => bytes + shared),
    ),
    measure("Weights", memory.weightBytes),
    ...(memory.totalStateBytes > 0 ? [measure("State", memory.stateBytes)] : []),
    measure("Tensors held at the peak step", memory.heldBytes),
    measure("Exchange table entries", memory.tableBytes),
    measure("Time spent computing", report.computeCycles, "cycle"),
  ];
}

/** Where each tile's cell lies: chips side by side, each a block of rows of tiles. */
class TileLayout {
  constructor(width) {
    const gap = 20;
    this.columns = Math.min(target.tiles, 2 ** Math.round(Math.log2(3 * target.tiles) / 2));
    this.chipsAcross = 2 ** Math.floor(Math.log2(2 * target.chips) / 2);
    this.top = target.chips > 1 ? gap : 0;
    this.cell = Math.min(20, (width / this.chipsAcross - gap) / this.columns);
    if (this.cell >= 3) this.cell = Math.floor(this.cell);
    this.chipWidth = this.columns * this.cell + gap;
    this.chipHeight = Math.ceil(target.tiles / this.columns) * this.cell + this.top;
    this.height = Math.ceil(target.chips / this.chipsAcross) * this.chipHeight;
  }

  cornerOf(tile) {
    const [chip, local] = [Math.floor(tile / target.tiles), tile % target.tiles];
    return [
      (chip % this.chipsAcross) * this.chipWidth + (local % this.columns) * this.cell,
      Math.floor(chip / this.chipsAcross) * this.chipHeight +
        this.top +
        Math.floor(local / this.columns) * this.cell,
    ];
  }

  /** Undefined between and beyond the cells. */
  tileAt(x, y) {
    const across = Math.floor(x / this.chipWidth);
    const chip = Math.floor(y / this.chipHeight) * this.chipsAcross + across;
    const column = Math.floor((x % this.chipWidth) / this.cell);
    const local =
      Math.floor(((y % this.chipHeight) - this.top) / this.cell) * this.columns + column;
    const inside =
      x >= 0 &&
      y >= 0 &&
      across < this.chipsAcross &&
      chip < target.chips &&
      column < this.columns &&
      local >= 0 &&
      local < target.tiles;
    return inside ? chip * target.tiles + local : undefined;
  }
}

function paintTiles(context, layout, values, colour) {
  const size = layout.cell - (layout.cell >= 5 ? 1 : 0);
  values.forEach((value, tile) => {
    context.fillStyle = colour(value);
    context.fillRect(...layout.cornerOf(tile), size, size);
  });
  context.fillStyle = themeColour("faint");
  for (let chip = 0; target.chips > 1 && chip < target.chips; ++chip) {
    const [x, y] = layout.cornerOf(chip * target.tiles);
    context.fillText(`chip ${chip}`, x, y - 8);
  }
}

function heatLegend({ values, unit }, colour) {
  const [least, most] = d3.extent(values);
  if (least === most) return `${countOf(most, unit)} on every tile`;
  const stops = d3.quantize(colour.interpolator(), 8).join(", ");
  return [
    countOf(least, unit),
    element("span.ramp", { style: `background: linear-gradient(90deg, ${stops})` }),
    `${countOf(most, unit)}, first on ${tileName(values.indexOf(most))}; the mean is ${commas(d3.mean(values))}`,
  ];
}

function tileMapCard() {
  const measures = tileMeasures();
  const canvas = element("canvas", { id: "tile-map" });
  const key = element("div.controls.note");
  const frame = element("div.scroll", {}, canvas);
  const readout = element("p", { id: "tile", ariaLive: "polite" });
  const factsOf = (tile) => [
    tileName(tile),
    ...measures.map(({ label, values, unit }) => `${label}: ${countOf(values[tile], unit)}`),
  ];
  const exists = (tile) => Number.isInteger(tile) && tile >= 0 && tile < tileCount;
  let selected = parseInt(setting("tile"));
  if (!exists(selected)) selected = memory.fullestTile;
  let measure, layout, width;
  const draw = () => {
    fill(readout, factsOf(selected).join(" · "));
    if (!width) return;
    const colour = d3.scaleSequential(d3.interpolateViridis).domain(d3.extent(measure.values));
    layout = new TileLayout(width);
    const context = contextOf(canvas, width, layout.height);
    paintTiles(context, layout, measure.values, colour);
    Object.assign(context, { strokeStyle: themeColour("alarm"), lineWidth: 2 });
    context.strokeRect(...layout.cornerOf(selected), layout.cell, layout.cell);
    fill(key, heatLegend(measure, colour));
  };
  const select = (tile) => {
    if (!exists(tile)) return;
    selected = tile;
    rememberSetting("tile", String(tile));
    draw();
  };
  keepDrawn(frame, (newWidth) => {
    width = newWidth;
    draw();
  });
  addTooltip(canvas, (x, y) => exists(layout?.tileAt(x, y)) && factsOf(layout.tileAt(x, y)));
  canvas.onclick = (event) => select(layout.tileAt(event.offsetX, event.offsetY));
  addKeys(canvas, "A map of the tiles. The arrow keys select one.", {
    ArrowLeft: () => select(selected - 1),
    ArrowRight: () => select(selected + 1),
    ArrowUp: () => select(selected - layout.columns),
    ArrowDown: () => select(selected + layout.columns),
    Home: () => select(0),
    End: () => select(tileCount - 1),
  });
  const labels = measures.map(({ label }) => label);
  const chooser = choice("Colour by", "colour", labels, (index) => {
    measure = measures[index];
    draw();
  });
  return card(
    "All tiles",
    "A cell is a tile. Every tile keeps the same room for code, tables and tensors, so only " +
      "its weights and state make one fuller than another. Click or use the arrow keys to select one.",
    element("div.controls", {}, chooser, key),
    frame,
    readout,
  );
}
