#include "Site.h"

#include "tilec/Target/Timing.h"

#include <algorithm>

namespace tilec {

static void lower(Site &site) {
  switch (site.task.kind) {
  case TaskKind::Map:
    return lowerMap(site);
  case TaskKind::Contract:
    return lowerContract(site);
  case TaskKind::Reduce:
    return lowerReduce(site);
  case TaskKind::Fold:
    return lowerFold(site);
  case TaskKind::Scan:
    return lowerScan(site);
  case TaskKind::Gather:
    return lowerGather(site);
  case TaskKind::Scatter:
    return lowerScatter(site);
  case TaskKind::Norm:
    return lowerNorm(site);
  case TaskKind::Softmax:
    return lowerSoftmax(site);
  case TaskKind::Attention:
    return lowerAttention(site);
  case TaskKind::Gelu:
    return lowerGelu(site);
  case TaskKind::Quantize:
    return lowerQuantize(site);
  case TaskKind::Merge:
    return lowerMerge(site);
  }
}

int64_t LocalProgram::cycles(const Target &target) const {
  auto sum = [&](const std::vector<LocalCall> &calls) {
    int64_t total = 0;
    for (const LocalCall &local : calls)
      total += timing::call(target, local.call);
    return total;
  };
  return sum(before) + chunks * sum(body);
}

LocalProgram localProgram(const Task &task, std::span<const Layout> operands,
                          std::span<const Layout> results, const Target &target) {
  Site site{task, target};
  int32_t buffer = 0;
  for (const Layout &layout : operands) {
    site.operands.push_back({buffer++, layout});
    site.program.chunks = std::max(site.program.chunks, layout.chunks());
  }
  for (const Layout &layout : results)
    site.results.push_back({buffer++, layout});

  lower(site);
  return std::move(site.program);
}

bool worksInPlace(const Task &task, size_t operand) {
  using enum TaskKind;
  return task.kind == Map ||
         (operand == 0 && (task.kind == Gelu || task.kind == Norm || task.kind == Softmax));
}

} // namespace tilec
