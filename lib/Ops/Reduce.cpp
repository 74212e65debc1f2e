// x [K,…] → […], by `combine`, in any order.

#include "tilec/Kernels/Reduce.h"
#include "Common/Parts.h"

namespace tilec::ops {
namespace {

void verifyReduce(const Task &task) {
  const auto &[type, shape] = firstOperand(task);
  require(!shape.empty(), "needs an axis to reduce");
  require(task.disjoint || !isFloat(type) || type == F16 || type == F32,
          "works on integers, f16 or f32");
  expectSignature(task, {task.operands[0]}, {type, Shape(shape.begin() + 1, shape.end())});
}

std::vector<Tensor> evaluateReduce(const Task &task, Operands operands) {
  Tensor x = materialize(rotateAxes(operands[0])), result = allocate(task.results[0]);
  Combine combine = task.disjoint ? Combine::Or : task.combine;
  if (task.disjoint || !isFloat(x.type) || !isFloat(result.type))
    x = convert(x, result.type);
  int64_t width = x.shape.back();
  forEachPiece(result.elements(), width, [&](int64_t first, int64_t count) {
    reduceRows(combine, rowsOf(x, width).at(first, 0), rowsOf(result, 1).at(first, 0), count,
               width);
  });
  return {result};
}

/// `reduce_parts` knows two combinations. `reduce_rows`, the swapped form, sums floats only in f32.
std::vector<Choice> reduceForms(const Task &task) {
  const auto &[type, shape] = task.results[0];
  bool byParts = task.combine <= Combine::Max && !shape.empty();
  bool byRows = !task.disjoint && !(task.combine == Combine::Sum && type == F16);
  if (!byParts && byRows)
    return {{.swap = true}};
  std::vector<Choice> forms = elementwiseForms(task);
  if (byRows)
    forms.push_back({.swap = true});
  return forms;
}

Rule reduceRule(const Task &task, const Choice &form) {
  return walkingRule(task, form, Split::Coarsely);
}

std::optional<uint64_t> identityPadding(const Task &task, size_t) {
  return identityOf(task.combine, task.operands[0].element);
}

Call reduceRowsCall(const Slot &x, const Slot &out, Combine combine) {
  Call call{.kernel = Kernel::ReduceRows,
            .width = x.block(0),
            .combine = combine,
            .reads = {x.operand({0})},
            .writes = {out.operand({sizeOf(out.layout.type)})}};
  for (size_t axis = out.rank(); axis-- > 0;) {
    int64_t from = x.storage.strides[axis + 1], to = out.storage.strides[axis];
    if (axis + 1 == out.rank()) {
      call.rows = out.block(axis);
      call.reads[0].strides = {from};
    } else if (call.times.empty() && to == call.rows * sizeOf(out.layout.type)) {
      call.rows *= out.block(axis);
    } else if (out.block(axis) > 1) {
      call.times.push_back(out.block(axis));
      call.reads[0].times.push_back(from);
      call.writes[0].times.push_back(to);
    }
  }
  return call;
}

void lowerReduce(Site &site) {
  const Slot &x = site.operands[0];
  Slot out = site.results[0].rank() == x.rank() ? site.results[0].at(0) : site.results[0];
  if (x.layout.order.back() == 0)
    site.add(reduceRowsCall(x, out, site.task.combine));
  else if (site.task.combine == Combine::Sum && !site.task.disjoint)
    addSumOfParts(site, x, out);
  else
    site.add(reducePartsCall(x, out, site.task.combine, site.task.disjoint));
}

} // namespace

const OpDefinition reduce = {
    .verify = verifyReduce,
    .evaluate = evaluateReduce,
    .narrowing = narrows<Narrowing::Never>,
    .multiplyAdds = noMultiplyAdds,
    .forms = reduceForms,
    .rule = reduceRule,
    .finisher = reductionOfParts,
    .aliasing = neverInPlace,
    .padding = identityPadding,
    .broadcastsFrom = storesBroadcasts,
    .lower = lowerReduce,
    .cost = costOfCalls,
};

} // namespace tilec::ops
