// Maps over whole shards, in the quickest calls.

#include "Parts.h"

#include "tilec/Layout/LocalCopy.h"

namespace tilec {
namespace {

constexpr int64_t workers = 6;
/// With fewer rows than this, copying a row costs more than it saves.
constexpr int64_t fewestRowsToJoin = 42;
/// Past this many parts `reduce_parts` is quicker than a map.
constexpr int64_t mostPartsForMap = 8;

bool isRepeatedRow(const Operand &operand) { return !operand.strides[0] && operand.strides[1]; }

bool canJoinRows(const Call &map) {
  auto joins = [&](const Operand &operand) {
    int64_t rowBytes = map.width * operand.strides[1];
    return rowBytes % 8 == 0 && (isRepeatedRow(operand) || operand.strides[0] == rowBytes);
  };
  return map.rows >= fewestRowsToJoin && map.times.size() <= 1 &&
         std::ranges::any_of(map.reads, isRepeatedRow) && std::ranges::all_of(map.reads, joins) &&
         std::ranges::all_of(map.writes, joins);
}

/// A panel's rows are short, and each has a fixed price. With a bias repeated a few times, each
/// worker can take many of them as one.
void addWithJoinedRows(Site &site, Call map, int64_t rows) {
  int64_t joined = map.rows / rows, panels = product(map.times);
  Call rest = map;
  for (Operand &row : map.reads) {
    if (!isRepeatedRow(row))
      continue;
    int64_t rowBytes = map.width * row.strides[1], bytes = joined * rowBytes;
    Nest nest{0, row.address, 0, rowBytes, {{joined, 0, 0, rowBytes}}};
    if (panels > 1)
      nest.loops.push_back({panels, 0, row.times[0], bytes});
    Call copy = copyCall(nest);
    copy.reads[0].buffer = row.buffer;
    row = site.scratch(Layout::whole(row.type, {panels * joined * map.width}))
              .operand(row.strides, Shape(map.times.size(), bytes));
    copy.writes[0].buffer = row.buffer;
    site.add(std::move(copy));
  }
  map.rows = rows;
  map.width *= joined;
  rest.rows -= rows * joined;
  for (auto side : {&Call::reads, &Call::writes}) {
    for (Operand &operand : map.*side)
      operand.strides[0] *= joined;
    for (Operand &operand : rest.*side)
      operand.address += rows * joined * operand.strides[0];
  }
  site.add(std::move(map));
  if (rest.rows)
    site.add(std::move(rest));
}

} // namespace

void addMap(Site &site, const ScalarProgram &program, const std::vector<Slot> &inputs,
            const std::vector<Slot> &outputs) {
  Call map = mapCall(program, inputs, outputs, site.target);
  if (map.kernel != Kernel::Map || !canJoinRows(map))
    return site.add(std::move(map));
  LocalProgram before = site.program;
  site.add(map);
  // More rows need a shorter copy, which pays unless it leaves a rest.
  for (int64_t rows : {workers, 2 * workers, 3 * workers})
    if (rows == workers || map.rows % rows == 0)
      site.tryInstead(before, [&] { addWithJoinedRows(site, map, rows); });
}

void addSumOfParts(Site &site, const Slot &parts, const Slot &out) {
  LocalProgram before = site.program;
  site.add(reducePartsCall(parts, out, Combine::Sum, /*asIntegers=*/false));
  if (parts.block(0) > mostPartsForMap || !isFloat(out.layout.type))
    return;
  ScalarBuilder b;
  std::vector<Slot> terms;
  ScalarBuilder::Id total = -1;
  for (int64_t part = 0; part < parts.block(0); ++part) {
    ScalarBuilder::Id term = b.input(part, out.layout.type);
    total = part ? b.apply(Opcode::Add, total, term) : term;
    terms.push_back(parts.at(part));
  }
  site.tryInstead(before, [&] { addMap(site, b.finish({total}), terms, {out}); });
}

} // namespace tilec
