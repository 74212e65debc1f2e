#include "Choices.h"

#include <algorithm>

namespace tilec {

std::optional<Choice> inheritChoice(const Signature &signature, const Layout &layout) {
  const Task &task = signature.task;
  size_t rank = task.results[0].shape.size();
  if (layout.axes.size() < rank)
    return std::nullopt;
  std::span<const AxisLayout> axes = std::span(layout.axes).last(rank);

  Choice choice;
  for (size_t axis = 0; axis < rank; ++axis)
    if (axes[axis].panel)
      choice = {.panelAxis = int64_t(axis), .panel = axes[axis].panel};
  if (task.kind == TaskKind::Quantize && rank == 2 && choice.panelAxis == 1 &&
      axes[1].block % 32 == 0)
    choice = {.swap = true, .panelAxis = 1, .panel = 32};
  if (!std::ranges::count(formsOf(signature), choice))
    return std::nullopt;
  Rule rule = ruleFor(signature, choice);
  if (rule.axes.size() != rank + signature.finishes || (rule.inner >= 0 && !signature.finishes))
    return std::nullopt;

  for (size_t axis = 0; axis < rule.axes.size(); ++axis) {
    bool whole = axis == rank || axes[axis].parts() == 1;
    choice.blocks.push_back(whole ? blockFor(rule, int64_t(axis), 1, 1) : axes[axis].block);
    choice.gridOrder.push_back(int64_t(axis));
    if (choice.blocks[axis] % rule.axes[axis].granule ||
        (!whole && rule.axes[axis].split == Rule::Split::Never))
      return std::nullopt;
  }
  std::ranges::stable_sort(choice.gridOrder, std::greater(),
                           [&](size_t axis) { return axis == rank ? 0 : axes[axis].pointStride; });
  choice.paired = layout.points != layout.shardCount();
  if (pointsOf(gridOf(rule, choice), choice) > layout.points)
    return std::nullopt;
  return choice;
}

} // namespace tilec
