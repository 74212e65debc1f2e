// The time view: the timeline, one step in full, and the table of steps.

function stepFacts(step) {
  const { cycles, iterations, busyTiles, busiestTile, balance, bytes, receivedBytes } = step;
  const facts = [
    [
      "Cycles",
      commas(cycles) + (iterations > 1 ? `, in each of ${commas(iterations)} iterations` : ""),
    ],
    ["Share of the run", percent(cycles * iterations, totals.cycles)],
    ["Tiles", `${commas(busyTiles)} busy, ${commas(tileCount - busyTiles)} idle`],
    busiestTile >= 0 && [
      "Balance",
      `${percent(balance)}: a busy tile's mean work over that of the busiest, ${tileName(busiestTile)}`,
    ],
    step.kind === "exchange" && [
      "Bytes",
      `${commas(bytes)} sent and ${commas(receivedBytes)} received, in ${countOf(step.transfers, "transfer")}`,
    ],
    ["stream", "load", "store"].includes(step.kind) && ["Bytes", commas(bytes)],
    step.linkCycles > 0 && [
      "Links between chips",
      `${countOf(step.linkCycles, "cycle")}${step.linkCycles >= cycles ? ", which sets the phase's time" : ""}`,
    ],
  ];
  return element(
    "table",
    {},
    facts
      .filter(Boolean)
      .map(([label, value]) =>
        element("tr", {}, element("td.note", {}, label), element("td", {}, value)),
      ),
  );
}

function stepParts(step) {
  const operation = {
    title: "Operation",
    kind: "name",
    value: (row) => operations[row.origin].name,
    cell: (row) => operationLink(row.origin),
  };
  if (!step.moves) {
    return new Table({
      rows: step.shares,
      sortBy: "Cycles",
      pageSize: 8,
      columns: [
        operation,
        {
          title: "Work of the busiest tile",
          value: (row) => row.kind,
          cell: (row) => kindLabel(row.kind),
        },
        { title: "Cycles", kind: "number", value: (row) => row.cycles },
      ],
    });
  }
  return new Table({
    rows: step.moves,
    sortBy: "Received",
    pageSize: 8,
    columns: [
      operation,
      { title: "Moved for", value: (row) => reasons[row.reason] },
      { title: "Transfers", kind: "number", value: (row) => row.transfers },
      {
        title: "Sent",
        kind: "number",
        value: (row) => row.sentBytes,
        cell: (row) => bytesText(row.sentBytes),
      },
      {
        title: "Received",
        kind: "number",
        value: (row) => row.receivedBytes,
        cell: (row) => bytesText(row.receivedBytes),
      },
    ],
  });
}

function stepColumns() {
  const number = (title, value, text = commas) => ({
    title,
    kind: "number",
    value,
    cell: (step) => text(value(step)),
  });
  return [
    number("Step", (step) => step.index),
    { title: "Kind", value: (step) => step.kind, cell: (step) => [swatch(step.colour), step.kind] },
    { title: "Mostly for", kind: "name", value: (step) => operations[step.origin].name },
    number("Cycles", (step) => step.cycles),
    number("Iterations", (step) => step.iterations),
    number(
      "Share",
      (step) => step.cycles * step.iterations,
      (cycles) => percent(cycles, totals.cycles),
    ),
    number("Busy tiles", (step) => step.busyTiles),
    number("Balance", (step) => step.balance, percent),
    number(
      "Sent",
      (step) => step.bytes,
      (bytes) => bytes > 0 && bytesText(bytes),
    ),
  ];
}

function timeView() {
  const rows = steps.filter((step) => step.shares.length > 0);
  if (rows.length === 0)
    return { content: card("Timeline", "Nothing runs between input and output.") };

  const [holder, detail] = [
    element("div", { id: "timeline" }),
    element("section.card", { id: "step" }),
  ];
  let layout, plot;
  const spanOf = (step) => layout.steps.find((span) => span.step === step);
  const showDetail = (step) =>
    fill(
      detail,
      element("h2", {}, stepTitle(step)),
      note(element("a", { href: hashTo("memory", step.index) }, "See this step in Memory.")),
      element("div.columns", {}, stepFacts(step), stepParts(step).node),
      step.kind === "exchange" && timetableDetail(step),
    );
  const [addressed] = addressedItems(steps.length);
  const selection = {
    step:
      rows.find((step) => step.index === addressed) ??
      largest(rows, (step) => step.cycles * step.iterations),
    select(step, cycle) {
      selection.step = step;
      rememberItems([step.index]);
      showDetail(step);
      plot.bringIntoView(cycle ?? (spanOf(step).start + spanOf(step).end) / 2);
    },
    move(distance) {
      const position = rows.indexOf(selection.step) + distance;
      selection.select(rows[Math.max(0, Math.min(rows.length - 1, position))]);
    },
  };
  const showRepeats = (unrolled) => {
    layout = layOutTime(unrolled);
    plot = timelinePlot(layout, selection);
    fill(holder, plot.node);
  };
  const zoomTo = (step) => {
    const { start, end } = spanOf(step);
    selection.select(step);
    plot.show([start - 3 * (end - start), end + 3 * (end - start)]);
    holder.scrollIntoView();
  };
  showDetail(selection.step);

  const canUnroll =
    steps.some((step) => step.kind === "repeat") &&
    d3.sum(steps, (step) => step.iterations) <= mostUnrolledSteps;
  const forms = ["folded: a step is as wide as all its iterations", "unrolled"];
  const folding = canUnroll && choice("Repeats", "unroll", forms, (at) => showRepeats(at === 1));
  if (!folding) showRepeats(false);
  const table = new Table({
    columns: stepColumns(),
    rows,
    sortBy: "Share",
    pageSize: 15,
    pick: zoomTo,
    remembered: true,
  });
  return {
    content: [
      card(
        "Timeline",
        "Every tile waits for the busiest at the end of each step. The stronger the colour, the more " +
          "of the step a tile works. Select a step for its details.",
        legend([...usedFamilies, { colour: "idle", label: "Idle" }]),
        folding,
        holder,
      ),
      detail,
      card("Steps", "Select a row to find it on the timeline.", table.node),
    ],
  };
}
