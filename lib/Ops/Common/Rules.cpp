#include "Parts.h"

#include "tilec/Target/Timing.h"

#include <numeric>

namespace tilec::ops {

using enum Rule::Split;

Shape prefixed(int64_t first, Shape rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

Rule::Access addElementwiseAxes(Rule &rule, const TensorType &type, const Choice &form) {
  int64_t rank = std::ssize(type.shape), innermost = form.panelAxis < 0 ? rank - 1 : form.panelAxis;
  for (int64_t axis = 0; axis < rank; ++axis)
    rule.axes.push_back({fmt::format("d{}", axis), type.shape[axis]});
  Rule::Access access{type.element, firstIntegers(rank), firstIntegers(rank), Shape(rank + 1, 0)};
  if (rank == 0)
    return access;
  rule.axes[innermost].split = rank > 1 ? Coarsely : ToFill;
  rule.axes[innermost].granule = form.panel ? form.panel : 8 / sizeOf(type.element);
  if (form.panelAxis >= 0) {
    access.panels[innermost] = form.panel;
    std::erase(access.order, innermost);
    access.order.insert(access.order.end() - 1, innermost);
    access.order.push_back(innermost);
  }
  return access;
}

Rule::Access retyped(Rule::Access access, ScalarType type) {
  access.type = type;
  return access;
}

Rule::Access withInner(Rule::Access access, int64_t inner, bool innermost) {
  access.axes = prefixed(inner, access.axes);
  access.order.insert(innermost ? access.order.end() : access.order.begin(), inner);
  return access;
}

Rule elementwiseRule(const Task &task, const Choice &form) {
  Rule rule;
  Rule::Access access = addElementwiseAxes(rule, task.results[0], form);
  for (const TensorType &type : task.operands)
    rule.operands.push_back(retyped(access, type.element));
  for (const TensorType &type : task.results)
    rule.results.push_back(retyped(access, type.element));
  return rule;
}

Rule rowRule(const Task &task, const Choice &) {
  const auto &[type, shape] = task.results[0];
  Rule rule{.axes = {{"rows", shape[0]}, {"width", shape[1], Never, 8 / sizeOf(type)}}};
  rule.results = rule.operands = {{type, {0, 1}, {0, 1}}};
  rule.operands.resize(task.operands.size(), {type, {1}, {1}});
  return rule;
}

Rule walkingRule(const Task &task, const Choice &form, Split inner) {
  const Shape &walked = task.operands[0].shape;
  Rule rule{.inner = std::ssize(walked) - 1};
  Rule::Access rest =
      addElementwiseAxes(rule, {task.results[0].element, {walked.begin() + 1, walked.end()}}, form);
  if (form.swap && !rule.axes.empty())
    rule.axes.back().granule = 1;
  bool splits = inner != Never;
  rule.axes.push_back(
      {"inner", walked[0], inner, splits && form.swap ? 8 / sizeOf(rest.type) : 1, splits});
  Rule::Access steps = withInner(rest, rule.inner, form.swap);
  auto accessOf = [&](const TensorType &type) {
    return retyped(type.shape.size() == walked.size() ? steps : rest, type.element);
  };
  std::ranges::transform(task.operands, std::back_inserter(rule.operands), accessOf);
  std::ranges::transform(task.results, std::back_inserter(rule.results), accessOf);
  return rule;
}

Rule indexingRule(const Task &task, const Choice &form) {
  Rule rule{.inner = 2, .allowsChunks = true};
  rule.results = {addElementwiseAxes(rule, task.results[0], form)};
  rule.axes[0].name = "rows";
  rule.axes[1].name = "cols";
  return rule;
}

std::vector<Choice> elementwiseForms(const Task &task) {
  std::vector<Choice> forms(1);
  int64_t rank = std::ssize(task.results[0].shape);
  auto addPanels = [&](int64_t panel) {
    for (int64_t axis = rank - 1; rank > 1 && axis >= rank - 2; --axis)
      forms.push_back({.panelAxis = axis, .panel = panel});
  };
  addPanels(16);
  // A product of f16 into f32 writes panels of 8.
  if (task.results[0].element == F32 || (!task.operands.empty() && task.operands[0].element == F32))
    addPanels(8);
  return forms;
}

Task sumOfParts(const Task &task, int64_t parts) {
  const TensorType &result = task.results[0];
  return {.kind = TaskKind::Reduce,
          .operands = {{result.element, prefixed(parts, result.shape)}},
          .results = {result}};
}

Task reductionOfParts(const Task &task, int64_t parts) {
  Task finisher = sumOfParts(task, parts);
  finisher.combine = task.combine;
  return finisher;
}

Task leavesNoParts(const Task &task, int64_t) {
  fail("'{}' has no partial results to combine", nameOf(task.kind));
}

KernelCost costOfCalls(const Task &task, const Rule &rule, const Choice &choice,
                       const Target &target) {
  if (task.operands.empty())
    return {};
  Layouts layouts = layoutsFor(rule, choice);
  LocalProgram program = localProgram(task, layouts.operands, layouts.results, target);
  return {program.cycles(target) / program.chunks,
          std::reduce(program.scratchBytes.begin(), program.scratchBytes.end())};
}

} // namespace tilec::ops
