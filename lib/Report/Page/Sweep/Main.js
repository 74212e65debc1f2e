// The sweep's page: the best points, the charts, and a table of all points.

function pointLink(row) {
  return element("a", { href: hashTo("point", row.index) }, pointText(row));
}

function bestFigures() {
  const about = (row) => [pointLink(row), `; limited by ${limitText(row)}`];
  const fastest = largest(fitting, throughput.of);
  const soonest = largest(fitting, (row) => -latency.of(row));
  const failed = rows.filter((row) => !row.limit).length;
  return element(
    "div.figures",
    {},
    fastest && [
      figure(
        "best-throughput",
        "Best throughput",
        `${throughput.text(throughput.of(fastest))} ${unit}/s`,
        about(fastest),
      ),
      figure("best-latency", "Lowest latency", latency.text(latency.of(soonest)), about(soonest)),
    ],
    figure(
      "fitting",
      "Points that fit",
      `${commas(fitting.length)} of ${commas(rows.length)}`,
      `${commas(rows.length - fitting.length - failed)} do not fit, and ${commas(failed)} failed`,
    ),
  );
}

function partsOf(row) {
  return resources
    .map((resource) => ({ ...resource, value: row.cycles_by_resource[resource.label] }))
    .filter(({ value }) => value > 0);
}

function pointDetail(row) {
  const file = (label, name) => [
    element("a", { href: `${row.folder}/${encodeURIComponent(name)}` }, label),
    " ",
  ];
  return [
    row.fits
      ? [
          barChart(partsOf(row), row.cycles + row.io_cycles),
          note(`To relieve ${row.limit}, vary ${resourceOf(row).remedy}.`),
        ]
      : element("pre", {}, row.error),
    note(sweep.report && row.limit && file("Report", sweep.report), file("Log", "log.txt")),
  ];
}

function pointColumns() {
  const figureColumn = (title, of, text, wide) => ({
    title,
    wide,
    kind: "number",
    value: (row) => of(row) ?? 0,
    cell: (row) => of(row) !== null && text(of(row)),
  });
  return [
    ...keys.map((key) => ({
      title: key,
      kind: typeof rows[0][key] === "number" ? "number" : "text",
      value: (row) => row[key],
      cell: (row) => valueText(row[key]),
    })),
    figureColumn("Throughput", throughput.of, throughput.text),
    figureColumn("Latency", latency.of, latency.text),
    figureColumn("Cycles", (row) => row.cycles, commas, true),
    figureColumn("Input and output", (row) => row.io_cycles, commas, true),
    figureColumn("Fullest tile", (row) => row.peak_tile_bytes, commas, true),
    {
      title: "Limited by",
      value: limitText,
      cell: (row) =>
        row.fits
          ? [limitText(row), bar(partsOf(row), row.cycles + row.io_cycles)]
          : element("span.alarm", {}, limitText(row)),
    },
  ];
}

function start() {
  document.title = `Sweep of ${sweep.title}`;
  fill(document.getElementById("title"), document.title);
  fill(
    document.getElementById("machine"),
    "Latency and throughput count input and output · all cycles are modelled",
  );
  const holder = element("div", { id: "points" });
  fill(
    document.getElementById("main"),
    element(
      "div.view",
      {},
      bestFigures(),
      fitting.length > 0 && [paretoCard(), keys.map(keyCard)],
      card("All points", "Select a row to see where its cycles go, or its error.", holder),
    ),
  );
  const showTable = () => {
    const table = new Table({
      columns: pointColumns(),
      rows,
      sortBy: "Throughput",
      detail: pointDetail,
      remembered: true,
      opened: addressedItems(rows.length).map((index) => rows[index]),
    });
    fill(holder, table.node);
    table.scrollToOpenRow();
  };
  startTheme();
  addEventListener("hashchange", showTable);
  showTable();
}

start();
