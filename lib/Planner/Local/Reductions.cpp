#include "Site.h"
#include "tilec/Task/ScalarBuilder.h"

namespace tilec {

namespace {

using Id = ScalarBuilder::Id;
constexpr ScalarType i32 = ScalarType::I32;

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

} // namespace tilec
