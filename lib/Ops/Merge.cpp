// The parts of an attention: values [P,…,E], f32 maxima and sums [P,…] → […,E].

#include "Common/Blend.h"

#include <cfloat>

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

/// With `swap` the statistics of a row lie side by side, so that each call takes all its parts.
std::vector<Choice> mergeForms(const Task &task) {
  constexpr int64_t fewParts = 12;
  std::vector<Choice> forms = elementwiseForms(task);
  if (task.operands[0].shape[0] > fewParts)
    for (Choice form : elementwiseForms(task)) {
      form.swap = true;
      forms.push_back(form);
    }
  return forms;
}

Rule mergeRule(const Task &task, const Choice &form) {
  Rule rule{.inner = std::ssize(task.results[0].shape)};
  Rule::Access values = addElementwiseAxes(rule, task.results[0], form);
  rule.axes.push_back({"parts", task.operands[0].shape[0], Never});
  Shape rows = firstIntegers(rule.inner - 1);
  Rule::Access statistics = withInner({F32, rows, rows}, rule.inner, form.swap);
  rule.operands = {withInner(values, rule.inner, false), statistics, statistics};
  rule.results = {values};
  return rule;
}

void weighOneByOne(Site &site, const Slot &allWeights) {
  int64_t parts = allWeights.block(0);
  std::vector<Slot> statistics, weights;
  for (int64_t part = 0; part < parts; ++part) {
    statistics.insert(statistics.end(), {site.operands[1].at(part), site.operands[2].at(part)});
    weights.push_back(allWeights.at(part));
  }
  ScalarBuilder b;
  site.add(mapCall(b.finish(blend(b, parts, allWeights.layout.type, site.task.guarded).weights),
                   statistics, weights, site.target));
}

/// One value for all the parts of each row, which reads as if every part had it.
Slot combineParts(Site &site, const Slot &x, Combine combine) {
  Layout layout = x.layout;
  layout.axes[0] = {};
  Slot all = site.scratch(layout);
  all.storage.strides[0] = 0;
  int64_t pitch = roundUp(x.block(0) * sizeOf(F32), 8);
  site.add({.kernel = Kernel::ReduceRows,
            .rows = x.storage.chunkBytes / pitch,
            .width = x.block(0),
            .combine = combine,
            .reads = {x.operand({pitch})},
            .writes = {all.operand({8})}});
  return all;
}

void weighAtOnce(Site &site, const Slot &weights) {
  using enum Opcode;
  const Slot &maxima = site.operands[1], &sums = site.operands[2];
  Slot factors = site.scratch(maxima.layout), shares = site.scratch(sums.layout);
  Slot maximum = combineParts(site, maxima, Combine::Max);
  ScalarBuilder b;
  Id factor = b.apply(Exp, b.apply(Sub, b.input(0, F32), finite(b, b.input(1, F32))));
  site.add(mapCall(b.finish({factor, b.apply(Mul, factor, b.input(2, F32))}),
                   {maxima, maximum, sums}, {factors, shares}, site.target));

  Slot sum = combineParts(site, shares, Combine::Sum);
  Id divisor =
      site.task.guarded ? b.apply(Max, b.input(1, F32), b.number(F32, FLT_MIN)) : b.input(1, F32);
  Id weight = b.convert(b.apply(Div, b.input(0, F32), divisor), weights.layout.type);
  site.add(mapCall(b.finish({weight}), {factors, sum}, {weights}, site.target));
}

void lowerMerge(Site &site) {
  ScalarType type = site.results[0].layout.type;
  Layout layout = retyped(site.operands[1].layout, type);
  bool isSwapped = layout.order.back() == 0;
  layout.order = firstIntegers(layout.axes.size());
  Slot weights = site.scratch(layout);
  (isSwapped ? weighAtOnce : weighOneByOne)(site, weights);

  std::vector<Slot> terms;
  for (int64_t part = 0; part < weights.block(0); ++part)
    terms.insert(terms.end(), {site.operands[0].at(part), weights.at(part)});
  site.add(mapCall(weightedSum(weights.block(0), type), terms, site.results, site.target));
}

} // namespace

const OpDefinition merge = {
    .verify = verifyMerge,
    .evaluate = evaluateMerge,
    .narrowing = narrows<Narrowing::AsWritten>,
    .multiplyAdds = noMultiplyAdds,
    .forms = mergeForms,
    .rule = mergeRule,
    .finisher = leavesNoParts,
    .aliasing = neverInPlace,
    .padding = anyPadding,
    .broadcastsFrom = storesBroadcasts,
    .lower = lowerMerge,
    .cost = costOfCalls,
};

} // namespace tilec::ops
