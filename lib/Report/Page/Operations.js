// The table of operations, and what a row opens to.

function runnersUp({ rejected }) {
  if (rejected.length === 0) return note("The planner recorded no other plan.");
  const columns = [
    { title: "Grid", value: (plan) => plan.grid },
    { title: "Estimated cycles", kind: "number", value: (plan) => plan.cycles },
    { title: "Why not", value: (plan) => plan.reason },
  ];
  const table = new Table({ columns, rows: rejected, sortBy: "Estimated cycles" });
  table.sort(columns[1]);
  return table.node;
}

function operationDetail(operation) {
  const { grid, kind, location, multiplyAdds, byKind, cycles } = operation;
  const tiles = grid.reduce((product, axis) => product * axis.parts, 1);
  const facts = [kind, multiplyAdds > 0 && countOf(multiplyAdds, "multiply-add"), location];
  const part = (title, ...content) => element("div", {}, element("h3", {}, title), content);
  return [
    note(facts.filter(Boolean).join(" · ")),
    element(
      "div.columns",
      {},
      grid.length > 0
        ? part(
            `Sharded over ${commas(tiles)} of ${countOf(tileCount, "tile")}`,
            shardingPicture(grid),
          )
        : part("Sharding", note("It has no grid of its own.")),
      element(
        "div.stack",
        {},
        cycles > 0 && part("Cycles by kind", kindChart(byKind, cycles)),
        part("Plans that were rejected", runnersUp(operation)),
      ),
    ),
  ];
}

function operationColumns() {
  const dearest = d3.max(operations, (row) => row.cycles);
  const parts = (row) =>
    usedFamilies.map((family) => ({
      colour: family.colour,
      value: familyCycles(row.byKind, family),
    }));
  return [
    { title: "Operation", kind: "name", value: (row) => row.name },
    { title: "Source", value: (row) => row.location, cell: (row) => shortLocation(row.location) },
    { title: "Shapes", value: (row) => row.shapes },
    { title: "Precision", value: (row) => row.precision },
    { title: "Grid", value: (row) => row.gridText },
    { title: "Cycles", kind: "number", value: (row) => row.cycles },
    {
      title: "Share",
      kind: "number",
      value: (row) => row.cycles,
      cell: (row) => [percent(row.cycles, totals.cycles), bar(parts(row), dearest)],
    },
    ...usedFamilies.map((family) => ({
      title: [element("div", {}, swatch(family.colour)), family.label],
      kind: "number",
      value: (row) => familyCycles(row.byKind, family),
      cell: (row) => commas(familyCycles(row.byKind, family)).replace(/^0$/, ""),
    })),
  ];
}

function operationsView() {
  // The last entry stands for what belongs to no operation.
  const rows = operations.at(-1).cycles > 0 ? operations : operations.slice(0, -1);
  const table = new Table({
    columns: operationColumns(),
    rows,
    sortBy: "Cycles",
    detail: operationDetail,
  });
  const filter = element("input", {
    type: "search",
    placeholder: "Filter by name, kind or source",
    size: 32,
  });
  filter.ariaLabel = filter.placeholder;
  filter.oninput = () => {
    const wanted = filter.value.toLowerCase();
    table.setRows(
      rows.filter((row) =>
        `${row.name} ${row.kind} ${row.location}`.toLowerCase().includes(wanted),
      ),
    );
  };
  return {
    content: card(
      countOf(operations.length - 1, "operation"),
      "Cycles cover every iteration of a repeat, and the data that an operation fetches. The grid " +
        "gives the tiles along each axis. Click a heading to sort, or a row to see its plan.",
      element("div.controls", {}, filter),
      table.node,
    ),
    focus(origin) {
      filter.value = "";
      table.setRows(rows);
      table.reveal(operations[origin]);
    },
  };
}
