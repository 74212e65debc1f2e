#include "Site.h"

namespace tilec {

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

void lowerContract(Site &site) {
  const Slot &a = site.operands[0], &b = site.operands[1];
  Slot out = site.results[0].rank() > a.rank() ? site.results[0].at(0) : site.results[0];
  bool swapped = a.layout.axes[a.rank() - 2].panel != 0;
  Call call = swapped ? gemmCall(b, a, out) : gemmCall(a, b, out);
  if (site.operands.size() > 2)
    call.reads.push_back(site.operands[2].operand());
  call.accumulate = site.program.chunks > 1;
  if (call.accumulate)
    site.program.before.push_back({fillCall(out, 0)});
  site.add(std::move(call));
}

} // namespace tilec
