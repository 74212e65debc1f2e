#include "Serial.h"

namespace tilec::ops {

void verifySerial(const Task &task, bool keepsSteps) {
  const Shape &steps = firstOperand(task).shape;
  require(!steps.empty() && task.operands.size() > task.results.size(), "needs an axis to walk");
  Shape rest(steps.begin() + 1, steps.end());
  Types wanted =
      withShape({task.operands.begin(), task.operands.end() - std::ssize(task.results)}, steps);
  std::ranges::copy(withShape(task.results, rest), std::back_inserter(wanted));
  expect(task.operands, wanted, "operand");
  expect(task.results, withShape(task.results, keepsSteps ? steps : rest), "result");
  verifyProgram(task, task.operands);
}

HostLoop loopOverSteps(const Task &task, Operands elements) {
  HostLoop loop(task.program, rotated(task.operands[0].shape), 1);
  for (const TensorView &element : elements)
    loop.read(rotated(streamOf(element)));
  return loop;
}

std::vector<Slot> initialValues(const Site &site) {
  return {site.operands.end() - std::ssize(site.results), site.operands.end()};
}

Call serialCall(const Site &site, const ScalarProgram &program, int64_t first, int64_t count,
                const std::vector<Slot> &from, const std::vector<Slot> &to, bool advance) {
  size_t walked = site.operands.size() - to.size();
  ShardLoops loops(to[0]);
  for (size_t i = 0; i < walked; ++i)
    loops.read(site.operands[i].at(first));
  for (const Slot &slot : from)
    loops.read(slot);
  for (const Slot &slot : to)
    loops.write(slot);

  Call call = loops.loop(program);
  call.extents.push_back(count);
  call.serialLoops = 1;
  for (size_t i = 0; i < walked; ++i)
    call.reads[i].strides.push_back(site.operands[i].storage.strides[0]);
  for (size_t i = 0; i < to.size(); ++i) {
    int64_t stride = advance ? site.results[i].storage.strides[0] : 0;
    call.reads[walked + i].strides.push_back(stride);
    call.writes[i].strides.push_back(stride);
  }
  return call;
}

} // namespace tilec::ops
