#include "Site.h"
#include "tilec/Task/ScalarBuilder.h"

#include <array>

namespace tilec {

namespace {

using Id = ScalarBuilder::Id;
constexpr ScalarType i32 = ScalarType::I32;

} // namespace

void lowerGather(Site &site) {
  const Slot &table = site.operands[0];
  const AxisLayout &rows = table.layout.axes[0];
  bool split = site.results[0].rank() == 3;
  Slot out = split ? site.results[0].at(0) : site.results[0];
  auto gatherInto = [&](const Slot &found, Counter firstRow) {
    site.add({.kernel = Kernel::Gather,
              .rows = out.block(0),
              .inner = rows.block,
              .bytes = roundUp(out.block(1) * sizeOf(out.layout.type), 4),
              .counters = {std::move(firstRow)},
              .reads = {table.operand({table.storage.strides[0]}), site.operands[1].operand()},
              .writes = {found.operand({found.storage.strides[0]})}},
             split ? Shape{rows.block, 0, 0} : Shape{});
  };
  if (rows.chunks == 1)
    return gatherInto(out, {});

  Slot pair = site.scratch(Layout::whole(out.layout.type, {2, out.block(0), out.block(1)}));
  site.program.before.push_back({fillCall(pair.at(0), 0)});
  gatherInto(pair.at(1), {0, {rows.period}});
  site.add(reducePartsCall(pair, out, Combine::Sum, /*asIntegers=*/true));
  site.add(copyCall(out, pair.at(0), site.target));
}

void lowerScatter(Site &site) {
  const Slot &indices = site.operands[1], &updates = site.operands[2], &out = site.results[0];
  ScalarType type = out.layout.type;
  site.program.before.push_back({copyCall(site.operands[0], out, site.target)});

  // Loop 0 runs once, and its counter is the first row that the tile owns.
  ScalarBuilder b;
  Id row = b.apply(Opcode::Sub, b.input(0, i32), b.index(0, i32));
  Id old = b.add({Opcode::Input, type, {row, -1, -1}, 2});
  Id updated = b.splice(site.task.program, std::array{b.input(1, type), old})[0];
  Id owned = b.compare(Less | AsUnsigned, row, b.integer(i32, out.block(0)));

  Operand rows = out.operand({0, sizeOf(type), 0});
  rows.positions = out.block(0);
  rows.positionStride = out.storage.strides[0];
  site.add({.kernel = Kernel::Loop,
            .extents = {1, out.block(1), indices.block(0)},
            .serialLoops = 1,
            .program = b.finish({b.select(owned, updated, old)}, row),
            .counters = {Counter{}},
            .reads = {indices.operand({0, 0, 4}),
                      updates.operand({0, sizeOf(type), updates.storage.strides[0]}), rows},
            .writes = {rows}},
           {out.block(0), 0});
}

} // namespace tilec
