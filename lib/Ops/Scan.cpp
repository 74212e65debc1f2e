// As a fold, but the results are [K,…]: the running values after each step.

#include "Common/Serial.h"

namespace tilec::ops {
namespace {

void verifyScan(const Task &task) { verifySerial(task, /*keepsSteps=*/true); }

std::vector<Tensor> evaluateScan(const Task &task, Operands operands) {
  HostLoop loop = loopOverSteps(task, operands.first(operands.size() - task.results.size()));
  std::vector<Tensor> results;
  for (const TensorView &initial : operands.last(task.results.size())) {
    // The initial values lie just before the result, so each step reads the row before its own.
    const TensorType &type = task.results[results.size()];
    Strided history = Strided::dense(allocateLonger(type));
    writeView(initial, history.data);
    loop.read(rotated(history));
    results.push_back(
        {type.element, type.shape, {history.storage.data, history.data + history.strides[0]}});
  }
  for (const Tensor &result : results)
    loop.write(rotated(Strided::dense(result)));
  loop.run();
  return results;
}

Rule scanRule(const Task &task, const Choice &form) {
  return walkingRule(task, form, Split::Never);
}

void lowerScan(Site &site) {
  auto resultsAt = [&](int64_t step) {
    std::vector<Slot> rows;
    for (const Slot &result : site.results)
      rows.push_back(result.at(step));
    return rows;
  };
  const ScalarProgram &program = site.task.program;
  site.add(serialCall(site, program, 0, 1, initialValues(site), resultsAt(0), false));
  if (int64_t rest = site.operands[0].block(0) - 1)
    site.add(serialCall(site, program, 1, rest, resultsAt(0), resultsAt(1), true));
}

} // namespace

const OpDefinition scan = {
    .verify = verifyScan,
    .evaluate = evaluateScan,
    .narrowing = narrows<Narrowing::AsWritten>,
    .multiplyAdds = noMultiplyAdds,
    .forms = eitherWayRound,
    .rule = scanRule,
    .finisher = leavesNoParts,
    .aliasing = neverInPlace,
    .padding = anyPadding,
    .broadcastsFrom = broadcastsInSteps,
    .lower = lowerScan,
    .cost = costOfCalls,
};

} // namespace tilec::ops
