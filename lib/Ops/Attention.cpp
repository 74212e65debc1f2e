// q [B,Q,D], k [B,S,D], v [B,S,E], optional bias [B,Q,S] → softmax(factor·q·kᵀ + bias)·v.
// q, the bias and the result may have a further first axis: a group of heads that share k and v.

#include "Common/Blend.h"
#include "Common/Rows.h"
#include "tilec/Kernels/Gemm.h"
#include "tilec/Layout/LocalCopy.h"
#include "tilec/Target/Timing.h"

#include <cmath>

namespace tilec::ops {
namespace {

using enum Opcode;
using enum Rule::Split;

enum Axis : int64_t { Batch, Queries, Depth, Width, Keys, Group };
/// The merge reads two operands for each part in one call, which gets slow and large beyond this.
constexpr int64_t mostKeyParts = 64;

/// With so few queries it pays to compute their scores again for each part of the values' width.
constexpr int64_t mostQueriesToRepeat = 8;

bool isGrouped(const Task &task) { return firstOperand(task).shape.size() == 4; }

/// The task of one head of each group.
Task ungrouped(Task task) {
  if (!isGrouped(task))
    return task;
  for (Types *types : {&task.operands, &task.results})
    for (TensorType &type : *types)
      if (type.shape.size() == 4)
        type.shape.erase(type.shape.begin());
  return task;
}

void verifyAttention(const Task &task) {
  ScalarType type = floatTypeOf(task);
  Shape q = shapeOf(ungrouped(task), 0, 3), v = shapeOf(task, 2, 3);
  auto ofQueries = [&](int64_t width) {
    Shape shape = task.operands[0].shape;
    shape.back() = width;
    return TensorType{type, shape};
  };
  Types wanted = {ofQueries(q[2]), {type, {q[0], v[1], q[2]}}, {type, {q[0], v[1], v[2]}}};
  if (task.operands.size() > 3)
    wanted.push_back(ofQueries(v[1]));
  expect(task.operands, wanted, "operand");
  expect(task.results, {ofQueries(v[2])}, "result");
  require(!task.causal || q[1] + task.diagonal <= v[1], "its diagonal runs past the last key");
  require(
      std::ranges::all_of(task.diagonalAdvance, [&](int64_t n) { return task.causal && n >= 0; }),
      "only a diagonal advances, and only forwards");
}

/// Attention for a block of queries at a time, whose scores are all that is ever stored.
class Attention {
public:
  Attention(const Task &task, Operands operands)
      : task(task), queries(operands[0]), keys(operands[1]), values(operands[2]) {
    if (operands.size() > 3)
      bias.emplace(operands[3]);
  }

  void run(const Block &result) const {
    constexpr int64_t scoresPerBlock = 1 << 18;
    int64_t longest = std::clamp<int64_t>(scoresPerBlock / (keys.rows + 1), 48, 384);
    int64_t length = pieceLength(queries.rows, longest, 6), blocks = ceilDiv(queries.rows, length);
    parallelFor(queries.count * blocks, [&](int64_t index) {
      int64_t batch = index / blocks, first = index % blocks * length;
      runBlock(batch, first, std::min(length, queries.rows - first),
               result.at(batch * queries.rows + first, 0));
    });
  }

private:
  int64_t keysSeenBy(int64_t query) const {
    return task.causal ? std::clamp<int64_t>(query + task.diagonal + 1, 0, keys.rows) : keys.rows;
  }

  void runBlock(int64_t batch, int64_t first, int64_t rows, const Block &to) const {
    thread_local Scratch scoreRows, outRows, sumColumn;
    int64_t seen = keysSeenBy(first + rows - 1);
    int64_t pitch = paddedWidth(seen), outPitch = paddedWidth(values.width);
    auto *scores = scoreRows.get<float>(rows * pitch), *out = outRows.get<float>(rows * outPitch);
    auto *sums = sumColumn.get<float>(rows);

    multiply(queries[batch].at(first, 0), keys[batch].transposed(), scores, pitch, rows,
             queries.width, seen);
    for (int64_t row = 0; row < rows; ++row)
      sums[row] = exponentiate(scores + row * pitch, batch, first + row, seen);
    multiply(Block::ofFloats(scores, pitch), values[batch], out, outPitch, rows, seen,
             values.width);
    for (int64_t row = 0; row < rows; ++row)
      scaleRow(out + row * outPitch, reciprocalOfSum(task, sums[row]), values.width);
    storeFloats(out, outPitch, to, rows, values.width);
  }

