// x [R,W] → the softmax of each row.

#include "Common/Blend.h"
#include "Common/Rows.h"

namespace tilec::ops {
namespace {

void verifySoftmax(const Task &task) {
  TensorType x{floatTypeOf(task), shapeOf(task, 0, 2)};
  expectSignature(task, {x}, x);
}

std::vector<Tensor> evaluateSoftmax(const Task &task, Operands operands) {
  return {changeRows(task, operands[0], [&](float *row, int64_t width) {
    SoftmaxTotals totals = exponentiateRow(row, static_cast<float>(task.factor), width, width);
    scaleRow(row, reciprocalOfSum(task, totals.sum), width);
  })};
}

/// The kernel leaves its values unnormalised, so two maps follow it.
void lowerSoftmax(Site &site) {
  const Slot &x = site.operands[0], &y = site.results[0];
  ScalarType type = x.layout.type;
  int64_t rows = x.block(0), width = x.layout.axes[1].extent;
  Slot maxima = site.scratch(Layout::whole(F32, {rows})), sums = site.scratch(maxima.layout);
  Slot weights = site.scratch(Layout::whole(type, {rows}));
  site.add({.kernel = Kernel::Softmax,
            .rows = rows,
            .width = width,
            .counters = {{width}},
            .reads = {x.operand({x.storage.strides[0]})},
            .writes = {y.operand({y.storage.strides[0]}), maxima.operand({4}), sums.operand({4})}});
  ScalarBuilder b;
  Id weight = b.convert(reciprocal(b, b.input(0, F32), site.task.guarded), type);
  site.add(mapCall(b.finish({weight}), {sums}, {weights}, site.target));
  site.add(mapCall(weightedSum(1, type), {y, weights}, {y}, site.target));
}

} // namespace

const OpDefinition softmax = {
    .verify = verifySoftmax,
    .evaluate = evaluateSoftmax,
    .narrowing = narrows<Narrowing::WithOperands>,
    .multiplyAdds = noMultiplyAdds,
    .forms = oneForm,
    .rule = rowRule,
    .finisher = leavesNoParts,
    .aliasing = mayOverwriteFirst,
    .padding = anyPadding,
    .broadcastsFrom = storesBroadcasts,
    .lower = lowerSoftmax,
    .cost = costOfCalls,
};

} // namespace tilec::ops
