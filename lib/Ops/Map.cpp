// `program` at each point of tensors of one shape.

#include "Common/Parts.h"
#include "tilec/Evaluator/HostLoop.h"

namespace tilec::ops {
namespace {

void verifyMap(const Task &task) {
  expect(task.operands, withShape(task.operands, task.results[0].shape), "operand");
  expect(task.results, withShape(task.results, task.results[0].shape), "result");
  verifyProgram(task, task.operands);
}

Aliasing mayOverwriteAny(const Task &, size_t) { return Aliasing::May; }
std::optional<size_t> readsAnyBroadcast(const Task &, size_t) { return 0; }

bool isPlainCast(const Call &map) {
  const std::vector<Instruction> &code = map.program.instructions;
  auto between = [&](ScalarType a, ScalarType b) { return code[0].type == a && code[1].type == b; };
  return map.kernel == Kernel::Map && map.rows == 1 && map.times.empty() && code.size() == 2 &&
         map.reads.size() == 1 && map.writes.size() == 1 && map.reads[0].strides[1] &&
         code[1].opcode == Opcode::Convert && (between(F16, F32) || between(F32, F16));
}

void lowerMap(Site &site) {
  Call map = mapCall(site.task.program, site.operands, site.results, site.target);
  if (!isPlainCast(map))
    return addMap(site, site.task.program, site.operands, site.results);
  Call cast = castCall(site.operands[0], site.results[0]);
  cast.width = map.width;
  site.add(cheapest({map, cast}, site.target));
}

} // namespace

const OpDefinition map = {
    .verify = verifyMap,
    .evaluate = evaluateMap,
    .narrowing = narrows<Narrowing::ByInstruction>,
    .multiplyAdds = noMultiplyAdds,
    .forms = elementwiseForms,
    .rule = elementwiseRule,
    .finisher = leavesNoParts,
    .aliasing = mayOverwriteAny,
    .padding = anyPadding,
    .broadcastsFrom = readsAnyBroadcast,
    .lower = lowerMap,
    .cost = costOfCalls,
};

} // namespace tilec::ops
