#include "tilec/Planner/Rule.h"

namespace tilec {

namespace {

void addPanelForms(std::vector<Choice> &forms, const Shape &shape, int64_t panel) {
  int64_t rank = std::ssize(shape);
  for (int64_t axis = rank - 1; rank > 1 && axis >= rank - 2; --axis)
    forms.push_back({.panelAxis = axis, .panel = panel});
}

} // namespace

std::vector<Choice> formsOf(const Signature &signature) {
  const Task &task = signature.task;
  const auto &[type, shape] = task.results[0];
  std::vector<Choice> forms(1);
  switch (task.kind) {
  case TaskKind::Reduce: {
    // `reduce_parts` knows two combinations, and `reduce_rows` sums floats only in f32.
    bool byParts = task.combine <= Combine::Max && !shape.empty();
    bool byRows = !task.disjoint && !(task.combine == Combine::Sum && type == ScalarType::F16);
    if (!byParts && byRows)
      return {{.swap = true}};
    addPanelForms(forms, shape, 16);
    if (byRows)
      forms.push_back({.swap = true});
    break;
  }
  case TaskKind::Quantize:
    addPanelForms(forms, shape, 16);
    if (shape.size() == 2)
      forms.insert(forms.end(),
                   {{.panelAxis = 1, .panel = 32}, {.swap = true, .panelAxis = 1, .panel = 32}});
    break;
  case TaskKind::Map:
  case TaskKind::Gelu:
  case TaskKind::Merge:
    addPanelForms(forms, shape, 16);
    break;
  case TaskKind::Contract:
  case TaskKind::Fold:
  case TaskKind::Scan:
    forms.push_back({.swap = true});
    break;
  default:
    break;
  }
  // A product of f16 into f32 writes panels of 8.
  if (type == ScalarType::F32 ||
      (!task.operands.empty() && task.operands[0].element == ScalarType::F32))
    if (forms.size() > 1 && forms[1].panel)
      addPanelForms(forms, shape, 8);
  return forms;
}

} // namespace tilec
