// The parts of an attention: values [P,B,Q,E], f32 maxima and sums [P,B,Q] → [B,Q,E].

#include "Common/Blend.h"

namespace tilec::ops {
namespace {

using enum Rule::Split;

void verifyMerge(const Task &task) {
  const Shape &parts = shapeOf(task, 0, 4);
  TensorType values = task.operands[0], statistics{F32, {parts[0], parts[1], parts[2]}};
  expectSignature(task, {values, statistics, statistics},
                  {values.element, {parts[1], parts[2], parts[3]}});
}

std::vector<Tensor> evaluateMerge(const Task &, Operands) {
  fail("'merge' exists only in a plan, and cannot be evaluated");
}

Rule mergeRule(const Task &task, const Choice &form) {
  Rule rule{.inner = 3};
  Rule::Access values = addElementwiseAxes(rule, task.results[0], form);
  rule.axes.push_back({"parts", task.operands[0].shape[0], Never});
  Rule::Access statistics{F32, {3, 0, 1}, {3, 0, 1}};
  rule.operands = {withInner(values, 3, false), statistics, statistics};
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
