// A sweep's points, as tools/tilec-sweep/Tables.cpp writes them, and the words for their figures.

const sweep = JSON.parse(document.getElementById("data").textContent);
const { keys, rows } = sweep;
const fitting = rows.filter((row) => row.fits);
rows.forEach((row, index) => (row.index = index));

/** If the size varies, runs do unequal work, and only items a second can be compared. */
const unit = keys.includes("dynamic") ? "items" : "runs";

const throughput = {
  title: `Throughput, in ${unit} a second`,
  of: (row) => row[`${unit}_per_second`],
  text: (value) => (value < 100 ? d3.format(".3~r")(value) : commas(value)),
};
const latency = {
  title: "Latency",
  of: (row) => row.latency_seconds,
  text: (value) => withUnit(value, "s"),
};

/** Each with what would relieve it. */
const resources = [
  { label: "matrix units", colour: "matrix", remedy: "matrix_unit_scale, precision or tiles" },
  { label: "other kernels", colour: "arithmetic", remedy: "tiles, chips or clock_hz" },
  { label: "exchange", colour: "exchange", remedy: "exchange_scale or precision" },
  { label: "links", colour: "copy", remedy: "link_bytes_per_cycle or link_latency_cycles" },
  { label: "streaming", colour: "stream", remedy: "tile_memory_bytes, chips or the host's keys" },
  {
    label: "input and output",
    colour: "neutral",
    remedy: "host_bytes_per_second or host_latency_cycles",
  },
];

function resourceOf(row) {
  return resources.find(({ label }) => label === row.limit);
}

function valueText(value) {
  if (typeof value !== "number") return value;
  return value >= 1e7 ? withUnit(value, "").trim() : d3.format(",")(value);
}

function pointText(row, named = keys) {
  return named.map((key) => `${key}=${row[key]}`).join(", ");
}

function limitText(row) {
  if (!row.fits) return row.limit ? `does not fit: ${row.limit}` : "failed";
  return `${row.limit}, ${percent(row.cycles_by_resource[row.limit], row.cycles + row.io_cycles)}`;
}

function pointFacts(row) {
  return [
    pointText(row),
    `${throughput.text(throughput.of(row))} ${unit} a second`,
    `${latency.text(latency.of(row))} a run`,
    `Limited by ${limitText(row)}`,
  ];
}
