// x [R,W], gain [W], and bias [W] unless `form` is Rms → [R,W]. `factor` is the epsilon.

#include "Common/Rows.h"

namespace tilec::ops {
namespace {

void verifyNorm(const Task &task) {
  ScalarType type = floatTypeOf(task);
  require(task.form == NormForm::Layer || task.form == NormForm::Rms, "is a layer or an rms norm");
  Types operands(task.form == NormForm::Rms ? 2 : 3, {type, {shapeOf(task, 0, 2)[1]}});
  operands[0] = task.operands[0];
  expectSignature(task, operands, operands[0]);
}

std::vector<float> paddedRow(const TensorView &view) {
  Tensor row = materialize(view);
  std::vector<float> values(paddedWidth(row.elements()));
  loadFloats(rowsOf(row, 0), values.data(), 0, 1, row.elements());
  return values;
}

std::vector<Tensor> evaluateNorm(const Task &task, Operands operands) {
  bool centred = task.form != NormForm::Rms;
  std::vector<float> gain = paddedRow(operands[1]);
  std::vector<float> bias = centred ? paddedRow(operands[2]) : std::vector<float>();
  return {changeRows(task, operands[0], [&](float *row, int64_t width) {
    normalizeRow(row, momentsOf(row, width, centred), static_cast<float>(task.factor), gain.data(),
                 centred ? bias.data() : nullptr, width);
  })};
}

Rule normRule(const Task &task, const Choice &form) {
  Rule rule = rowRule(task, form);
  // Every tile needs the whole gain and bias.
  rule.prefersPairs = true;
  return rule;
}

void lowerNorm(Site &site) {
  const Slot &x = site.operands[0], &y = site.results[0];
  Call call{.kernel = Kernel::Norm,
            .rows = x.block(0),
            .width = x.layout.axes[1].extent,
            .form = site.task.form,
            .factor = site.task.factor,
            .reads = {x.operand({x.storage.strides[0]})},
            .writes = {y.operand({y.storage.strides[0]})}};
  for (size_t i = 1; i < site.operands.size(); ++i)
    call.reads.push_back(site.operands[i].operand());
  site.add(std::move(call));
}

} // namespace

const OpDefinition norm = {
    .verify = verifyNorm,
    .evaluate = evaluateNorm,
    .narrowing = narrows<Narrowing::WithOperands>,
    .multiplyAdds = noMultiplyAdds,
    .forms = oneForm,
    .rule = normRule,
    .finisher = leavesNoParts,
    .aliasing = mayOverwriteFirst,
    .padding = anyPadding,
    .broadcastsFrom = storesBroadcasts,
    .lower = lowerNorm,
    .cost = costOfCalls,
};

} // namespace tilec::ops
