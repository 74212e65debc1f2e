#include "tilec/Ops/Definition.h"

#include <algorithm>

namespace tilec {

namespace {

class Grid {
public:
  Grid(const Rule &rule, const Choice &choice)
      : rule(rule), choice(choice), parts(gridOf(rule, choice)), sizes(parts),
        strides(parts.size(), 0) {
    for (size_t i = choice.gridOrder.size(); i-- > 0;) {
      int64_t axis = choice.gridOrder[i];
      if (parts[axis] == 1)
        continue;
      if (choice.paired && points == 1)
        sizes[axis] = roundUp(parts[axis], 2);
      strides[axis] = points;
      points *= sizes[axis];
    }
  }

  int64_t partials() const {
    return rule.inner >= 0 && (rule.alwaysPartial || parts[rule.inner] > 1) ? parts[rule.inner] : 0;
  }

  Layout operand(const Rule::Access &access) const {
    Layout layout = place(access);
    for (size_t own = 0; own < access.axes.size(); ++own) {
      int64_t axis = access.axes[own];
      bool chunked = axis >= 0 && axis == rule.inner && choice.chunks > 1;
      if (chunked || (axis >= 0 && rule.axes[axis].clears))
        layout.axes[own].period = parts[axis] * choice.blocks[axis];
      layout.axes[own].chunks = chunked ? choice.chunks : 1;
      layout.serial |= chunked;
    }
    for (size_t axis = 0; axis < parts.size(); ++axis)
      if (parts[axis] > 1 && !std::ranges::count(access.axes, axis))
        layout.replicas.push_back({sizes[axis], strides[axis]});
    return layout;
  }

  Layout result(const Rule::Access &access) const {
    Layout layout = place(access);
    if (!partials())
      return layout;
    layout.axes.insert(layout.axes.begin(), {partials(), 1, strides[rule.inner]});
    for (int64_t &axis : layout.order)
      ++axis;
    return layout;
  }

private:
  Layout place(const Rule::Access &access) const {
    Layout layout{.type = access.type, .points = points};
    for (int64_t axis : access.axes) {
      AxisLayout &cut = layout.axes.emplace_back();
      if (axis < 0)
        continue;
      cut = {rule.axes[axis].extent, choice.blocks[axis], strides[axis]};
      if (std::ranges::count(access.order, axis) == 2)
        cut.panel = access.panels[axis];
    }
    for (int64_t axis : access.order)
      layout.order.push_back(std::ranges::find(access.axes, axis) - access.axes.begin());
    return layout;
  }

  const Rule &rule;
  const Choice &choice;
  /// `sizes` includes the idle tile that completes a pair.
  Shape parts, sizes, strides;
  int64_t points = 1;
};

} // namespace

Shape gridOf(const Rule &rule, const Choice &choice) {
  Shape parts(rule.axes.size());
  for (int64_t axis = 0; axis < std::ssize(parts); ++axis)
    parts[axis] = ceilDiv(rule.axes[axis].extent,
                          choice.blocks[axis] * (axis == rule.inner ? choice.chunks : 1));
  return parts;
}

double shareOfChunks(const Rule &rule, const Choice &choice) {
  if (!rule.growth)
    return 1;
  // A count advances by whole chunks.
  int64_t period = gridOf(rule, choice)[rule.inner] * choice.blocks[rule.inner];
  double skipped = double(rule.growth / period) * double(rule.unneeded) / double(rule.growth);
  return 1 - skipped / double(choice.chunks);
}

int64_t pointsOf(const Shape &grid, const Choice &choice) {
  int64_t points = 1;
  for (size_t i = choice.gridOrder.size(); i-- > 0;) {
    int64_t parts = grid[choice.gridOrder[i]];
    points =
        checkedMul(points, choice.paired && points == 1 && parts > 1 ? roundUp(parts, 2) : parts);
  }
  return points;
}

Layouts layoutsFor(const Rule &rule, const Choice &choice) {
  Grid grid(rule, choice);
  Layouts layouts{.partials = grid.partials()};
  for (const Rule::Access &access : rule.operands)
    layouts.operands.push_back(grid.operand(access));
  for (const Rule::Access &access : rule.results)
    layouts.results.push_back(grid.result(access));
  return layouts;
}

Layouts checkedLayoutsFor(const Signature &signature, const Choice &choice) {
  const Task &task = signature.task;
  verify(task);
  auto sameRank = [](const Shape &stored, const TensorType &type) {
    return stored.size() == type.shape.size();
  };
  if (!std::ranges::equal(signature.stored, task.operands, sameRank))
    fail("it needs a stored shape for each operand");
  if (signature.finishes && task.kind != TaskKind::Reduce && task.kind != TaskKind::Merge &&
      task.kind != TaskKind::SumMap)
    fail("only a reduction or a merge can finish another operation");
  Choice form{.swap = choice.swap, .panelAxis = choice.panelAxis, .panel = choice.panel};
  if (!std::ranges::count(formsOf(signature), form))
    fail("its kernels have no such element order");

  Rule rule = ruleFor(signature, choice);
  if (choice.blocks.size() != rule.axes.size() ||
      !std::ranges::is_permutation(choice.gridOrder, firstIntegers(rule.axes.size())))
    fail("its choice does not have {} axes", rule.axes.size());
  if (choice.chunks < 1 || (choice.chunks > 1 && !rule.allowsChunks))
    fail("it cannot run in {} chunks", choice.chunks);
  for (int64_t axis = 0; axis < std::ssize(rule.axes); ++axis) {
    const Rule::Axis &cut = rule.axes[axis];
    int64_t block = choice.blocks[axis],
            covered = checkedMul(block, axis == rule.inner ? choice.chunks : 1);
    if (block < 1 || block % cut.granule ||
        (cut.split == Rule::Split::Never && covered < cut.extent))
      fail("its axis '{}' cannot have blocks of {}", cut.name, block);
  }
  return layoutsFor(rule, choice);
}

} // namespace tilec
