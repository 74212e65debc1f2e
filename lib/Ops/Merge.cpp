// The parts of an attention: values [P,…,E], f32 maxima and sums [P,…] → […,E].

#include "Common/Blend.h"

namespace tilec::ops {
namespace {

using enum Rule::Split;

void verifyMerge(const Task &task) {
  const auto &[type, shape] = firstOperand(task);
  require(shape.size() >= 3, "needs parts of rows of values");
  TensorType statistics{F32, {shape.begin(), shape.end() - 1}};
  expectSignature(task, {task.operands[0], statistics, statistics},
                  {type, {shape.begin() + 1, shape.end()}});
}

std::vector<Tensor> evaluateMerge(const Task &, Operands) {
  fail("'merge' exists only in a plan, and cannot be evaluated");
}

Rule mergeRule(const Task &task, const Choice &form) {
  Rule rule{.inner = std::ssize(task.results[0].shape)};
  Rule::Access values = addElementwiseAxes(rule, task.results[0], form);
  rule.axes.push_back({"parts", task.operands[0].shape[0], Never});
  Shape rows = prefixed(rule.inner, firstIntegers(rule.inner - 1));
  Rule::Access statistics{F32, rows, rows};
  rule.operands = {withInner(values, rule.inner, false), statistics, statistics};
  rule.results = {values};
  return rule;
}

void lowerMerge(Site &site) {
  ScalarType type = site.results[0].layout.type;
  int64_t parts = site.operands[0].block(0);
  Slot allWeights = site.scratch(retyped(site.operands[1].layout, type));
  std::vector<Slot> statistics, weights, terms;
  for (int64_t part = 0; part < parts; ++part) {
    statistics.insert(statistics.end(), {site.operands[1].at(part), site.operands[2].at(part)});
    weights.push_back(allWeights.at(part));
    terms.insert(terms.end(), {site.operands[0].at(part), weights.back()});
  }
  ScalarBuilder b;
  site.add(mapCall(b.finish(blend(b, parts, type, site.task.guarded).weights), statistics, weights,
                   site.target));
  site.add(mapCall(weightedSum(parts, type), terms, site.results, site.target));
}

} // namespace

const OpDefinition merge = {
    .verify = verifyMerge,
    .evaluate = evaluateMerge,
    .narrowing = narrows<Narrowing::AsWritten>,
    .multiplyAdds = noMultiplyAdds,
    .forms = elementwiseForms,
    .rule = mergeRule,
    .finisher = leavesNoParts,
    .aliasing = neverInPlace,
    .padding = anyPadding,
    .broadcastsFrom = storesBroadcasts,
    .lower = lowerMerge,
    .cost = costOfCalls,
};

} // namespace tilec::ops
