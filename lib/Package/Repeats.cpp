#include "tilec/Package/Repeats.h"

#include "Checks.h"
#include "tilec/Support/Limits.h"
#include "tilec/Support/Text.h"

#include <algorithm>

namespace tilec {
namespace {

/// Of the repeats that move a count, in one program. docs/limits.md lists it.
constexpr int64_t walkedIterationLimit = int64_t{1} << 24;

/// Goes through the iterations of those repeats that matter, and multiplies by the others' counts.
class NestWalk {
public:
  /// Is given the iterations, and how many of the nest's they stand for.
  using Visit = std::function<void(const Shape &, int64_t)>;

  NestWalk(const Nest &nest, std::span<const int64_t> strides) : nest(nest), matters(nest.size()) {
    mark(strides);
    for (const RepeatStep *repeat : nest)
      mark(repeat->advance);
  }

  void run(Shape outer, const Visit &visit) {
    iterations = std::move(outer);
    walk(1, visit);
  }

  /// The iterations that were gone through one by one.
  int64_t walked = 0;

private:
  void mark(std::span<const int64_t> strides) {
    for (size_t loop = 0; loop < strides.size(); ++loop)
      matters[loop] = matters[loop] || strides[loop] != 0;
  }

  void walk(int64_t times, const Visit &visit) {
    size_t depth = iterations.size();
    if (depth == nest.size())
      return visit(iterations, times);
    int64_t count = countAt(*nest[depth], iterations);
    iterations.push_back(0);
    if (matters[depth])
      for (walked += count; iterations.back() < count; ++iterations.back())
        walk(times, visit);
    else if (count > 0)
      walk(checkedMul(times, count), visit);
    iterations.pop_back();
  }

  const Nest &nest;
  std::vector<bool> matters;
  Shape iterations;
};

/// What the steps inside some repeats have in common.
struct Body {
  Shape greatestCounts;
  int64_t executions = 1;
};

class RepeatCounter {
public:
  /// One for each step. An end lies inside its repeat.
  std::vector<Body> run(const Program &program) {
    std::vector<Body> bodies, open(1);
    bodies.reserve(program.steps.size());
    for (const Step &step : program.steps) {
      size_t index = bodies.size();
      bodies.push_back(open.back());
      if (const auto *repeat = std::get_if<RepeatStep>(&step)) {
        within([&] { return fmt::format("step {}", index); },
               [&] { open.push_back(bodyOf(*repeat, open.back())); });
        nest.push_back(repeat);
      } else if (std::holds_alternative<EndStep>(step)) {
        if (nest.empty())
          fail("step {}: an end without a repeat", index);
        nest.pop_back();
        open.pop_back();
      }
    }
    if (!nest.empty())
      fail("a repeat has no end");
    return bodies;
  }

private:
  Body bodyOf(const RepeatStep &repeat, Body body) {
    if (std::ssize(nest) == limits::repeatDepth)
      fail("repeats nest deeper than the limit of {}", limits::repeatDepth);
    if (repeat.advance.size() > nest.size())
      fail("a repeat's count advances with {}, and it lies in {}",
           countOf(std::ssize(repeat.advance), "repeat"), nest.size());
    if (std::ranges::all_of(repeat.advance, [](int64_t stride) { return stride == 0; })) {
      checkCount(repeat.count, 1);
      body.greatestCounts.push_back(repeat.count);
      body.executions = checkedMul(body.executions, repeat.count);
    } else {
      countAdvancing(repeat, body);
    }
    return body;
  }

  void countAdvancing(const RepeatStep &repeat, Body &body) {
    checkCount(repeat.count, -limits::executedSteps);
    for (int64_t stride : repeat.advance)
      checkRange("the advance of a count", stride, -limits::executedSteps, limits::executedSteps);
    int64_t greatest = 0, executions = 0;
    NestWalk walk(nest, repeat.advance);
    walk.run({}, [&](const Shape &iterations, int64_t times) {
      if (walked + walk.walked > walkedIterationLimit)
        fail("counts advance with more than the limit of {} iterations",
             withCommas(walkedIterationLimit));
      int64_t count = countAt(repeat, iterations);
      checkCount(count, 0);
      greatest = std::max(greatest, count);
      executions = checkedAdd(executions, checkedMul(count, times));
    });
    walked += walk.walked;
    if (greatest == 0)
      fail("a repeat never runs");
    body.greatestCounts.push_back(greatest);
    body.executions = executions;
  }

  static void checkCount(int64_t count, int64_t least) {
    if (count < least || count > limits::executedSteps)
      fail("a repeat's count is {}, and must be from {} to {}", count, withCommas(least),
           withCommas(limits::executedSteps));
  }

  Nest nest;
  int64_t walked = 0;
};

} // namespace

std::vector<Shape> enclosingRepeats(const Program &program) {
  std::vector<Shape> counts;
  for (Body &body : RepeatCounter().run(program))
    counts.push_back(std::move(body.greatestCounts));
  return counts;
}

Shape executionsByStep(const Program &program) {
  Shape executions;
  for (const Body &body : RepeatCounter().run(program))
    executions.push_back(body.executions);
  return executions;
}

Nest nestAround(const Program &program, size_t step) {
  Nest nest;
  for (const Step &earlier : std::span(program.steps).first(step)) {
    if (const auto *repeat = std::get_if<RepeatStep>(&earlier))
      nest.push_back(repeat);
    else if (std::holds_alternative<EndStep>(earlier))
      nest.pop_back();
  }
  return nest;
}

int64_t executionsOf(const Nest &nest, const Shape &outer) {
  int64_t executions = 0;
  NestWalk(nest, {}).run(outer, [&](const Shape &, int64_t times) { executions += times; });
  return executions;
}

void forEachIteration(const Nest &nest, std::span<const int64_t> strides,
                      const std::function<void(const Shape &)> &visit) {
  NestWalk(nest, strides).run({}, [&](const Shape &iterations, int64_t) { visit(iterations); });
}

} // namespace tilec
