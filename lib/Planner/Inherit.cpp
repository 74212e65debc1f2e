#include "Choices.h"

#include <algorithm>

namespace tilec {

/// The form that reads its first operand in the element order of these axes.
static std::optional<Choice> formReading(const Signature &signature,
                                         std::span<const AxisLayout> axes) {
  auto paneled = std::ranges::find_if(axes, &AxisLayout::panel);
  std::vector<Choice> forms = formsOf(signature);
  if (paneled == axes.end())
    return std::ranges::count(forms, Choice{}) ? std::optional(Choice{}) : std::nullopt;
  int64_t axis = paneled - axes.begin();
  // Later forms do more on the way, such as writing another order than they read.
  std::ranges::reverse(forms);
  for (const Choice &form : forms) {
    if (form.panelAxis != axis || paneled->block % form.panel)
      continue;
    Rule rule = ruleFor(signature, form);
    if ((rule.operands.empty() ? rule.results : rule.operands)[0].panels[axis] == paneled->panel)
      return form;
  }
  return std::nullopt;
}

std::optional<Choice> inheritChoice(const Signature &signature, const Layout &layout) {
  size_t rank = signature.task.results[0].shape.size();
  if (layout.axes.size() < rank)
    return std::nullopt;
  std::span<const AxisLayout> axes = std::span(layout.axes).last(rank);
  std::optional<Choice> form = formReading(signature, axes);
  if (!form)
    return std::nullopt;

  Choice choice = *form;
  Rule rule = ruleFor(signature, choice);
  bool keepsInnerWhole = signature.finishes || aliasingOf(signature.task, 0) == Aliasing::Must;
  if (rule.axes.size() != rank + keepsInnerWhole || (rule.inner >= 0 && !keepsInnerWhole))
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
