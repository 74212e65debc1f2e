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
