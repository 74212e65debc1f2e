// The table of operations, and what a row opens to.

/**
 * The planner estimates one iteration, and less exactly than the program is priced. So a rejected
 * plan is shown as the chosen plan's modelled cycles times the ratio of the two estimates.
 */
function runnersUp({ name, rejected, cycles, estimatedCycles }) {
  const byCycles = [...rejected].sort((a, b) => a.cycles - b.cycles);
  const isSame = (a, b) => a.grid === b.grid && a.pin === b.pin;
  const plans = byCycles.filter((plan, at) => byCycles.findIndex(isSame.bind(null, plan)) === at);
  if (plans.length === 0) return note("The planner recorded no other plan.");
  const scaled = (plan) =>
    estimatedCycles > 0
      ? `about ${commas((plan.cycles * cycles) / estimatedCycles)} cycles`
      : `an estimated ${commas(plan.cycles)} cycles for each iteration`;
  const item = (plan) =>
    element(
      "li",
      {},
      element("strong", {}, plan.grid),
      `: ${scaled(plan)}; ${plan.reason}.`,
      plan.pin && element("pre", {}, `${JSON.stringify(name)}: ${plan.pin}`),
    );
  return [
    note(
      `The chosen plan takes ${countOf(cycles, "cycle")} in all. `,
      plans[0].pin && 'To try another, put its line under "operations" in a file for --plan.',
    ),
    element("ul.rejected-plans", {}, plans.map(item)),
  ];
}

function operationDetail(operation) {
  const { grid, kind, shapes, precision, location, multiplyAdds, byKind, cycles } = operation;
  const tiles = grid.reduce((product, axis) => product * axis.parts, 1);
  const work = multiplyAdds > 0 && countOf(multiplyAdds, "multiply-add");
  const facts = [kind, shapes, precision, work, location];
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
    {
      title: "Source",
      wide: true,
      value: (row) => row.location,
      cell: (row) => shortLocation(row.location),
    },
    { title: "Shapes", wide: true, value: (row) => row.shapes },
    { title: "Precision", wide: true, value: (row) => row.precision },
    { title: "Grid", wide: true, value: (row) => row.gridText },
    { title: "Cycles", kind: "number", value: (row) => row.cycles },
    {
      title: "Share",
      kind: "number",
      value: (row) => row.cycles,
      cell: (row) => [percent(row.cycles, totals.cycles), bar(parts(row), dearest)],
    },
    ...usedFamilies.map((family) => ({
      title: family.label,
      icon: element("div", {}, swatch(family.colour)),
      wide: true,
      kind: "number",
      value: (row) => familyCycles(row.byKind, family),
      cell: (row) => commas(familyCycles(row.byKind, family)).replace(/^0$/, ""),
    })),
  ];
}

/** Whether the parts of `pattern` between its stars occur in `text`, in order. */
function matches(text, pattern) {
  let from = 0;
  return pattern.split("*").every((part) => {
    const at = text.indexOf(part, from);
    from = at + part.length;
    return at >= 0;
  });
}

function operationsView() {
  // The last entry stands for what belongs to no operation.
  const rows = operations.at(-1).cycles > 0 ? operations : operations.slice(0, -1);
  const filter = element("input", {
    type: "search",
    placeholder: "Filter by name, kind or source; * is any text",
    size: 40,
    value: setting("filter"),
  });
  filter.ariaLabel = filter.placeholder;
  const filtered = () =>
    rows.filter(({ name, kind, location }) =>
      matches(`${name} ${kind} ${location}`.toLowerCase(), filter.value.toLowerCase()),
    );
  const table = new Table({
    columns: operationColumns(),
    rows: filtered(),
    sortBy: "Cycles",
    detail: operationDetail,
    remembered: true,
    opened: addressedItems(operations.length).map((index) => operations[index]),
  });
  filter.oninput = () => {
    rememberSetting("filter", filter.value);
    table.setRows(filtered());
  };
  return {
    content: card(
      countOf(operations.length - 1, "operation"),
      "Cycles cover every iteration of a repeat, and the data that an operation fetches. The grid " +
        "gives the tiles along each axis. Click a heading to sort, or a row to see its plan.",
      element("div.controls", {}, filter),
      table.node,
    ),
    reveal: () => table.scrollToOpenRow(),
  };
}
