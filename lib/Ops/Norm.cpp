// x [R,W], gain [W], and bias [W] unless `form` is Rms → [R,W]. `factor` is the epsilon.
// If `form` is Moments: x [P,R,W] → the f32 means [P,R] and variances [P,R].

#include "Common/Rows.h"

namespace tilec::ops {
namespace {

bool takesMoments(const Task &task) { return task.form == NormForm::Moments; }

void verifyNorm(const Task &task) {
  ScalarType type = floatTypeOf(task);
  if (takesMoments(task)) {
    const Shape &shape = shapeOf(task, 0, 3);
    expect(task.operands, {task.operands[0]}, "operand");
    return expect(task.results, Types(2, {F32, {shape[0], shape[1]}}), "result");
  }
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

std::vector<Tensor> evaluateMoments(const Task &task, const TensorView &operand) {
  Tensor means = allocate(task.results[0]), variances = allocate(task.results[1]);
  Matrices x(operand);
  std::vector<float> values(paddedWidth(x.width));
  for (int64_t row = 0; row < x.count * x.rows; ++row) {
    loadFloats(x[row / x.rows].at(row % x.rows, 0), values.data(), 0, 1, x.width);
    Moments moments = momentsOf(values.data(), x.width, /*centred=*/true);
    means.as<float>()[row] = moments.mean;
    variances.as<float>()[row] = moments.variance;
  }
  return {means, variances};
}

std::vector<Tensor> evaluateNorm(const Task &task, Operands operands) {
  if (takesMoments(task))
    return evaluateMoments(task, operands[0]);
  bool centred = task.form != NormForm::Rms;
  std::vector<float> gain = paddedRow(operands[1]);
  std::vector<float> bias = centred ? paddedRow(operands[2]) : std::vector<float>();
  return {changeRows(task, operands[0], [&](float *row, int64_t width) {
    normalizeRow(row, momentsOf(row, width, centred), static_cast<float>(task.factor), gain.data(),
                 centred ? bias.data() : nullptr, width);
  })};
}

/// With `swap` the parts of a row lie on neighbouring tiles.
Rule momentsRule(const Task &task, const Choice &form) {
  const auto &[type, shape] = task.operands[0];
  int64_t parts = form.swap, rows = !form.swap, width = 2;
  Rule rule;
  rule.axes.resize(3);
  rule.axes[parts] = {"parts", shape[0], Split::Finely};
  rule.axes[rows] = {"rows", shape[1]};
  rule.axes[width] = {"width", shape[2], Split::Never, 8 / sizeOf(type)};
  rule.operands = {{type, {parts, rows, width}, {parts, rows, width}}};
  rule.results.assign(2, {F32, {parts, rows}, {parts, rows}});
  return rule;
}

std::vector<Choice> normForms(const Task &task) {
  return takesMoments(task) ? eitherWayRound(task) : oneForm(task);
}

Rule normRule(const Task &task, const Choice &form) {
  if (takesMoments(task))
    return momentsRule(task, form);
  Rule rule = rowRule(task, form);
  // Every tile needs the whole gain and bias.
  rule.prefersPairs = true;
  return rule;
}

void lowerMoments(Site &site) {
  auto rowsOf = [](const Slot &slot) {
    return slot.operand({slot.storage.strides[1]}, {slot.storage.strides[0]});
  };
  const Slot &x = site.operands[0];
  site.add({.kernel = Kernel::Norm,
            .rows = x.block(1),
            .width = x.layout.axes[2].extent,
            .form = NormForm::Moments,
            .times = {x.block(0)},
            .reads = {rowsOf(x)},
            .writes = {rowsOf(site.results[0]), rowsOf(site.results[1])}});
}

void lowerNorm(Site &site) {
  if (takesMoments(site.task))
    return lowerMoments(site);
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

Aliasing overwritesRows(const Task &task, size_t operand) {
  return takesMoments(task) ? Aliasing::Never : mayOverwriteFirst(task, operand);
}

} // namespace

const OpDefinition norm = {
    .verify = verifyNorm,
    .evaluate = evaluateNorm,
    .narrowing = narrows<Narrowing::WithOperands>,
    .multiplyAdds = noMultiplyAdds,
    .forms = normForms,
    .rule = normRule,
    .finisher = leavesNoParts,
    .aliasing = overwritesRows,
    .padding = anyPadding,
    .broadcastsFrom = storesBroadcasts,
    .lower = lowerNorm,
    .cost = costOfCalls,
};

} // namespace tilec::ops
