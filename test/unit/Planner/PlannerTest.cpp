#include "tilec/Planner/Planner.h"

#include "../Support/Expectations.h"
#include "RandomProblem.h"
#include "tilec/Ops/LocalProgram.h"
#include "tilec/Target/Operands.h"

namespace tilec::test {
namespace {

using namespace planner;

constexpr int seeds = 60;

Plan planFor(const Problem &problem) { return Planner(problem).fit(/*stream=*/false); }
Rule ruleOf(const Placement &placement) { return ruleFor(placement.signature, placement.choice); }

std::vector<Placement> placementsOf(const Plan &plan) {
  std::vector<Placement> placements;
  for (const auto &[main, finisher] : plan.nodes) {
    placements.push_back(main);
    if (finisher)
      placements.push_back(*finisher);
  }
  return placements;
}

std::vector<Choice> choicesOf(const Plan &plan) {
  std::vector<Choice> choices;
  for (const Placement &placement : placementsOf(plan))
    choices.push_back(placement.choice);
  return choices;
}

/// Throws unless each call is well formed, and stays inside its buffers.
void checkCalls(const Placement &placement, const Target &target) {
  const auto &[operands, results, partials] = placement.layouts;
  LocalProgram program = localProgram(placement.signature.task, operands, results, target);
  Shape bytes;
  for (const std::vector<Layout> *layouts : {&operands, &results})
    std::ranges::transform(*layouts, std::back_inserter(bytes), &Layout::bytes);
  std::ranges::copy(program.scratchBytes, std::back_inserter(bytes));
  std::ranges::copy(program.before, std::back_inserter(program.body));
  for (const auto &[call, counterSteps, outerAdvance] : program.body) {
    verify(call);
    for (Access access : {Access::Read, Access::Write}) {
      const std::vector<Operand> &side = operandsOf(call, access);
      for (size_t i = 0; i < side.size(); ++i)
        if (auto [begin, end] = extentOf(call, access, i);
            begin < 0 || end > bytes.at(side[i].buffer))
          fail("{} touches bytes {} to {}, of {}", nameOf(call.kernel), begin, end,
               bytes[side[i].buffer]);
    }
  }
}

TEST(Planner, PlansOfRandomProblemsAreSound) {
  for (int seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    Problem problem = randomProblem(seed);
    Planner planner(problem);
    // With almost no room, it turns to chunks and streams.
    for (const Plan &plan :
         {planner.fit(false), planner.solve({.transientBytes = 2048, .residentBytes = 0})}) {
      EXPECT_NO_THROW(check(problem, plan));
      for (const Placement &placement : placementsOf(plan))
        if (!placement.layouts.operands.empty())
          EXPECT_NO_THROW(checkCalls(placement, problem.target));
    }
  }
}

TEST(Planner, PinningAPlanGivesItBack) {
  for (int seed = 0; seed < seeds; ++seed) {
    Problem problem = randomProblem(seed);
    Plan plan = planFor(problem);
    for (size_t i = 0; i < plan.nodes.size(); ++i) {
      const auto &[main, finisher] = plan.nodes[i];
      problem.nodes[i].pin = pinOf(ruleOf(main), main.choice);
      if (finisher)
        problem.nodes[i].finishPin = pinOf(ruleOf(*finisher), finisher->choice);
    }
    Plan again = Planner(problem).solve(plan.policy);
    std::vector<Placement> first = placementsOf(plan), second = placementsOf(again);
    auto sameLayouts = [](const Placement &a, const Placement &b) {
      return a.layouts.operands == b.layouts.operands && a.layouts.results == b.layouts.results;
    };
    EXPECT_TRUE(std::ranges::equal(first, second, sameLayouts)) << "seed " << seed;
    EXPECT_EQ(again.estimate.cycles, plan.estimate.cycles) << "seed " << seed;
  }
}

TEST(Planner, WhatItCachesDoesNotChangeAPlan) {
  for (int seed = 0; seed < seeds / 4; ++seed) {
    Problem problem = randomProblem(seed);
    Planner used(problem);
    used.solve({.transientBytes = 2048, .residentPrice = 5, .tablePrice = 5});
    EXPECT_EQ(choicesOf(used.fit(false)), choicesOf(planFor(problem))) << "seed " << seed;
  }
}

/// 100 × 96 × 64 in f16 on 16 tiles. The product is node 1, and K is 6 panels of 16.
Problem pinnedProduct(Pin pin) {
  Problem problem = Chain({.tiles = 16}, {ScalarType::F16, {100, 96}}).product(64).finish();
  problem.nodes[1].pin = std::move(pin);
  return problem;
}

TEST(Planner, KeepsToAPartialPin) {
  NodePlan node =
      planFor(pinnedProduct({.grid = {{"inner", 3}}, .blocks = {{"cols", 32}}, .chunks = 2}))
          .nodes[1];
  const Choice &choice = node.main.choice;
  EXPECT_EQ(choice.blocks[1], 32);
  EXPECT_EQ(choice.blocks[2], 96 / 3 / 2);
  EXPECT_EQ(choice.chunks, 2);
  EXPECT_EQ(node.main.layouts.partials, 3);
  EXPECT_TRUE(node.finisher);
}

TEST(Planner, NamesAnImpossiblePin) {
  const std::pair<Pin, std::string_view> cases[] = {
      {{.grid = {{"heads", 2}}},
       "the plan entry for 'op1' is impossible: it has no axis 'heads'; its axes are: rows, cols, "
       "inner"},
      {{.grid = {{"rows", 5}, {"cols", 4}}}, "its grid needs more than the 16 tiles there are"},
      {{.blocks = {{"inner", 24}}}, "a block of 'inner' must be a multiple of 16, not 24"},
      {{.grid = {{"inner", 4}}, .chunks = 1}, "blocks of 32 cut them into 3 parts, not 4"},
      {{.panel = std::pair("rows", 8)}, "it has no such 'swap' or 'panel'"}};
  for (const auto &[pin, words] : cases)
    EXPECT_TRUE(refuses([&] { planFor(pinnedProduct(pin)); }, words));
}

TEST(Planner, MoreTilesMakeALargeProductQuicker) {
  auto cyclesOn = [](int64_t tiles) {
    return planFor(Chain({.tiles = tiles}, {ScalarType::F16, {512, 512}}).product(512).finish())
        .estimate.cycles;
  };
  // The matrix unit does 64 multiply-adds a cycle.
  EXPECT_GT(cyclesOn(64), 512 * 512 * 512 / 64 / 64);
  EXPECT_LT(cyclesOn(64), cyclesOn(8) / 4);
}

TEST(Planner, StreamsWeightsThatTheTilesCannotHold) {
  // 1024 × 1024 × 4 bytes are 1 MiB for each of 4 tiles.
  Problem problem = Chain({.tiles = 4}, {ScalarType::F32, {8, 1024}}).product(1024).finish();
  Planner planner(problem);
  EXPECT_TRUE(planner.needsStreaming());
  Plan plan = planner.fit(/*stream=*/true);
  EXPECT_EQ(plan.nodes[1].main.routes[1].kind, Route::Kind::Streamed);
  EXPECT_GT(plan.nodes[1].main.choice.chunks, 1);
  EXPECT_LE(planner.bytesOf(plan), problem.target.memoryLimit - problem.target.memoryBase);
}

TEST(Planner, PinsAsManyWeightsAsTheSpareMemoryHolds) {
  Chain chain({.tiles = 16}, {ScalarType::F16, {512, 256}});
  for (int layer = 0; layer < 16; ++layer)
    chain.product(256);
  Problem problem = chain.finish();
  auto pinnedWithin = [&](int64_t transientBytes) {
    Plan plan = Planner(problem).solve({transientBytes, -1, /*residentPrice=*/2, 0.4});
    check(problem, plan);
    return std::ranges::count_if(plan.nodes, [](const NodePlan &node) {
      return std::ranges::count(node.main.routes, Route::Kind::Pinned, &Route::kind) > 0;
    });
  };
  EXPECT_LT(pinnedWithin(150'000), pinnedWithin(250'000));
  EXPECT_LT(pinnedWithin(250'000), pinnedWithin(2'000'000));
  EXPECT_EQ(pinnedWithin(2'000'000), 16);
}

TEST(Checker, RefusesWrongPlans) {
  Problem problem =
      pinnedProduct({.grid = {{"rows", 2}, {"cols", 2}, {"inner", 3}}, .chunks = 2, .swap = false});
  Plan sound = planFor(problem);
  ASSERT_NO_THROW(check(problem, sound));

  const std::pair<void (*)(NodePlan &), std::string_view> cases[] = {
      {[](NodePlan &node) { node.finisher.reset(); },
       "the plan for 'op1' is wrong: exactly the operations with partial results"},
      {[](NodePlan &node) { node.main.routes.pop_back(); }, "it has 1 routes for 2 operands"},
      {[](NodePlan &node) { node.main.routes[0].stage.reset(); }, "operand 0 needs a stage"},
      {[](NodePlan &node) { node.main.routes[0].stage = node.main.layouts.operands[0]; },
       "a stage with replicas"},
      {[](NodePlan &node) { ++node.main.choice.blocks[0]; },
       "its layouts are not those of its choice"},
      {[](NodePlan &node) { ++node.main.choice.blocks[2]; },
       "its axis 'inner' cannot have blocks of 17"},
      {[](NodePlan &node) { node.main.choice.gridOrder = {0, 0, 1}; },
       "its choice does not have 3 axes"},
      {[](NodePlan &node) { node.main.choice.panel = 8; },
       "its kernels have no such element order"},
      {[](NodePlan &node) { node.finisher->choice.chunks = 2; }, "it cannot run in 2 chunks"}};
  for (const auto &[damage, words] : cases) {
    Plan plan = sound;
    damage(plan.nodes[1]);
    EXPECT_TRUE(refuses([&] { check(problem, plan); }, words));
  }

  problem.target.tiles = 11;
  EXPECT_TRUE(refuses([&] { check(problem, sound); }, "tiles, of 11"));
  sound.nodes.pop_back();
  EXPECT_TRUE(refuses([&] { check(problem, sound); }, "the plan has 1 operations, not 2"));
}

} // namespace
} // namespace tilec::test
