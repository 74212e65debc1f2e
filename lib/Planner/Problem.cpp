#include "tilec/Planner/Problem.h"

namespace tilec::planner {

int64_t Problem::loopRunning(const Node &node) const {
  return node.kind == Node::Kind::Slice ? loops[node.loop].parent : node.loop;
}

int64_t Problem::iterationsOf(const Node &node) const {
  int64_t iterations = 1;
  for (int64_t loop = loopRunning(node); loop >= 0; loop = loops[loop].parent)
    iterations = checkedMul(iterations, loops[loop].count);
  return iterations;
}

static void checkPlacement(const Placement &placement, const Target &target) {
  Layouts layouts = checkedLayoutsFor(placement.signature, placement.choice);
  if (layouts.operands != placement.layouts.operands ||
      layouts.results != placement.layouts.results)
    fail("its layouts are not those of its choice");
  if (int64_t points = layouts.results[0].points; points > target.totalTiles())
    fail("it needs {} tiles, of {}", points, target.totalTiles());

  for (size_t i = 0; i < placement.routes.size() && i < placement.layouts.operands.size(); ++i) {
    const Layout &layout = placement.layouts.operands[i];
    const auto &[kind, stage] = placement.routes[i];
    verify(layout);
    if (stage && (!stage->replicas.empty() || stage->points > target.totalTiles()))
      fail("operand {} has a stage with replicas, or on too many tiles", i);
    bool isSpread = kind >= Route::Kind::Spread && kind <= Route::Kind::Held;
    if (!stage && !isSpread &&
        (layout.serial || (kind == Route::Kind::Host && !layout.replicas.empty())))
      fail("operand {} needs a stage", i);
  }
}

void check(const Problem &problem, const Plan &plan) {
  if (plan.nodes.size() != problem.nodes.size())
    fail("the plan has {} operations, not {}", plan.nodes.size(), problem.nodes.size());
  for (size_t i = 0; i < plan.nodes.size(); ++i) {
    const auto &[main, finisher] = plan.nodes[i];
    try {
      if (main.routes.size() != problem.nodes[i].operands.size())
        fail("it has {} routes for {} operands", main.routes.size(),
             problem.nodes[i].operands.size());
      bool nextFinishes = i + 1 < plan.nodes.size() && plan.nodes[i + 1].main.signature.finishes;
      if (finisher.has_value() + nextFinishes != (main.layouts.partials > 0))
        fail("exactly the operations with partial results need a finisher");
      if (problem.nodes[i].kind == Node::Kind::Compute)
        checkPlacement(main, problem.target);
      if (finisher)
        checkPlacement(*finisher, problem.target);
    } catch (const Error &error) {
      fail("the plan for '{}' is wrong: {}", problem.nodes[i].name, error.what());
    }
  }
}

} // namespace tilec::planner
