#include "Choices.h"

#include <algorithm>
#include <utility>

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

static void orderByStrides(Choice &choice, const Shape &strides) {
  choice.gridOrder = firstIntegers(strides.size());
  std::ranges::stable_sort(choice.gridOrder, std::greater(),
                           [&](size_t axis) { return strides[axis]; });
}

std::optional<Choice> choiceReading(const Signature &signature, size_t operand,
                                    const Layout &layout) {
  for (Choice choice : formsOf(signature)) {
    Rule rule = ruleFor(signature, choice);
    Shape strides(rule.axes.size(), 0);
    for (int64_t axis = 0; axis < std::ssize(rule.axes); ++axis)
      choice.blocks.push_back(blockFor(rule, axis, 1, 1));
    bool isLegal = true;
    for (size_t own = 0; own < layout.axes.size(); ++own) {
      int64_t axis = rule.operands[operand].axes[own];
      if (axis < 0 || layout.axes[own].parts() == 1)
        continue;
      choice.blocks[axis] = layout.axes[own].block;
      strides[axis] = layout.axes[own].pointStride;
      isLegal &= rule.axes[axis].split != Rule::Split::Never &&
                 layout.axes[own].parts() <= rule.axes[axis].mostParts &&
                 choice.blocks[axis] % rule.axes[axis].granule == 0;
    }
    orderByStrides(choice, strides);
    choice.paired = layout.points != layout.shardCount();
    if (isLegal && pointsOf(gridOf(rule, choice), choice) <= layout.points &&
        layoutsFor(rule, choice).operands[operand].order == layout.order)
      return choice;
  }
  return std::nullopt;
}

std::optional<Choice> choiceFeeding(const Signature &source, const IndexMap &view,
                                    const Layout &layout) {
  const Shape &shape = source.task.results[0].shape;
  if (layout.order.empty() || layout.chunks() > 1 || !invert(view, shape))
    return std::nullopt;
  Choice choice{.blocks = Shape(shape.size(), 1)};
  Shape strides(shape.size(), 0), splitSteps(shape.size(), 0);
  // For each axis of the source: the least step that leaves a shard.
  Shape leaves = shape;
  for (size_t axis = 0; axis < view.digits.size(); ++axis) {
    const AxisLayout &cut = layout.axes[axis];
    int64_t block = cut.block, stride = cut.pointStride;
    for (size_t own = view.digits[axis].size(); own-- > 0;) {
      size_t digit = view.firstDigit(axis) + own;
      auto from =
          std::ranges::find_if(view.source, [&](const Linear &e) { return e.steps[digit]; }) -
          view.source.begin();
      int64_t extent = view.digits[axis][own], step = view.source[from].steps[digit];
      if (block < extent) {
        leaves[from] = std::min(leaves[from], block * step);
        if (step > std::exchange(splitSteps[from], std::max(splitSteps[from], step)))
          strides[from] = stride;
        stride *= ceilDiv(extent, block);
      }
      if (step == 1 && int64_t(axis) == layout.order.back() && cut.panel) {
        choice.panelAxis = from;
        choice.panel = cut.panel;
      }
      block = ceilDiv(block, extent);
    }
  }
  if (!std::ranges::count(formsOf(source),
                          Choice{.panelAxis = choice.panelAxis, .panel = choice.panel}))
    return std::nullopt;
  Rule rule = ruleFor(source, choice);
  for (size_t axis = 0; axis < shape.size(); ++axis)
    choice.blocks[axis] = roundUp(leaves[axis], rule.axes[axis].granule);
  orderByStrides(choice, strides);
  Shape grid = gridOf(rule, choice);
  choice.paired = layout.points != layout.shardCount();
  return pointsOf(grid, choice) <= layout.points ? std::optional(choice) : std::nullopt;
}

} // namespace tilec
