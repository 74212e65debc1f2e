#include "tilec/Planner/Pin.h"

#include "Choices.h"

namespace tilec {

Pin pinOf(const Rule &rule, const Choice &choice) {
  Pin pin{.chunks = choice.chunks, .paired = choice.paired, .swap = choice.swap};
  Shape grid = gridOf(rule, choice);
  for (int64_t axis = 0; axis < std::ssize(grid); ++axis) {
    const std::string &name = rule.axes[axis].name;
    if (rule.axes[axis].split == Rule::Split::Never)
      continue;
    pin.grid[name] = grid[axis];
    // A block that follows from the grid is left out, so that a user need edit only the grid.
    if (choice.blocks[axis] != blockFor(rule, axis, grid[axis], choice.chunks))
      pin.blocks[name] = choice.blocks[axis];
  }
  for (int64_t axis : choice.gridOrder)
    if (rule.axes[axis].split != Rule::Split::Never)
      pin.tileOrder.push_back(rule.axes[axis].name);
  pin.panel = {choice.panelAxis < 0 ? "" : rule.axes[choice.panelAxis].name, choice.panel};
  return pin;
}

std::string describe(const Rule &rule, const Choice &choice) {
  Shape grid = gridOf(rule, choice);
  std::string text;
  for (int64_t axis : choice.gridOrder)
    if (grid[axis] > 1)
      text += fmt::format("{}{} {}", text.empty() ? "" : " × ", rule.axes[axis].name, grid[axis]);
  if (text.empty())
    text = "one tile";
  if (choice.chunks > 1)
    text += fmt::format(", {} chunks", choice.chunks);
  if (choice.panel)
    text += fmt::format(", panels of {}", choice.panel);
  return choice.swap && rule.isProduct ? text + ", factors swapped" : text;
}

} // namespace tilec
