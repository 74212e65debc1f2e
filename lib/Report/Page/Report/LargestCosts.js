// The few things that take most of a run's time, each with its cause.

/** "layers.*.mlp" for "layers.3.mlp": layers that no repeat holds still count as one thing. */
function withoutLayerNumbers(name) {
  return name.replace(/(?<=^|[./])\d+(?=$|[./])/g, "*");
}

/** Each is {pattern, origins, byKind, cycles}. */
function likeOperations() {
  const groups = new Map();
  for (const { name, kind, index, byKind, cycles } of operations) {
    const pattern = withoutLayerNumbers(name);
    const key = `${kind} ${pattern}`;
    if (!groups.has(key)) groups.set(key, { pattern, origins: new Set(), byKind: {}, cycles: 0 });
    const group = groups.get(key);
    group.origins.add(index);
    group.cycles += cycles;
    for (const [part, value] of Object.entries(byKind))
      group.byKind[part] = (group.byKind[part] ?? 0) + value;
  }
  return [...groups.values()];
}

/** Says "most" only of more than half. */
function largestPart(whole, amounts) {
  const [name, amount] = largest(amounts, ([, value]) => value);
  const total = d3.sum(amounts, ([, value]) => value);
  const opening = 2 * amount > total ? "Most" : "The largest part";
  return `${opening} of ${whole} (${percent(amount, total)}) is ${name}. `;
}

function exchangeReasons(origins) {
  const bytesFor = (reason) =>
    d3.sum(steps, ({ moves = [], iterations }) =>
      d3.sum(moves, (move) =>
        origins.has(move.origin) && move.reason === reason ? move.receivedBytes * iterations : 0,
      ),
    );
  return Object.entries(reasons).map(([reason, words]) => [words, bytesFor(reason)]);
}

/** How much of the machine these operations' products keep busy, weighted by their time. */
function productSpread(origins) {
  const weight = (step) =>
    step.iterations *
    d3.sum(step.shares, (share) =>
      origins.has(share.origin) && share.kind === "gemm" ? share.cycles : 0,
    );
  const mean = (value) =>
    d3.sum(steps, (step) => weight(step) * value(step)) / d3.sum(steps, weight);
  return (
    `That keeps ${commas(mean((step) => step.busyTiles))} of ${countOf(tileCount, "tile")} busy, ` +
    `on average for ${percent(mean((step) => step.balance))} of the step.`
  );
}

function familyCause(family, { origins, byKind }) {
  if (family.colour === "matrix") return productSpread(origins);
  if (family.colour === "exchange") return largestPart("that data", exchangeReasons(origins));
  if (family.colour === "stream")
    return `More chips or a narrower precision would keep more ${byKind.spill ? "values" : "weights"} on the tiles.`;
  const kernels = Object.entries(family.kinds).map(([kind, words]) => [
    `the ${kind} kernel (${words})`,
    byKind[kind] ?? 0,
  ]);
  return largestPart("this", kernels);
}

/** A cost is {colour, subject, cycles, cause}. */
function operationCost(group) {
  const { pattern, origins, byKind, cycles } = group;
  const family = largest(families, (one) => familyCycles(byKind, one));
  const parts = families.map((one) => [one.doing, familyCycles(byKind, one)]);
  const all = element("a", { href: hashTo("operations", "", { filter: pattern }) }, pattern);
  return {
    colour: family.colour,
    subject: origins.size > 1 ? [all, `, in ${origins.size} layers`] : operationLink(...origins),
    cycles,
    cause: largestPart("that", parts) + familyCause(family, group),
  };
}

function inputAndOutputCost() {
  const bytesOf = (kind) => d3.sum(steps, (step) => (step.kind === kind ? step.bytes : 0));
  return {
    colour: "neutral",
    subject: "Input and output",
    cycles: totals.ioCycles,
    cause:
      `The host sends ${bytesText(bytesOf("input"))}, and takes ${bytesText(bytesOf("output"))}. ` +
      "Nothing computes meanwhile.",
  };
}

function largestCosts() {
  const dearest = (costs) =>
    costs
      .filter((cost) => cost.cycles > 0)
      .sort((a, b) => b.cycles - a.cycles)
      .slice(0, 3);
  const top = dearest([...dearest(likeOperations()).map(operationCost), inputAndOutputCost()]);
  return card(
    "The largest costs",
    totals.cycles === 0
      ? "This program computes nothing on the tiles."
      : "As shares of a whole run, with its input and output.",
    element(
      "ol",
      { id: "largest-costs" },
      top.map(({ colour, subject, cycles, cause }) =>
        element(
          "li",
          {},
          swatch(colour),
          subject,
          ": ",
          element("strong", {}, percent(cycles, totals.cycles + totals.ioCycles)),
          ` of the time, ${countOf(cycles, "cycle")}. `,
          element("span.note", {}, cause),
        ),
      ),
    ),
  );
}
