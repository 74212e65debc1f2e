// n operands [K,…] and m initial values […] → m final values, by `program` in ascending k.

#include "Common/Serial.h"

namespace tilec::ops {
namespace {

void verifyFold(const Task &task) { verifySerial(task, /*keepsSteps=*/false); }

std::vector<Tensor> evaluateFold(const Task &task, Operands operands) {
  HostLoop loop = loopOverSteps(task, operands.first(operands.size() - task.results.size()));
  std::vector<Tensor> results;
  for (const TensorView &initial : operands.last(task.results.size())) {
    const Tensor &running = results.emplace_back(allocate(task.results[results.size()]));
    writeView(initial, running.data.get());
    loop.read(Strided::dense(running));
  }
  for (const Tensor &running : results)
    loop.write(Strided::dense(running));
  loop.run();
  return results;
}

Rule foldRule(const Task &task, const Choice &form) {
  Rule rule = walkingRule(task, form, Split::Never);
  rule.allowsChunks = true;
  return rule;
}

/// The fold's program, changed to keep its running values once the loop passes `extent`.
ScalarProgram stoppingAt(const Site &site, size_t loop, int64_t extent) {
  ScalarBuilder b;
  std::vector<Id> inputs;
  for (const Slot &slot : site.operands)
    inputs.push_back(b.input(inputs.size(), slot.layout.type));
  std::vector<Id> results = b.splice(site.task.program, inputs);
  Id inside = b.compare(Less, b.index(loop, I32), b.integer(I32, extent));
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = b.select(inside, results[i], inputs[inputs.size() - results.size() + i]);
  return b.finish(results);
}

void lowerFold(Site &site) {
  std::vector<Slot> initial = initialValues(site);
  for (size_t i = 0; i < initial.size(); ++i)
    site.program.before.push_back({copyCall(initial[i], site.results[i], site.target)});

  const AxisLayout &steps = site.operands[0].layout.axes[0];
  Call call =
      serialCall(site, site.task.program, 0, steps.block, site.results, site.results, false);
  if (steps.block * steps.chunks > steps.extent) {
    call.program = stoppingAt(site, call.extents.size() - 1, steps.extent);
    call.counters.resize(call.extents.size());
    call.counters.back().advance = {steps.period};
  }
  site.add(std::move(call));
}

} // namespace

const OpDefinition fold = {
    .verify = verifyFold,
    .evaluate = evaluateFold,
    .narrowing = narrows<Narrowing::AsWritten>,
    .multiplyAdds = noMultiplyAdds,
    .forms = eitherWayRound,
    .rule = foldRule,
    .finisher = leavesNoParts,
    .aliasing = neverInPlace,
    .padding = anyPadding,
    .broadcastsFrom = broadcastsInSteps,
    .lower = lowerFold,
    .cost = costOfCalls,
};

} // namespace tilec::ops
