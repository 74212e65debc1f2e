// The report's data, as Report.cpp writes it, and the words for what is in it.

const firstEntry = JSON.parse(document.getElementById("data").textContent);
const entries = [firstEntry, ...firstEntry.otherEntries];
const addressedEntry = () => entries.find(({ entry }) => entry === setting("entry")) ?? firstEntry;
const report = addressedEntry();
const { target, totals, memory, operations, steps, buffers } = report;
const tileCount = target.chips * target.tiles;
const capacity = target.memoryLimit - target.memoryBase;
/** A plan that was too large to lower has the planner's figures for memory, and no steps. */
const isEstimate = report.estimatedTensors !== null;

/** Eighteen kinds are too many to tell apart by colour, so they come in five families. */
const families = [
  {
    colour: "matrix",
    label: "Matrix products",
    doing: "multiplying matrices",
    kinds: { gemm: "matrix unit" },
  },
  {
    colour: "arithmetic",
    label: "Other arithmetic",
    doing: "arithmetic outside the matrix unit",
    kinds: {
      map: "elementwise",
      loop: "general loop, the slow path",
      gelu: "activation",
      softmax: "exponentials",
      norm: "normalisation",
      reduce_parts: "partial results",
      reduce_rows: "reducing rows",
    },
  },
  {
    colour: "copy",
    label: "Copies and casts",
    doing: "copying and casting within tiles",
    kinds: {
      cast: "changing type",
      cast_panel: "to f8 panels",
      copy: "contiguous",
      copy_strided: "packing and unpacking",
      transpose: "within a tile",
      fill: "clearing",
      gather: "table look-up",
    },
  },
  {
    colour: "exchange",
    label: "Exchange",
    doing: "moving data between tiles",
    kinds: { exchange: "between tiles" },
  },
  {
    colour: "stream",
    label: "Streaming",
    doing: "moving data to and from the host",
    kinds: { stream: "weights from the host", spill: "values kept on the host" },
  },
];

const reasons = {
  inputs: "operands",
  layout: "a change of layout",
  partial_sums: "partial sums",
  weights: "weights",
};

function secondsText(cycles) {
  return withUnit(cycles / target.clockHz, "s");
}

function familyOf(kind) {
  return families.find((family) => kind in family.kinds);
}

function familyCycles(byKind, family) {
  return d3.sum(Object.keys(family.kinds), (kind) => byKind[kind]);
}

function kindLabel(kind) {
  return [kind, element("span.note", {}, ` (${familyOf(kind).kinds[kind]})`)];
}

function kindChart(byKind, whole) {
  const rows = Object.entries(byKind).map(([kind, value]) => ({
    label: kindLabel(kind),
    colour: familyOf(kind).colour,
    value,
  }));
  return barChart(
    rows.sort((a, b) => b.value - a.value),
    whole,
  );
}

function operationLink(origin) {
  const { name } = operations[origin];
  return origin === operations.length - 1
    ? name
    : element("a", { href: hashTo("operations", origin) }, name);
}

function entryLink(data) {
  const href = hashTo("summary", "", { entry: data.entry });
  return element("a", { href, ariaCurrent: data === report }, data.entry);
}

const usedFamilies = families.filter((family) => familyCycles(totals.byKind, family) > 0);

operations.forEach((operation, index) => {
  operation.index = index;
  operation.cycles = d3.sum(Object.values(operation.byKind));
});

steps.forEach((step, index) => {
  const share = largest(step.shares, (entry) => entry.cycles);
  step.index = index;
  step.label = step.moves?.length > 0 ? reasons[step.moves[0].reason] : share?.kind;
  step.colour = share ? familyOf(share.kind).colour : "neutral";
});

function stepTitle(step) {
  const owner = step.shares.length > 0 ? ` for ${operations[step.origin].name}` : "";
  return `Step ${commas(step.index)}: ${step.kind}${owner}`;
}
