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

bool dependsOnPosition(const Task &task, size_t axis) {
  Signature signature{task};
  for (const TensorType &type : task.operands)
    signature.stored.push_back(type.shape);
  Choice choice = formsOf(signature)[0];
  Rule rule = ruleFor(signature, choice);
  choice.gridOrder = firstIntegers(rule.axes.size());
  for (const Rule::Axis &cut : rule.axes)
    choice.blocks.push_back(roundUp(cut.split == Rule::Split::Never ? cut.extent : 1, cut.granule));
  // A tile learns where it stands only from its calls' counters.
  Layouts layouts = layoutsFor(rule, choice);
  size_t own = axis + (layouts.partials > 0);
  return std::ranges::any_of(localProgram(task, layouts.operands, layouts.results, {}).body,
                             [&](const LocalCall &local) {
                               return own < local.counterSteps.size() && local.counterSteps[own];
                             });
}

} // namespace tilec
