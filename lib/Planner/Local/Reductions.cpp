#include "Site.h"
#include "tilec/Task/ScalarBuilder.h"

namespace tilec {

namespace {

using Id = ScalarBuilder::Id;
constexpr ScalarType i32 = ScalarType::I32;

/// With `asIntegers`, the parts are added as integers, so that zero bits change nothing.
Call reducePartsCall(const Slot &parts, const Slot &out, Combine combine, bool asIntegers) {
  Call call{.kernel = Kernel::ReduceParts,
            .rows = parts.block(0),
            .bytes = out.layout.storage().chunkBytes,
            .combine = combine,
            .reads = {parts.operand({parts.storage.strides[0]})},
            .writes = {out.operand()}};
  if (asIntegers)
    call.reads[0].type = call.writes[0].type = i32;
  return call;
}

Call reduceRowsCall(const Slot &x, const Slot &out, Combine combine) {
  Call call{.kernel = Kernel::ReduceRows,
            .width = x.block(0),
            .combine = combine,
            .reads = {x.operand({0})},
            .writes = {out.operand({sizeOf(out.layout.type)})}};
  for (size_t axis = out.rank(); axis-- > 0;) {
    int64_t from = x.storage.strides[axis + 1], to = out.storage.strides[axis];
    if (axis + 1 == out.rank()) {
      call.rows = out.block(axis);
      call.reads[0].strides = {from};
    } else if (call.times.empty() && to == call.rows * sizeOf(out.layout.type)) {
      call.rows *= out.block(axis);
    } else if (out.block(axis) > 1) {
      call.times.push_back(out.block(axis));
      call.reads[0].times.push_back(from);
      call.writes[0].times.push_back(to);
    }
  }
  return call;
}

/// Steps [first, first + count) of a fold or a scan. `from` and `to` hold the running values, and
/// move by `advance` of their own stride along the walked axis.
Call serialCall(const Site &site, const ScalarProgram &program, int64_t first, int64_t count,
                const std::vector<Slot> &from, const std::vector<Slot> &to, bool advance) {
  size_t walked = site.operands.size() - to.size();
  ShardLoops loops(to[0]);
  for (size_t i = 0; i < walked; ++i)
    loops.read(site.operands[i].at(first));
  for (const Slot &slot : from)
    loops.read(slot);
  for (const Slot &slot : to)
    loops.write(slot);

  Call call = loops.loop(program);
  call.extents.push_back(count);
  call.serialLoops = 1;
  for (size_t i = 0; i < walked; ++i)
    call.reads[i].strides.push_back(site.operands[i].storage.strides[0]);
  for (size_t i = 0; i < to.size(); ++i) {
    int64_t stride = advance ? site.results[i].storage.strides[0] : 0;
    call.reads[walked + i].strides.push_back(stride);
    call.writes[i].strides.push_back(stride);
  }
  return call;
}

std::vector<Slot> initialValues(const Site &site) {
  return {site.operands.end() - std::ssize(site.results), site.operands.end()};
}

/// The fold's program, changed to keep its running values once the loop passes `extent`.
ScalarProgram stoppingAt(const Site &site, size_t loop, int64_t extent) {
  ScalarBuilder b;
  std::vector<Id> inputs;
  for (const Slot &slot : site.operands)
    inputs.push_back(b.input(inputs.size(), slot.layout.type));
  std::vector<Id> results = b.splice(site.task.program, inputs);
  Id inside = b.compare(Less, b.index(loop, i32), b.integer(i32, extent));
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = b.select(inside, results[i], inputs[inputs.size() - results.size() + i]);
  return b.finish(results);
}

} // namespace

void lowerReduce(Site &site) {
  const Slot &x = site.operands[0];
  Slot out = site.results[0].rank() == x.rank() ? site.results[0].at(0) : site.results[0];
  if (x.layout.order.back() == 0)
    site.add(reduceRowsCall(x, out, site.task.combine));
  else
    site.add(reducePartsCall(x, out, site.task.combine, site.task.disjoint));
}

void lowerFold(Site &site) {
  std::vector<Slot> initial = initialValues(site);
  for (size_t i = 0; i < initial.size(); ++i)
    site.program.before.push_back({copyCall(initial[i], site.results[i], site.target)});

  const AxisLayout &steps = site.operands[0].layout.axes[0];
  Call call =
      serialCall(site, site.task.program, 0, steps.block, site.results, site.results, false);
  if (steps.block * steps.chunks > steps.extent) {
    call.program = stoppingAt(site, call.extents.size() - 1, steps.extent);
    call.counters.resize(call.extents.size());
    call.counters.back().advance = {steps.period};
  }
  site.add(std::move(call));
}

void lowerScan(Site &site) {
  auto resultsAt = [&](int64_t step) {
    std::vector<Slot> rows;
    for (const Slot &result : site.results)
      rows.push_back(result.at(step));
    return rows;
  };
  const ScalarProgram &program = site.task.program;
  site.add(serialCall(site, program, 0, 1, initialValues(site), resultsAt(0), false));
  if (int64_t rest = site.operands[0].block(0) - 1)
    site.add(serialCall(site, program, 1, rest, resultsAt(0), resultsAt(1), true));
}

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
