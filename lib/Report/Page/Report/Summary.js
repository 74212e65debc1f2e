// The first view: the totals, and where to look next.

function rejectionCard() {
  const { label, value } = largest(takenParts(), (part) => part.value);
  return element(
    "section.card.rejected",
    {},
    element("h2", {}, "The model does not fit"),
    element(
      "p",
      { id: "room" },
      element("strong", {}, `What takes the most room: ${label.toLowerCase()}`),
      `, with ${commas(value)} bytes, or ${percent(value, capacity)} of a tile.`,
    ),
    memoryBar(),
    legend(takenParts()),
    element("pre", {}, report.doesNotFit),
    note(
      "This report describes the best plan that was rejected. ",
      element("a", { href: hashTo("memory") }, "See what is in memory at its peak."),
    ),
  );
}

function entriesCard() {
  const columns = [
    { title: "Entry", value: (data) => data.entry, cell: entryLink },
    { title: "Size", kind: "number", value: (data) => data.size, cell: (data) => data.size || "" },
    { title: "Modelled cycles", kind: "number", value: (data) => data.totals.cycles },
    { title: "Input and output", kind: "number", value: (data) => data.totals.ioCycles },
  ];
  return card(
    "Entries",
    `They share the weights and the state. The rest of this report is about ${report.entry}.`,
    new Table({ columns, rows: entries, sortBy: "Entry" }).node,
  );
}

function headlineFigures() {
  const fullest = figure(
    "peak-tile-bytes",
    "Fullest tile",
    `${commas(memory.peakTileBytes)} bytes`,
    `${percent(memory.peakTileBytes, capacity)} of its memory: ` +
      `${commas(Math.abs(freeBytes))} bytes ${freeBytes < 0 ? "too many" : "free"}`,
  );
  fullest.classList.toggle("alarm", freeBytes < 0);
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
    ["State, in bytes", "state-bytes", memory.totalStateBytes],
    ["Weights streamed each run, in bytes", "streamed-bytes", totals.streamedBytes],
    ["Loaded and stored each run, in bytes", "spilled-bytes", totals.spilledBytes],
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
  if (isEstimate) return { content: [rejectionCard(), fullestTileCard()] };
  const cycles = card(
    "Where the cycles go",
    "By kind of work. A compute step counts as the calls of its busiest tile.",
    kindChart(totals.byKind, totals.cycles),
  );
  return {
    content: [
      report.doesNotFit !== null && rejectionCard(),
      entries.length > 1 && entriesCard(),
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
