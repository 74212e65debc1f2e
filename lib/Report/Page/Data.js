// The report's data, as Report.cpp writes it, and the words for what is in it.

const report = JSON.parse(document.getElementById("data").textContent);
const { target, totals, memory, operations, steps, buffers } = report;
const tileCount = target.chips * target.tiles;
const capacity = target.memoryLimit - target.memoryBase;

/** Seventeen kinds are too many to tell apart by colour, so they come in five families. */
const families = [
  {
    colour: "matrix",
    label: "Matrix products",
    doing: "Multiplying matrices",
    kinds: { gemm: "matrix unit" },
  },
  {
    colour: "arithmetic",
    label: "Other arithmetic",
    doing: "Arithmetic outside the matrix unit",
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
    doing: "Copying and casting within tiles",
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
    doing: "Moving data between tiles",
    kinds: { exchange: "between tiles" },
  },
  {
    colour: "stream",
    label: "Streaming",
    doing: "Streaming weights from the host",
    kinds: { stream: "from the host" },
  },
];

const reasons = {
  inputs: "operands",
  layout: "a change of layout",
  partial_sums: "partial sums",
  weights: "weights",
};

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
    : element("a", { href: `#operations/${origin}` }, name);
}

function largest(items, size) {
  return items.reduce((best, item) => (size(item) > size(best) ? item : best), items[0]);
}

const usedFamilies = families.filter((family) => familyCycles(totals.byKind, family) > 0);

for (const operation of operations) operation.cycles = d3.sum(Object.values(operation.byKind));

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
