// f16 x, i32 [] scale → the f8 codes of x / 2^scale.

#include "Common/Parts.h"

namespace tilec::ops {
namespace {

void verifyQuantize(const Task &task) {
  const Shape &shape = firstOperand(task).shape;
  require(isF8(task.results[0].element), "gives f8");
  expectSignature(task, {{F16, shape}, {I32, {}}}, {task.results[0].element, shape});
}

std::vector<Tensor> evaluateQuantize(const Task &task, Operands operands) {
  return {
      convertFloats(materialize(operands[0]), task.results[0].element, scaleOf(operands[1], 1))};
}

/// A matrix can also be written in the panels of 32 that an f8 product reads. With `swap` it is
/// read in the panels of 16 that a product writes.
std::vector<Choice> quantizeForms(const Task &task) {
  std::vector<Choice> forms = elementwiseForms(task);
  if (task.results[0].shape.size() == 2)
    forms.insert(forms.end(),
                 {{.panelAxis = 1, .panel = 32}, {.swap = true, .panelAxis = 1, .panel = 32}});
  return forms;
}

Rule quantizeRule(const Task &task, const Choice &form) {
  Rule rule = elementwiseRule(task, form);
  rule.operands[1] = {I32};
  if (form.swap)
    rule.operands[0].panels[1] = 16;
  return rule;
}

void lowerQuantize(Site &site) {
  const Slot &x = site.operands[0], &y = site.results[0];
  Call call = castCall(x, y);
  if (y.rank() == 2 && x.layout.axes[1].panel != y.layout.axes[1].panel)
    call = {.kernel = Kernel::CastPanel,
            .rows = y.block(0),
            .width = y.block(1),
            .reads = {x.operand({32, x.storage.panelStrides[1]})},
            .writes = {y.operand({y.storage.panelStrides[1]})}};
  call.reads.push_back(site.operands[1].operand());
  site.add(std::move(call));
}

} // namespace

const OpDefinition quantize = {
    .verify = verifyQuantize,
    .evaluate = evaluateQuantize,
    .narrowing = narrows<Narrowing::AsWritten>,
    .multiplyAdds = noMultiplyAdds,
    .forms = quantizeForms,
    .rule = quantizeRule,
    .finisher = leavesNoParts,
    .aliasing = neverInPlace,
    .padding = anyPadding,
    .broadcastsFrom = storesBroadcasts,
    .lower = lowerQuantize,
    .cost = costOfCalls,
};

} // namespace tilec::ops
