#include "tilec/Planner/Weights.h"

#include <algorithm>

namespace tilec::planner {

bool isLarge(const Layout &layout) { return product(layout.shape()) * sizeOf(layout.type) > 65536; }

bool isCopiedPerChip(const Layout &layout, bool weightsPerChip) {
  return weightsPerChip || !isLarge(layout);
}

void shareWeights(std::span<const Planned> earlier, Problem &problem) {
  std::map<std::string_view, const Placement *> byName;
  for (const auto &[planned, plan] : earlier)
    for (size_t i = 0; i < planned.nodes.size(); ++i)
      byName.try_emplace(planned.nodes[i].name, &plan.nodes[i].main);

  for (Node &node : problem.nodes) {
    auto twin = byName.find(node.name);
    if (node.name.empty() || twin == byName.end())
      continue;
    node.pin = node.finishPin = {};
    const Signature &signature = twin->second->signature;
    const Choice &choice = twin->second->choice;
    const std::vector<Route> &routes = twin->second->routes;
    if (signature.task.kind != node.task.kind ||
        signature.task.results[0].shape.size() != node.task.results[0].shape.size())
      continue;
    Rule rule = ruleFor(signature, choice);
    Pin whole = pinOf(rule, choice);
    if (node.kind == Node::Kind::Source && node.task == signature.task)
      node.layout = twin->second->layouts.results[0];
    if (node.kind != Node::Kind::Compute)
      continue;

    for (size_t i = 0; i < std::min(routes.size(), node.operands.size()); ++i) {
      if (routes[i].kind < Route::Kind::Pinned || routes[i].kind == Route::Kind::Shared ||
          !isLarge(twin->second->layouts.operands[i]) ||
          node.operands[i].view.shape() != signature.stored[i])
        continue;
      if (routes[i].kind == Route::Kind::Pinned) {
        node.operands[i].home = twin->second->layouts.operands[i];
        continue;
      }
      node.pin = {.chunks = whole.chunks,
                  .tileOrder = whole.tileOrder,
                  .swap = whole.swap,
                  .panel = whole.panel};
      for (int64_t axis : rule.operands[i].axes)
        if (axis >= 0)
          node.pin.blocks[rule.axes[axis].name] = choice.blocks[axis];
      // Few rows cross the links more cheaply than the weights, which then stay on their chips.
      constexpr int64_t muchSmaller = 4;
      if (problem.target.chips > 1 &&
          muchSmaller * multiplyAddsOf(node.task) <= multiplyAddsOf(signature.task))
        std::ranges::stable_partition(node.pin.tileOrder, [&](const std::string &axis) {
          return node.pin.blocks.contains(axis);
        });
    }
  }
}

} // namespace tilec::planner
