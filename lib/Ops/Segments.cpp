// i32 indices [M], updates [M,W] → [N,W], each row the `combine` of the updates that name it.

#include "Common/Parts.h"
#include "tilec/Layout/LocalCopy.h"

#include <cstring>

namespace tilec::ops {
namespace {

void verifySegments(const Task &task) {
  int64_t count = shapeOf(task, 0, 1)[0], width = shapeOf(task, 1, 2)[1];
  const auto &[type, shape] = task.results[0];
  require(!isFloat(type) || type == F16 || type == F32, "works on integers, f16 or f32");
  require(shape.size() == 2, "gives a matrix");
  expectSignature(task, {{I32, {count}}, {type, {count, width}}}, {type, {shape[0], width}});
}

/// The scatter that does the same to a target full of the identity.
Task asScatter(const Task &task) {
  const TensorType &result = task.results[0];
  ScalarBuilder b;
  Id update = b.input(0, result.element), old = b.input(1, result.element);
  return {.kind = TaskKind::Scatter,
          .operands = {result, task.operands[0], task.operands[1]},
          .results = {result},
          .program = b.finish({b.apply(opcodeOf(task.combine), old, update)})};
}

std::vector<Tensor> evaluateSegments(const Task &task, Operands operands) {
  const auto &[type, shape] = task.results[0];
  Tensor identity = allocate({type, {}});
  uint64_t bits = identityOf(task.combine, type);
  std::memcpy(identity.data.get(), &bits, sizeOf(type));
  TensorView target{identity, IndexMap::select(shape, {-1, -1}, 0)};
  return scatter.evaluate(asScatter(task), std::array{target, operands[0], operands[1]});
}

Rule segmentsRule(const Task &task, const Choice &) {
  enum : int64_t { Rows, Columns, Inner };
  Rule rule = indexingRule(task);
  rule.axes.push_back({"inner", task.operands[0].shape[0], Split::Coarsely, 2, true});
  rule.operands = {{I32, {Inner}, {Inner}},
                   {task.results[0].element, {Inner, Columns}, {Inner, Columns}}};
  return rule;
}

std::optional<uint64_t> skippedIndices(const Task &, size_t operand) {
  return scatter.padding({}, operand + 1);
}

void lowerSegments(Site &site) {
  bool isPartial = site.results[0].rank() == 3;
  Slot out = isPartial ? site.results[0].at(0) : site.results[0];
  ScalarType type = out.layout.type;
  Call start = fillCall(out.offset, out.layout.storage().chunkBytes, type,
                        identityOf(site.task.combine, type));
  start.writes[0].buffer = out.buffer;
  site.program.before.push_back({start});

  Task task = asScatter(site.task);
  Site part{task, site.target, {out, site.operands[0], site.operands[1]}, {out}};
  scatter.lower(part);
  for (auto &[call, counterSteps, outerAdvance] : part.program.body)
    site.add(call, isPartial ? prefixed(0, counterSteps) : counterSteps);
}

} // namespace

const OpDefinition segments = {
    .verify = verifySegments,
    .evaluate = evaluateSegments,
    .narrowing = narrows<Narrowing::Never>,
    .multiplyAdds = noMultiplyAdds,
    .forms = oneForm,
    .rule = segmentsRule,
    .finisher = reductionOfParts,
    .aliasing = neverInPlace,
    .padding = skippedIndices,
    .broadcastsFrom = storesBroadcasts,
    .lower = lowerSegments,
    .cost = costOfCalls,
};

} // namespace tilec::ops
