// Numbers as people read them, and which is largest.

const commas = d3.format(",d");

function percent(part, whole = 1) {
  const ratio = whole > 0 ? part / whole : 0;
  return ratio > 0 && ratio < 0.001 ? "<0.1%" : d3.format(".1%")(ratio);
}

function withUnit(value, unit) {
  return (
    d3
      .format(".3~s")(value)
      .replace(/([^\d.]?)$/, " $1") + unit
  );
}

function bytesText(bytes) {
  return Math.abs(bytes) < 1000 ? countOf(bytes, "byte") : withUnit(bytes, "B");
}

function addressText(address) {
  return `0x${Math.round(address).toString(16)}`;
}

function countOf(count, noun) {
  return `${commas(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** "model.mlir:812" from "/path/model.mlir:812:11". */
function shortLocation(location) {
  return location.slice(location.lastIndexOf("/") + 1).replace(/(:\d+):\d+$/, "$1");
}

function largest(items, size) {
  return items.reduce((best, item) => (size(item) > size(best) ? item : best), items[0]);
}
