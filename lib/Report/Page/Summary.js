// The first view: the totals, and where to look next.

function rejectionCard() {
  return element(
    "section.card.rejected",
    {},
    element("h2", {}, "The model does not fit"),
    element("pre", {}, report.doesNotFit),
    note(
      "This report describes the best plan that was rejected. ",
      element("a", { href: "#memory" }, "See what is in memory at its peak."),
    ),
  );
}

function figure(id, label, value, explanation) {
  return element(
    "section.card",
    {},
    label,
    element("strong", { id }, value),
    element("span.note", {}, explanation),
  );
}

function headlineFigures() {
  const spare = capacity - memory.peakTileBytes;
  const fullest = figure(
    "peak-tile-bytes",
    "Fullest tile",
    `${commas(memory.peakTileBytes)} bytes`,
    `${percent(memory.peakTileBytes, capacity)} of its memory: ` +
      `${bytesText(Math.abs(spare))} ${spare < 0 ? "too many" : "free"}`,
  );
  fullest.classList.toggle("alarm", spare < 0);
  return element(
    "div.figures",
    {},
    figure(
      "cycles",
      "Modelled cycles",
      commas(totals.cycles),
      `and ${commas(totals.ioCycles)} for input and output`,
    ),
    figure(
      "latency",
      "Latency",
      secondsText(totals.cycles),
      `${secondsText(totals.cycles + totals.ioCycles)} with input and output`,
    ),
    figure(
      "utilisation",
      "Matrix-unit utilisation",
      percent(totals.peakCycles, totals.cycles),
      `of peak, on ${withUnit(totals.multiplyAdds, "")} multiply-adds`,
    ),
    fullest,
  );
}

/** What most of the data that an operation exchanges is. */
function mainReason(origin) {
  const bytes = Object.fromEntries(Object.keys(reasons).map((reason) => [reason, 0]));
  for (const step of steps)
    for (const move of step.moves ?? [])
      if (move.origin === origin) bytes[move.reason] += move.receivedBytes * step.iterations;
  return reasons[largest(Object.keys(reasons), (reason) => bytes[reason])];
}

/** How much of the machine an operation's products keep busy, weighted by their time. */
function productSpread(origin) {
  const weight = (step) =>
    step.iterations *
    d3.sum(step.shares, (share) =>
      share.origin === origin && share.kind === "gemm" ? share.cycles : 0,
    );
  const mean = (value) =>
    d3.sum(steps, (step) => weight(step) * value(step)) / d3.sum(steps, weight);
  return (
    `It keeps ${commas(mean((step) => step.busyTiles))} of ${countOf(tileCount, "tile")} busy, ` +
    `on average for ${percent(mean((step) => step.balance))} of the step.`
  );
}

function costCause({ origin, family }) {
  const { byKind } = operations[origin];
  if (family.colour === "matrix") return productSpread(origin);
  if (family.colour === "exchange") return `Most of the bytes are for ${mainReason(origin)}.`;
  if (family.colour === "stream")
    return "More chips or a narrower precision would keep more weights on the tiles.";
  const kind = largest(Object.keys(family.kinds), (name) => byKind[name] ?? 0);
  return `Most of that is the ${kind} kernel (${family.kinds[kind]}).`;
}

function largestCosts() {
  const costs = operations.flatMap((operation, origin) =>
    usedFamilies.map((family) => ({
      origin,
      family,
      cycles: familyCycles(operation.byKind, family),
    })),
  );
  const top = costs
    .filter((cost) => cost.cycles > 0)
    .sort((a, b) => b.cycles - a.cycles)
    .slice(0, 3);
  return card(
    "The largest costs",
    top.length === 0 && "This program computes nothing on the tiles.",
    element(
      "ol",
      { id: "largest-costs" },
      top.map((cost) =>
        element(
          "li",
          {},
          swatch(cost.family.colour),
          `${cost.family.doing} for `,
          operationLink(cost.origin),
          " takes ",
          element("strong", {}, percent(cost.cycles, totals.cycles)),
          ` of the time, ${countOf(cost.cycles, "cycle")}. `,
          element("span.note", {}, costCause(cost)),
        ),
      ),
    ),
  );
}

function roofline() {
  const { peakCycles, exchangeBound, linkBound, hostBound } = totals;
  const bounds = [
    { label: "Matrix units, all at their peak", colour: "matrix", value: Math.round(peakCycles) },
    { label: "Exchange, evenly spread", colour: "exchange", value: exchangeBound },
    { label: "Links between chips", colour: "exchange", value: linkBound },
    { label: "Host link, evenly spread", colour: "stream", value: hostBound },
  ].filter((bound) => bound.value > 0);
  return card(
    "Against the roofline",
    "The cycles that each resource would need for this plan's work, if nothing else held it up.",
    barChart(
      [{ label: "This program", colour: "neutral", value: totals.cycles }, ...bounds],
      totals.cycles,
    ),
  );
}

function trafficTable() {
  const rows = [
    ["Resident weights, in bytes", "resident-bytes", memory.totalResidentBytes],
    ["Weights streamed each run, in bytes", "streamed-bytes", totals.streamedBytes],
    ["Exchanged each run, in bytes", "exchanged-bytes", totals.exchangedBytes],
    ["Exchange phases, as stored", "exchange-phases", totals.phases],
    ["Transfers, as stored", "transfers", totals.transfers],
    ["Input and output cycles", "io-cycles", totals.ioCycles],
  ];
  return card(
    "Data",
    "Over all tiles. A repeat is stored once, however often it runs.",
    element(
      "table",
      {},
      rows.map(([label, id, value]) =>
        element("tr", {}, element("td", {}, label), element("td.number", { id }, commas(value))),
      ),
    ),
  );
}

function summaryView() {
  const cycles = card(
    "Where the cycles go",
    "By kind of work. A compute step counts as the calls of its busiest tile.",
    kindChart(totals.byKind, totals.cycles),
  );
  return {
    content: [
      report.doesNotFit !== null && rejectionCard(),
      headlineFigures(),
      largestCosts(),
      element(
        "div.columns",
        {},
        element("div.stack", {}, cycles, trafficTable()),
        element("div.stack", {}, roofline(), fullestTileCard()),
      ),
    ],
  };
}
