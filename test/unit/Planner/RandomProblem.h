#ifndef TILEC_TEST_PLANNER_RANDOMPROBLEM_H
#define TILEC_TEST_PLANNER_RANDOMPROBLEM_H

#include "../Layout/Random.h"
#include "tilec/Planner/Problem.h"

namespace tilec::test {

/// Builds a chain of operations on a matrix, which starts as an input.
class Chain {
public:
  using Kind = planner::Value::Kind;

  Chain(const Target &target, const TensorType &input) : problem{target, {{input, Kind::Input}}} {
    add({.kind = planner::Node::Kind::Source, .task = {.results = {input}}, .results = {0}});
  }

  Chain &product(int64_t columns) {
    return compute({TaskKind::Contract}, {rows(), columns},
                   {latest(), constant({columns, width()})});
  }
  Chain &norm() {
    return compute({TaskKind::Norm}, shape(), {latest(), constant({width()}), constant({width()})});
  }
  Chain &softmax() { return compute({TaskKind::Softmax}, shape(), {latest()}); }

  /// Adds a row to each row, and leaves the result transposed.
  Chain &biasAndTranspose() {
    Shape turned = {width(), rows()};
    planner::Use bias = constant({width()});
    bias.view = IndexMap::select(turned, {0, -1}, 1);
    auto program = parseScalarProgram(
        fmt::format("a = in0:{0}; b = in1:{0}; c = add(a, b); yield c", nameOf(element())));
    return compute({.program = program}, turned,
                   {{last, IndexMap::select(turned, {1, 0}, 2)}, bias});
  }

  /// Of each row, which leaves a matrix of one column.
  Chain &maximum() {
    return compute({.kind = TaskKind::Reduce, .combine = Combine::Max}, {rows(), 1},
                   {{last, IndexMap::select({width(), rows(), 1}, {1, 0, -1}, 2)}});
  }

  /// Of the matrix with itself, as one head. It ends the chain.
  Chain &attention() {
    Shape head = {1, rows(), width()};
    planner::Use use{last, IndexMap::select(head, {-1, 0, 1}, 2)};
    return compute({TaskKind::Attention}, head, {use, use, use});
  }

  planner::Problem finish() {
    problem.values[last].isOutput = true;
    return problem;
  }

private:
  Shape shape() const { return problem.values[last].type.shape; }
  ScalarType element() const { return problem.values[last].type.element; }
  int64_t rows() const { return shape()[0]; }
  int64_t width() const { return shape()[1]; }
  planner::Use latest() const { return {last, IndexMap::identity(shape())}; }

  planner::Use constant(const Shape &extents) {
    problem.values.push_back({{element(), extents}, Kind::Constant});
    return {problem.values.size() - 1, IndexMap::identity(extents)};
  }

  Chain &compute(Task task, const Shape &result, std::vector<planner::Use> operands) {
    task.results = {{element(), result}};
    for (const planner::Use &use : operands)
      task.operands.push_back({element(), use.view.shape()});
    for (size_t i = 0; i < operands.size(); ++i)
      operands[i].view = storedView(task, i, operands[i].view);
    problem.values.push_back({task.results[0]});
    last = problem.values.size() - 1;
    add({.task = task, .operands = operands, .results = {last}});
    return *this;
  }

  void add(planner::Node node) {
    node.name = fmt::format("op{}", problem.nodes.size());
    problem.nodes.push_back(std::move(node));
  }

  planner::Problem problem;
  size_t last = 0;
};

inline planner::Problem randomProblem(uint64_t seed) {
  Random random(seed);
  Target target{.chips = random.oneOf({1, 1, 1, 2}),
                .tiles = random.oneOf({1, 2, 7, 16, 64, 1472})};
  auto extent = [&] { return random.between(1, random.oneOf({8, 150})); };
  Chain chain(target, {random.oneOf({ScalarType::F16, ScalarType::F32}), {extent(), extent()}});
  for (int64_t length = random.between(1, 4); length > 0; --length) {
    if (random.oneIn(3))
      chain.product(extent());
    else
      (chain.*
       random.oneOf({&Chain::norm, &Chain::softmax, &Chain::biasAndTranspose, &Chain::maximum}))();
  }
  return (random.oneIn(4) ? chain.attention() : chain).finish();
}

} // namespace tilec::test

#endif // TILEC_TEST_PLANNER_RANDOMPROBLEM_H
