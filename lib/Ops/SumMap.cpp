// A map, some of whose operands have a further first axis, of partial results that are added first.

#include "Common/Parts.h"

namespace tilec {
namespace ops {
namespace {

/// One call reads every part, which gets slow and large beyond this.
constexpr int64_t mostPartsInOneMap = 24;

bool hasParts(const Task &task, size_t operand) {
  return task.operands[operand].shape.size() == task.results[0].shape.size() + 1;
}

/// The number of parts, or 0.
int64_t partsOf(const Task &task) {
  for (size_t i = 0; i < task.operands.size(); ++i)
    if (hasParts(task, i))
      return task.operands[i].shape[0];
  return 0;
}

void verifySumMap(const Task &task) {
  require(partsOf(task), "needs an operand with parts");
  Task plain = task;
  for (size_t i = 0; i < task.operands.size(); ++i)
    if (Shape &shape = plain.operands[i].shape; hasParts(task, i) && shape[0] == partsOf(task))
      shape.erase(shape.begin());
  map.verify(plain);
}

std::vector<Tensor> evaluateSumMap(const Task &, Operands) {
  fail("'sum_map' exists only in a plan, and cannot be evaluated");
}

Rule sumMapRule(const Task &task, const Choice &form) {
  Rule rule = elementwiseRule(task, form);
  rule.inner = std::ssize(rule.axes);
  rule.axes.push_back({"parts", partsOf(task), Split::Never});
  for (size_t i = 0; i < task.operands.size(); ++i)
    if (hasParts(task, i))
      rule.operands[i] = withInner(rule.operands[i], rule.inner, false);
  return rule;
}

std::optional<size_t> readsAnyBroadcast(const Task &, size_t) { return 0; }

void addAsOneMap(Site &site) {
  ScalarBuilder b;
  std::vector<Slot> inputs;
  std::vector<Id> arguments;
  auto read = [&](const Slot &slot) {
    inputs.push_back(slot);
    return b.input(inputs.size() - 1, slot.layout.type);
  };
  for (const Slot &operand : site.operands) {
    bool isSummed = hasParts(site.task, arguments.size());
    Id value = read(isSummed ? operand.at(0) : operand);
    for (int64_t part = 1; isSummed && part < operand.block(0); ++part)
      value = b.apply(Opcode::Add, value, read(operand.at(part)));
    arguments.push_back(value);
  }
  addMap(site, b.finish(b.splice(site.task.program, arguments)), inputs, site.results);
}

void lowerSumMap(Site &site) {
  LocalProgram before = site.program;
  std::vector<Slot> inputs = site.operands;
  bool isResultFree = site.results.size() == 1;
  int64_t parts = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!hasParts(site.task, i))
      continue;
    const Slot &terms = site.operands[i];
    bool sumsIntoResult =
        site.results[0].layout.type == terms.layout.type && std::exchange(isResultFree, false);
    inputs[i] = sumsIntoResult ? site.results[0] : site.scratch(terms.at(0).layout);
    addSumOfParts(site, terms, inputs[i]);
    parts += terms.block(0);
  }
  addMap(site, site.task.program, inputs, site.results);
  if (parts <= mostPartsInOneMap)
    site.tryInstead(before, [&] { addAsOneMap(site); });
}

} // namespace

const OpDefinition sum_map = {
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

std::optional<Signature> fusedWithSum(const Signature &signature, std::span<const size_t> operands,
                                      int64_t parts) {
  Signature fused = signature;
  Task &task = fused.task;
  // The parts of a scalar would lie side by side, and a kernel reads aligned rows.
  if (task.results[0].shape.empty())
    return std::nullopt;
  if (task.kind == TaskKind::Gelu)
    task.program = ops::geluProgram(task);
  else if (task.kind != TaskKind::Map)
    return std::nullopt;
  task.kind = TaskKind::SumMap;
  for (size_t operand : operands)
    fused.stored[operand] = task.operands[operand].shape =
        ops::prefixed(parts, fused.stored[operand]);
  fused.finishes = true;
  return fused;
}

} // namespace tilec
