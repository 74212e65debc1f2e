#include "Site.h"
#include "tilec/Layout/LocalCopy.h"
#include "tilec/Target/Timing.h"
#include "tilec/Task/ScalarBuilder.h"

namespace tilec {

namespace {

bool isPlainCast(const Call &map) {
  const std::vector<Instruction> &code = map.program.instructions;
  auto between = [&](ScalarType a, ScalarType b) { return code[0].type == a && code[1].type == b; };
  return map.kernel == Kernel::Map && map.rows == 1 && map.times.empty() && code.size() == 2 &&
         map.reads.size() == 1 && map.writes.size() == 1 && map.reads[0].strides[1] &&
         code[1].opcode == Opcode::Convert &&
         (between(ScalarType::F16, ScalarType::F32) || between(ScalarType::F32, ScalarType::F16));
}

Call castCall(const Slot &from, const Slot &to) {
  return {.kernel = Kernel::Cast,
          .width = to.storage.chunkBytes / sizeOf(to.layout.type),
          .reads = {from.operand()},
          .writes = {to.operand()}};
}

Call flatGelu(const Slot &from, const Slot &to) {
  return {.kernel = Kernel::Gelu,
          .width = to.storage.chunkBytes / 2,
          .reads = {from.operand({0})},
          .writes = {to.operand({0})}};
}

/// The calls in which the kernel's own bias row does the addition.
std::vector<Call> biasedGelus(const Slot &x, const Slot &bias, const Slot &y) {
  ShardLoops loops(y);
  loops.read(x);
  loops.read(bias);
  loops.write(y);
  std::vector<Call> calls = loops.rowCalls(Kernel::Gelu);
  std::erase_if(calls, [](const Call &call) {
    return call.reads[1].strides[0] != 0 || call.reads[1].strides[1] == 0;
  });
  for (Call &call : calls) {
    call.reads[0].strides.pop_back();
    call.reads[1].strides.clear();
    call.writes[0].strides.pop_back();
  }
  return calls;
}

/// A panel's rows are short, and each row has a fixed price. Repeating the bias a few times makes
/// a row that is several of them long.
std::vector<Call> withLongerRows(const Call &gelu, int64_t joined, int32_t scratch) {
  int64_t rowBytes = 2 * gelu.width, panels = gelu.times.empty() ? 1 : gelu.times[0];
  const Operand &bias = gelu.reads[1];
  Nest nest{0, bias.address, 0, rowBytes, {{joined, 0, 0, rowBytes}}};
  if (panels > 1)
    nest.loops.push_back({panels, 0, bias.times[0], joined * rowBytes});
  std::vector<Call> calls = {copyCall(nest)};
  calls[0].reads[0].buffer = bias.buffer;
  calls[0].writes[0].buffer = scratch;

  auto addRows = [&](int64_t first, int64_t rows, int64_t length) {
    Call &call = calls.emplace_back(gelu);
    call.rows = rows;
    call.width = length * gelu.width;
    call.reads[1] = {scratch, 0, bias.type, {}, Shape(gelu.times.size(), joined * rowBytes)};
    for (Operand *operand : {&call.reads[0], &call.writes[0]}) {
      operand->address += first * rowBytes;
      operand->strides = {length * rowBytes};
    }
  };
  addRows(0, gelu.rows / joined, joined);
  if (int64_t rest = gelu.rows % joined)
    addRows(gelu.rows - rest, 1, rest);
  return calls;
}

} // namespace

void lowerMap(Site &site) {
  Call map = mapCall(site.task.program, site.operands, site.results, site.target);
  if (!isPlainCast(map))
    return site.add(std::move(map));
  Call cast = castCall(site.operands[0], site.results[0]);
  cast.width = map.width;
  site.add(cheapest({map, cast}, site.target));
}

void lowerGelu(Site &site) {
  const Slot &x = site.operands[0], &y = site.results[0];
  if (site.operands.size() == 1)
    return site.add(flatGelu(x, y));

  ScalarBuilder b;
  ScalarProgram sum =
      b.finish({b.apply(Opcode::Add, b.input(0, ScalarType::F16), b.input(1, ScalarType::F16))});
  std::vector<Call> best = {mapCall(sum, site.operands, {y}, site.target), flatGelu(y, y)};
  auto consider = [&](std::vector<Call> calls, Shape scratchBytes) {
    auto cyclesOf = [&](const std::vector<Call> &list) {
      int64_t total = 0;
      for (const Call &call : list)
        total += timing::call(site.target, call);
      return total;
    };
    if (cyclesOf(calls) >= cyclesOf(best))
      return;
    best = std::move(calls);
    site.program.scratchBytes = std::move(scratchBytes);
  };
  for (const Call &call : biasedGelus(x, site.operands[1], y)) {
    consider({call}, {});
    if (call.times.size() > 1 || call.rows < 8 || call.reads[0].strides[0] != 2 * call.width)
      continue;
    for (int64_t rows : {1, 2, 3, 4}) {
      int64_t joined = ceilDiv(call.rows, rows);
      consider(withLongerRows(call, joined, y.buffer + 1),
               {product(call.times) * joined * 2 * call.width});
    }
  }
  for (Call &call : best)
    site.add(std::move(call));
}

void lowerQuantize(Site &site) {
  const Slot &x = site.operands[0], &y = site.results[0];
  Call call = castCall(x, y);
  if (y.rank() == 2 && x.layout.axes[1].panel != y.layout.axes[1].panel)
    call = {.kernel = Kernel::CastPanel,
            .rows = y.block(0),
            .width = y.block(1),
            .reads = {x.operand({32, x.storage.panelStrides[1]})},
            .writes = {y.operand({y.storage.panelStrides[1]})}};
  call.reads.push_back(site.operands[1].operand());
  site.add(std::move(call));
}

void lowerNorm(Site &site) {
  const Slot &x = site.operands[0], &y = site.results[0];
  Call call{.kernel = Kernel::Norm,
            .rows = x.block(0),
            .width = x.layout.axes[1].extent,
            .form = site.task.form,
            .factor = site.task.factor,
            .reads = {x.operand({x.storage.strides[0]})},
            .writes = {y.operand({y.storage.strides[0]})}};
  for (size_t i = 1; i < site.operands.size(); ++i)
    call.reads.push_back(site.operands[i].operand());
  site.add(std::move(call));
}

} // namespace tilec
