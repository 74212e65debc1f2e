#include "Site.h"
#include "tilec/Layout/LocalCopy.h"
#include "tilec/Task/ScalarBuilder.h"

#include <cfloat>
#include <cmath>

namespace tilec {

namespace {

using Id = ScalarBuilder::Id;
using enum Opcode;
constexpr ScalarType f32 = ScalarType::F32;

/// Stands in for a maximum of −∞, so that subtracting it gives no NaN.
Id finite(ScalarBuilder &b, Id maximum) { return b.apply(Max, maximum, b.number(f32, -FLT_MAX)); }

Id reciprocal(ScalarBuilder &b, Id sum, bool guarded) {
  Id zero = b.number(f32, 0), inverse = b.apply(Div, b.number(f32, 1), sum);
  return guarded ? b.select(b.compare(Equal, sum, zero), zero, inverse) : inverse;
}

/// The weights that turn the parts of a softmax into the whole, and the whole's statistics.
struct Blend {
  std::vector<Id> weights;
  Id maximum, sum;
};

/// Inputs 2p and 2p + 1 are the maximum and the sum of part p.
Blend blend(ScalarBuilder &b, int64_t parts, ScalarType type, bool guarded) {
  Blend whole{{}, b.input(0, f32), -1};
  for (int64_t part = 1; part < parts; ++part)
    whole.maximum = b.apply(Max, whole.maximum, b.input(2 * part, f32));
  for (int64_t part = 0; part < parts; ++part) {
    Id gap = b.apply(Sub, b.input(2 * part, f32), finite(b, whole.maximum));
    Id weight = whole.weights.emplace_back(parts == 1 ? b.number(f32, 1) : b.apply(Exp, gap));
    Id share = b.apply(Mul, b.input(2 * part + 1, f32), weight);
    whole.sum = part ? b.apply(Add, whole.sum, share) : share;
  }
  Id inverse = reciprocal(b, whole.sum, guarded);
  for (Id &weight : whole.weights)
    weight = b.convert(b.apply(Mul, weight, inverse), type);
  return whole;
}

/// Inputs 2p and 2p + 1 are a value and its weight.
ScalarProgram weightedSum(int64_t parts, ScalarType type) {
  ScalarBuilder b;
  Id total = -1;
  for (int64_t part = 0; part < parts; ++part) {
    Id term = b.apply(Mul, b.input(2 * part, type), b.input(2 * part + 1, type));
    total = part ? b.apply(Add, total, term) : term;
  }
  return b.finish({total});
}

Layout retyped(Layout layout, ScalarType type) {
  layout.type = type;
  return layout;
}

/// [batch, queries, keys] in left order, with panels of this width.
Layout scoresLayout(const Slot &q, int64_t keys, int64_t panel) {
  Layout layout = Layout::whole(q.layout.type, {q.block(0), q.block(1), keys});
  layout.axes[2].panel = panel;
  layout.order = {0, 2, 1, 2};
  return layout;
}

/// The unnormalised attention of a tile's queries to its block of keys.
void attendToBlock(Site &site, const Slot &values, const Slot &maxima, const Slot &sums) {
  const Task &task = site.task;
  const Slot &q = site.operands[0], &k = site.operands[1];
  const AxisLayout &keys = site.operands[2].layout.axes[1];
  ScalarType type = q.layout.type;
  Slot scores = site.scratch(scoresLayout(q, keys.block, 16));
  site.add(gemmCall(q, k, scores));

  bool biased = site.operands.size() > 3;
  if (biased) {
    ScalarBuilder b;
    Id scaled = b.apply(Mul, b.input(0, type), b.number(type, task.factor));
    site.add(mapCall(b.finish({b.apply(Add, scaled, b.input(1, type))}), {scores, site.operands[3]},
                     {scores}, site.target));
  }
  // An f32 product writes panels of 16 and reads panels of 8.
  if (type == f32) {
    int64_t rows = q.block(1);
    CopyLoop down{rows, 0, 64, 32}, halves{2, 0, 32, 32 * rows};
    CopyLoop panels{q.block(0) * keys.block / 16, 0, 64 * rows, 64 * rows};
    Call split = copyCall(Nest{.runBytes = 32, .loops = {down, halves, panels}});
    split.reads[0].buffer = scores.buffer;
    scores = site.scratch(scoresLayout(q, keys.block, 8));
    split.writes[0].buffer = scores.buffer;
    site.add(std::move(split));
  }

  Operand rows = scores.operand({32, scores.storage.panelStrides[2]}, {scores.storage.strides[0]});
  Counter valid{task.causal ? task.diagonal + 1 : keys.extent};
  if (keys.chunks > 1)
    valid.advance = {-keys.period};
  site.add({.kernel = Kernel::Softmax,
            .rows = q.block(1),
            .width = keys.block,
            .causal = task.causal,
            .factor = biased ? 1 : task.factor,
            .counters = {valid},
            .times = {q.block(0)},
            .reads = {rows},
            .writes = {rows, maxima.operand({4}, {maxima.storage.strides[0]}),
                       sums.operand({4}, {sums.storage.strides[0]})}},
           {-keys.block, 0, task.causal ? q.block(1) : 0, 0});
  site.add(gemmCall(scores, site.operands[2], values));
}

} // namespace

void lowerAttention(Site &site) {
  Slot values = site.results[0].at(0), maxima = site.results[1].at(0), sums = site.results[2].at(0);
  if (site.program.chunks == 1)
    return attendToBlock(site, values, maxima, sums);

  ScalarType type = values.layout.type;
  site.program.before = {{fillCall(values, 0)}, {fillCall(maxima, -INFINITY)}, {fillCall(sums, 0)}};
  Slot newValues = site.scratch(values.layout);
  Slot newMaxima = site.scratch(maxima.layout), newSums = site.scratch(sums.layout);
  attendToBlock(site, newValues, newMaxima, newSums);

  // The running values stay normalised, lest they overflow f16: the sum moves into the maximum.
  ScalarBuilder b;
  Blend whole = blend(b, 2, type, /*guarded=*/true);
  Id logSum = b.apply(Add, whole.maximum, b.apply(Log, whole.sum));
  Id anySeen = b.apply(Min, whole.sum, b.number(f32, 1));
  Slot oldWeights = site.scratch(retyped(sums.layout, type));
  Slot newWeights = site.scratch(oldWeights.layout);
  site.add(mapCall(b.finish({logSum, anySeen, whole.weights[0], whole.weights[1]}),
                   {maxima, sums, newMaxima, newSums}, {maxima, sums, oldWeights, newWeights},
                   site.target));
  site.add(mapCall(weightedSum(2, type), {values, oldWeights, newValues, newWeights}, {values},
                   site.target));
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

void lowerSoftmax(Site &site) {
  const Slot &x = site.operands[0], &y = site.results[0];
  ScalarType type = x.layout.type;
  int64_t rows = x.block(0), width = x.layout.axes[1].extent;
  Slot maxima = site.scratch(Layout::whole(f32, {rows})), sums = site.scratch(maxima.layout);
  Slot weights = site.scratch(Layout::whole(type, {rows}));
  site.add({.kernel = Kernel::Softmax,
            .rows = rows,
            .width = width,
            .counters = {{width}},
            .reads = {x.operand({x.storage.strides[0]})},
            .writes = {y.operand({y.storage.strides[0]}), maxima.operand({4}), sums.operand({4})}});
  ScalarBuilder b;
  Id weight = b.convert(reciprocal(b, b.input(0, f32), site.task.guarded), type);
  site.add(mapCall(b.finish({weight}), {sums}, {weights}, site.target));
  site.add(mapCall(weightedSum(1, type), {y, weights}, {y}, site.target));
}

} // namespace tilec