  /// Returns the row's sum.
  float exponentiate(float *scores, int64_t batch, int64_t query, int64_t width) const {
    auto factor = static_cast<float>(task.factor);
    int64_t valid = keysSeenBy(query);
    if (!bias)
      return exponentiateRow(scores, factor, valid, width).sum;
    thread_local Scratch biasRow;
    auto *addend = biasRow.get<float>(paddedWidth(valid));
    loadFloats((*bias)[batch].at(query, 0), addend, 0, 1, valid);
    scaleRow(scores, factor, valid);
    addRow(scores, addend, valid);
    return exponentiateRow(scores, 1, valid, width).sum;
  }

  const Task &task;
  Matrices queries, keys, values;
  std::optional<Matrices> bias;
};

std::vector<Tensor> evaluateAttention(const Task &task, Operands operands) {
  if (!task.diagonalAdvance.empty())
    fail("attention whose diagonal advances exists only in a plan, and cannot be evaluated");
  Tensor result = allocate(task.results[0]);
  int64_t heads = isGrouped(task) ? result.shape[0] : 1, width = result.shape.back();
  for (int64_t head = 0; head < heads && result.elements() > 0; ++head) {
    std::vector<TensorView> own(operands.begin(), operands.end());
    for (TensorView &operand : own)
      if (Shape shape = operand.map.shape(); shape.size() == 4) {
        operand = {materialize(operand), IndexMap::group(shape, {{1}, {2}, {3}})};
        operand.map.source[0].offset = head;
      }
    Attention(task, own).run(rowsOf(result, width).at(result.elements() / width / heads * head, 0));
  }
  return {result};
}

int64_t multiplyAddsOfAttention(const Task &task) {
  int64_t perKey = product(task.operands[0].shape) + product(task.results[0].shape);
  return checkedMul(perKey, task.operands[1].shape[1]);
}

Rule ruleOfOneHead(const Task &task) {
  const Shape &q = task.operands[0].shape, &v = task.operands[2].shape;
  ScalarType type = task.operands[0].element;
  int64_t depth = panelOf(gemmMode(type, type)).depth;
  Shape first = {0, 0, depth, 0, 16}, second = {0, 0, 0, 16, depth};
  Rule rule{.axes = {{"batch", q[0], Coarsely},
                     {"queries", q[1]},
                     {"depth", q[2], Never, depth, true},
                     {"width", v[2], q[1] <= mostQueriesToRepeat ? Coarsely : Never, 16},
                     {"keys", v[1], Finely, 16, true, mostKeyParts}},
            .inner = Keys,
            .allowsChunks = true,
            .alwaysPartial = true,
            .isProduct = true,
            .prefersPairs = true};
  rule.operands = {{type, {Batch, Queries, Depth}, {Batch, Depth, Queries, Depth}, first},
                   {type, {Batch, Keys, Depth}, {Batch, Keys, Depth, Keys, Depth}, first},
                   {type, {Batch, Keys, Width}, {Batch, Width, Keys, Width, Keys}, second}};
  if (task.operands.size() > 3)
    rule.operands.push_back({type, {Batch, Queries, Keys}, {Batch, Keys, Queries, Keys}, first});
  Rule::Access statistics{F32, {Batch, Queries}, {Batch, Queries}};
  rule.results = {{type, {Batch, Queries, Width}, {Batch, Width, Queries, Width}, second},
                  statistics,
                  statistics};
  return rule;
}

Rule attentionRule(const Task &task, const Choice &) {
  Rule rule = ruleOfOneHead(ungrouped(task));
  if (!task.diagonalAdvance.empty()) {
    rule.growth = std::ranges::max(task.diagonalAdvance);
    rule.unneeded = (rule.axes[Keys].extent - rule.axes[Queries].extent - task.diagonal) / 2;
  }
  if (!isGrouped(task))
    return rule;
  rule.axes.push_back({"group", task.operands[0].shape[0], Coarsely});
  for (std::vector<Rule::Access> *accesses : {&rule.operands, &rule.results})
    for (Rule::Access &access : *accesses)
      if (access.axes[1] == Queries)
        access = withInner(access, Group, false);
  return rule;
}

Task mergeOfParts(const Task &task, int64_t parts) {
  Task merge = sumOfParts(task, parts);
  const Shape &shape = task.results[0].shape;
  merge.kind = TaskKind::Merge;
  merge.guarded = task.guarded;
  merge.operands.resize(3, {F32, prefixed(parts, {shape.begin(), shape.end() - 1})});
  return merge;
}

std::optional<uint64_t> zerosInFactors(const Task &, size_t operand) {
  return operand < 3 ? std::optional<uint64_t>(0) : std::nullopt;
}

std::optional<size_t> broadcastsInBias(const Task &, size_t operand) {
  return operand == 3 ? std::optional<size_t>(0) : std::nullopt;
}

/// [batch, queries, keys] in left order, with panels of this width.
Layout scoresLayout(const Slot &q, int64_t keys, int64_t panel) {
  Layout layout = Layout::whole(q.layout.type, {q.block(0), q.block(1), keys});
  layout.axes[2].panel = panel;
  layout.order = {0, 2, 1, 2};
  return layout;
}

/// What one head of a group reads and writes.
struct Head {
  Slot q;
  std::optional<Slot> bias;
  Slot values, maxima, sums;
};

/// A bias that all queries share, such as a mask of padding, can be added by the matrix unit: as
/// the product of a constant column and the bias. It is then added before the scores are scaled.
bool canAddByProduct(const Task &task, const Slot &bias) {
  // In f16 the most negative bias saturates as it is divided, and must still hide its key.
  constexpr double leastFactor = 1. / 64;
  return bias.layout.type == F16 && bias.layout.axes[1].extent == 1 &&
         bias.layout.axes[2].extent > 1 && bias.block(0) == 1 && task.factor >= leastFactor;
}

void addByProduct(Site &site, const Slot &bias, const Slot &products) {
  constexpr int64_t depth = panelOf(GemmMode::F16).depth;
  int64_t queries = products.block(1), keys = products.block(2), batch = products.block(0);
  Slot column = site.scratch(Layout::whole(F16, {queries, depth}));
  Slot weights = site.scratch(Layout::whole(F16, {keys, depth}));
  site.add(fillCall(column, 1. / depth));
  ScalarBuilder b;
  site.add(
      {.kernel = Kernel::Map,
       .rows = keys,
       .width = depth,
       .program = b.finish({b.apply(Mul, b.input(0, F16), b.number(F16, 1 / site.task.factor))}),
       .reads = {bias.operand({2, 0})},
       .writes = {weights.operand({weights.storage.strides[0], 2})}});
  Call product{.kernel = Kernel::Gemm,
               .rows = queries,
               .width = keys,
               .inner = depth,
               .accumulate = true,
               .reads = {column.operand({column.storage.chunkBytes}), weights.operand()},
               .writes = {products.operand({products.storage.panelStrides[2]})}};
  if (batch > 1) {
    product.times = {batch};
    product.reads[0].times = product.reads[1].times = {0};
    product.writes[0].times = {products.storage.strides[0]};
  }
  site.add(std::move(product));
}

/// Returns the factor by which the scores must still be scaled.
double addBias(Site &site, const Slot &bias, const Slot &products) {
  LocalProgram before = site.program;
  ScalarBuilder b;
  ScalarType type = products.layout.type;
  Id scaled = b.apply(Mul, b.input(0, type), b.number(type, site.task.factor));
  addMap(site, b.finish({b.apply(Add, scaled, b.input(1, type))}), {products, bias}, {products});
  return canAddByProduct(site.task, bias) &&
                 site.tryInstead(before, [&] { addByProduct(site, bias, products); })
             ? site.task.factor
             : 1;
}

/// The unnormalised attention of one head. An f32 product writes `products` in panels of 16, and
/// reads `scores` in panels of 8. Otherwise they are one.
void attendWithHead(Site &site, const Head &head, const Slot &products, const Slot &scores) {
  const Task &task = site.task;
  const auto &[q, bias, values, maxima, sums] = head;
  const AxisLayout &keys = site.operands[2].layout.axes[1];
  ScalarType type = q.layout.type;
  site.add(gemmCall(q, site.operands[1], products));

  double factor = bias ? addBias(site, *bias, products) : task.factor;
  if (type == F32) {
    int64_t rows = q.block(1);
    CopyLoop down{rows, 0, 64, 32}, halves{2, 0, 32, 32 * rows};
    CopyLoop panels{q.block(0) * keys.block / 16, 0, 64 * rows, 64 * rows};
    Call split = copyCall(Nest{.runBytes = 32, .loops = {down, halves, panels}});
    split.reads[0].buffer = products.buffer;
    split.writes[0].buffer = scores.buffer;
    site.add(std::move(split));
  }

  Shape counterSteps(site.results[0].rank(), 0);
  counterSteps.front() = -keys.block;
  counterSteps.end()[-2] = task.causal ? q.block(1) : 0;
  Operand rows = scores.operand({32, scores.storage.panelStrides[2]}, {scores.storage.strides[0]});
  Counter valid{task.causal ? task.diagonal + 1 : keys.extent};
  if (keys.chunks > 1)
    valid.advance = {-keys.period};
  site.add({.kernel = Kernel::Softmax,
            .rows = q.block(1),
            .width = keys.block,
            .causal = task.causal,
            .factor = factor,
            .counters = {valid},
            .times = {q.block(0)},
            .reads = {rows},
            .writes = {rows, maxima.operand({4}, {maxima.storage.strides[0]}),
                       sums.operand({4}, {sums.storage.strides[0]})}},
           counterSteps, task.diagonalAdvance);
  site.add(gemmCall(scores, site.operands[2], values));
}

/// The unnormalised attention of a tile's queries to its block of keys.
void attendToBlock(Site &site, const Slot &values, const Slot &maxima, const Slot &sums) {
  const Slot &q = site.operands[0];
  bool grouped = q.rank() == 4;
  auto ofHead = [&](const Slot &slot, int64_t head) { return grouped ? slot.at(head) : slot; };
  int64_t keys = site.operands[2].block(1);
  Slot products = site.scratch(scoresLayout(ofHead(q, 0), keys, 16));
  Slot scores = q.layout.type == F32 ? site.scratch(scoresLayout(ofHead(q, 0), keys, 8)) : products;
  for (int64_t head = 0; head < (grouped ? q.block(0) : 1); ++head) {
    std::optional<Slot> bias;
    if (site.operands.size() > 3)
      bias = ofHead(site.operands[3], head);
    attendWithHead(
        site,
        {ofHead(q, head), bias, ofHead(values, head), ofHead(maxima, head), ofHead(sums, head)},
        products, scores);
  }
}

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
  Id anySeen = b.apply(Min, whole.sum, b.number(F32, 1));
  Slot oldWeights = site.scratch(retyped(sums.layout, type));
  Slot newWeights = site.scratch(oldWeights.layout);
  site.add(mapCall(b.finish({logSum, anySeen, whole.weights[0], whole.weights[1]}),
                   {maxima, sums, newMaxima, newSums}, {maxima, sums, oldWeights, newWeights},
                   site.target));
  site.add(mapCall(weightedSum(2, type), {values, oldWeights, newValues, newWeights}, {values},
                   site.target));
}

/// The products and the softmax at the target's prices, and each map as a weighted sum.
KernelCost costOfAttention(const Task &task, const Rule &, const Choice &choice,
                           const Target &target) {
  const Shape &blocks = choice.blocks;
  ScalarType type = task.operands[0].element;
  GemmMode mode = gemmMode(type, type);
  Operand stream{.type = type, .strides = {0, sizeOf(type)}};
  auto mapOver = [&](int64_t rows, int64_t width) {
    static const ScalarProgram sums[] = {weightedSum(1, F16), weightedSum(1, F32)};
    return timing::call(target, {.kernel = Kernel::Map,
                                 .rows = rows,
                                 .width = width,
                                 .program = sums[type == F32],
                                 .reads = {stream, stream},
                                 .writes = {stream}});
  };
  int64_t queries = blocks[Queries], keys = blocks[Keys];
  Call softmax{.kernel = Kernel::Softmax, .rows = queries, .width = keys, .reads = {stream}};
  KernelCost cost{timing::gemm(target, mode, queries, blocks[Depth], keys) +
                      timing::call(target, softmax) +
                      timing::gemm(target, mode, queries, keys, blocks[Width]),
                  // f32 scores are held in two element orders.
                  queries * keys * (type == F32 ? 8 : 2)};
  // Most biases are masks of padding, which a product adds.
  if (task.operands.size() > 3)
    cost.cycles += std::min(keys / 16 * mapOver(queries, 16),
                            mapOver(keys, 16) + timing::gemm(target, mode, queries, 16, keys));
  if (choice.chunks > 1) {
    cost.cycles += (blocks[Width] / 16 + 1) * mapOver(queries, 16);
    cost.scratchBytes += queries * blocks[Width] * sizeOf(type);
  }
  int64_t heads = blocks[Batch] * (isGrouped(task) ? blocks[Group] : 1);
  return {heads * cost.cycles, heads * cost.scratchBytes};
}

} // namespace

const OpDefinition attention = {
    .verify = verifyAttention,
    .evaluate = evaluateAttention,
    .narrowing = narrows<Narrowing::Always>,
    .multiplyAdds = multiplyAddsOfAttention,
    .forms = oneForm,
    .rule = attentionRule,
    .finisher = mergeOfParts,
    .aliasing = neverInPlace,
    .padding = zerosInFactors,
    .broadcastsFrom = broadcastsInBias,
    .lower = lowerAttention,
    .cost = costOfAttention,
};

} // namespace tilec::ops
