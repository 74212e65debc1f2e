// A map, one of whose operands has a further first axis, of partial results that are added first.

#include "Common/Parts.h"

namespace tilec {
namespace ops {
namespace {

/// One call reads every part, which gets slow and large beyond this.
constexpr int64_t mostPartsInOneMap = 24;

size_t summedOperand(const Task &task) {
  return std::ranges::find(task.operands, task.results[0].shape.size() + 1,
                           [](const TensorType &type) { return type.shape.size(); }) -
         task.operands.begin();
}

void verifySumMap(const Task &task) {
  size_t summed = summedOperand(task);
  require(summed < task.operands.size(), "needs an operand with parts");
  Task plain = task;
  plain.operands[summed].shape.erase(plain.operands[summed].shape.begin());
  map.verify(plain);
}

std::vector<Tensor> evaluateSumMap(const Task &, Operands) {
  fail("'sum_map' exists only in a plan, and cannot be evaluated");
}

Rule sumMapRule(const Task &task, const Choice &form) {
  Rule rule = elementwiseRule(task, form);
  size_t summed = summedOperand(task);
  rule.inner = std::ssize(rule.axes);
  rule.axes.push_back({"parts", task.operands[summed].shape[0], Split::Never});
  rule.operands[summed] = withInner(rule.operands[summed], rule.inner, false);
  return rule;
}

std::optional<size_t> readsAnyBroadcast(const Task &, size_t) { return 0; }

void addAsOneMap(Site &site, size_t summed) {
  ScalarBuilder b;
  std::vector<Slot> inputs;
  std::vector<Id> arguments;
  auto read = [&](const Slot &slot) {
    inputs.push_back(slot);
    return b.input(inputs.size() - 1, slot.layout.type);
  };
  for (const Slot &operand : site.operands) {
    bool hasParts = arguments.size() == summed;
    Id value = read(hasParts ? operand.at(0) : operand);
    for (int64_t part = 1; hasParts && part < operand.block(0); ++part)
      value = b.apply(Opcode::Add, value, read(operand.at(part)));
    arguments.push_back(value);
  }
  addMap(site, b.finish(b.splice(site.task.program, arguments)), inputs, site.results);
}

void lowerSumMap(Site &site) {
  size_t summed = summedOperand(site.task);
  const Slot &parts = site.operands[summed];
  LocalProgram before = site.program;
  std::vector<Slot> inputs = site.operands;
  bool sumsIntoResult =
      site.results.size() == 1 && site.results[0].layout.type == parts.layout.type;
  inputs[summed] = sumsIntoResult ? site.results[0] : site.scratch(parts.at(0).layout);
  addSumOfParts(site, parts, inputs[summed]);
  addMap(site, site.task.program, inputs, site.results);
  if (parts.block(0) <= mostPartsInOneMap)
    site.tryInstead(before, [&] { addAsOneMap(site, summed); });
}

} // namespace

const OpDefinition sum_map = {
    // NOLINT(readability-identifier-naming): the op's mnemonic
    .verify = verifySumMap,
    .evaluate = evaluateSumMap,
    .narrowing = narrows<Narrowing::AsWritten>,
    .multiplyAdds = noMultiplyAdds,
    .forms = elementwiseForms,
    .rule = sumMapRule,
    .finisher = leavesNoParts,
    .aliasing = neverInPlace,
    .padding = anyPadding,
    .broadcastsFrom = readsAnyBroadcast,
    .lower = lowerSumMap,
    .cost = costOfCalls,
};

} // namespace ops

std::optional<Signature> fusedWithSum(const Signature &signature, size_t operand, int64_t parts) {
  Signature fused = signature;
  Task &task = fused.task;
  if (task.kind == TaskKind::Gelu)
    task.program = ops::geluProgram(task);
  else if (task.kind != TaskKind::Map)
    return std::nullopt;
  task.kind = TaskKind::SumMap;
  fused.stored[operand] = task.operands[operand].shape =
      ops::prefixed(parts, fused.stored[operand]);
  fused.finishes = true;
  return fused;
}

} // namespace tilec
