#include "Site.h"
#include "tilec/Layout/LocalCopy.h"
#include "tilec/Support/Numbers.h"
#include "tilec/Target/Timing.h"
#include "tilec/Task/ScalarBuilder.h"

#include <algorithm>

namespace tilec {

Slot Slot::at(int64_t position) const {
  Slot slice = *this;
  slice.offset += position * storage.strides[0];
  slice.layout.axes.erase(slice.layout.axes.begin());
  slice.storage.strides.erase(slice.storage.strides.begin());
  slice.storage.panelStrides.erase(slice.storage.panelStrides.begin());
  std::erase(slice.layout.order, 0);
  for (int64_t &axis : slice.layout.order)
    --axis;
  return slice;
}

Slot Site::scratch(const Layout &layout) {
  program.scratchBytes.push_back(layout.bytes());
  return {int32_t(operands.size() + results.size() + program.scratchBytes.size() - 1), layout};
}

Call cheapest(std::vector<Call> calls, const Target &target) {
  return std::move(
      *std::ranges::min_element(calls, {}, [&](const Call &c) { return timing::call(target, c); }));
}

Call mapCall(const ScalarProgram &program, const std::vector<Slot> &inputs,
             const std::vector<Slot> &outputs, const Target &target) {
  ShardLoops loops(outputs[0]);
  for (const Slot &input : inputs)
    loops.read(input);
  for (const Slot &output : outputs)
    loops.write(output);
  return loops.map(program, target);
}

Call gemmCall(const Slot &left, const Slot &weights, const Slot &out) {
  size_t batched = left.rank() - 2;
  size_t columns = out.layout.axes[batched].panel ? batched : batched + 1;
  Call call{.kernel = Kernel::Gemm,
            .rows = left.block(batched),
            .width = out.block(columns),
            .inner = left.block(batched + 1),
            .reads = {left.operand({left.storage.panelStrides[batched + 1]}), weights.operand()},
            .writes = {out.operand({out.storage.panelStrides[columns]})}};
  if (batched && left.block(0) > 1) {
    call.times = {left.block(0)};
    call.reads[0].times = {left.storage.strides[0]};
    call.reads[1].times = {weights.storage.strides[0]};
    call.writes[0].times = {out.storage.strides[0]};
  }
  return call;
}

Call reducePartsCall(const Slot &parts, const Slot &out, Combine combine, bool asIntegers) {
  Call call{.kernel = Kernel::ReduceParts,
            .rows = parts.block(0),
            .bytes = out.layout.storage().chunkBytes,
            .combine = combine,
            .reads = {parts.operand({parts.storage.strides[0]})},
            .writes = {out.operand()}};
  if (asIntegers)
    call.reads[0].type = call.writes[0].type = ScalarType::I32;
  return call;
}

Call castCall(const Slot &from, const Slot &to) {
  return {.kernel = Kernel::Cast,
          .width = to.storage.chunkBytes / sizeOf(to.layout.type),
          .reads = {from.operand()},
          .writes = {to.operand()}};
}

Call copyCall(const Slot &from, const Slot &to, const Target &target) {
  if (from.storage.strides == to.storage.strides && from.layout.order == to.layout.order)
    return {.kernel = Kernel::Copy,
            .bytes = to.layout.storage().chunkBytes,
            .reads = {from.operand()},
            .writes = {to.operand()}};
  ScalarBuilder builder;
  return mapCall(builder.finish({builder.input(0, to.layout.type)}), {from}, {to}, target);
}

Call fillCall(const Slot &slot, double value) {
  ScalarType type = slot.layout.type;
  Call call = fillCall(slot.offset, slot.layout.storage().chunkBytes, type,
                       value == 0 ? 0 : encodeFloat(type, value));
  call.writes[0].buffer = slot.buffer;
  return call;
}

} // namespace tilec
