#include "Site.h"

#include "tilec/Target/Timing.h"

#include <algorithm>

namespace tilec {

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

  definitionOf(task).lower(site);
  return std::move(site.program);
}

} // namespace tilec
