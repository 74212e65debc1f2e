#include "tilec/Planner/Weights.h"

namespace tilec::planner {

bool isLarge(const Layout &layout) { return product(layout.shape()) * sizeOf(layout.type) > 65536; }

bool isCopiedPerChip(const Layout &layout, bool weightsPerChip) {
  return weightsPerChip || !isLarge(layout);
}

void shareWeights(const Problem &planned, const Plan &plan, Problem &problem) {
  std::map<std::string_view, size_t> byName;
  for (size_t i = 0; i < planned.nodes.size(); ++i)
    byName[planned.nodes[i].name] = i;
  for (Node &node : problem.nodes) {
    // A user's grid suits the largest size only.
    node.pin = node.finishPin = {};
    auto twin = byName.find(node.name);
    if (node.name.empty() || twin == byName.end() ||
        planned.nodes[twin->second].task.kind != node.task.kind)
      continue;
    const auto &[signature, choice, layouts, routes, rejected] = plan.nodes[twin->second].main;
    Rule rule = ruleFor(signature, choice);
    Pin whole = pinOf(rule, choice);
    if (node.kind == Node::Kind::Source && node.task == signature.task)
      node.pin = whole;
    if (node.kind != Node::Kind::Compute)
      continue;

    for (size_t i = 0; i < std::min(routes.size(), node.operands.size()); ++i) {
      if (routes[i].kind < Route::Kind::Spread || !isLarge(layouts.operands[i]) ||
          node.operands[i].view.shape() != signature.stored[i])
        continue;
      node.pin = {.chunks = whole.chunks,
                  .tileOrder = whole.tileOrder,
                  .swap = whole.swap,
                  .panel = whole.panel};
      for (int64_t axis : rule.operands[i].axes)
        if (axis >= 0)
          node.pin.blocks[rule.axes[axis].name] = choice.blocks[axis];
    }
  }
}

} // namespace tilec::planner
