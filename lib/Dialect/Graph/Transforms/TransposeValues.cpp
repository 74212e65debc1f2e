#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "tilec/Task/ScalarBuilder.h"

using namespace mlir;

namespace tilec::graph {
namespace {

using enum ScalarType;

constexpr int64_t panel = 16;

/// A product of their own could give the values transposed, but one that gives the keys too cannot.
/// The identity makes NaNs of a panel's values beside one that is not finite: docs/precision.md.
bool areJoinedWithKeys(Value values) {
  auto [base, view, fill] = termOf(values);
  auto isProduct = [](Value value) { return termOf(value).base.getDefiningOp<ContractOp>(); };
  auto map = base.getDefiningOp<MapOp>();
  return (isProduct(base) || (map && llvm::any_of(map.getInputs(), isProduct))) &&
         view.isInjective() && product(view.shape()) < product(shapeOf(base));
}

Value identity(Builder &builder) {
  ScalarBuilder b;
  ScalarBuilder::Id onDiagonal = b.compare(Equal, b.input(0, I64), b.input(1, I64));
  Shape shape = {panel, panel};
  return builder.map(b.finish({b.select(onDiagonal, b.number(F16, 1), b.number(F16, 0))}),
                     {builder.iota(shape, 0), builder.iota(shape, 1)}, shape)[0];
}

} // namespace

void transposeValues(func::FuncOp function) {
  // A ragged last panel of keys costs another phase, which only many values repay.
  constexpr int64_t manyForATile = 256;
  int64_t many = manyForATile * targetOf(function->getParentOfType<ModuleOp>()).totalTiles();
  function.walk([&](AttentionOp attention) {
    Value values = attention->getOperand(2);
    Shape shape = shapeOf(values);
    int64_t heads = shape[0], keys = roundUp(shape[1], panel), panels = shape[2] / panel;
    if (elementOf(values) != F16 || isEmpty(values) || shape[2] % panel ||
        (keys != shape[1] && product(shape) < many) || !areJoinedWithKeys(values))
      return;
    OpBuilder ops(attention);
    Builder builder(ops, attention.getLoc());
    Value rows =
        builder.reshape(builder.sliceAlong(values, 1, 0, keys), {heads, keys, panels, panel});
    Value turned = builder.contract(identity(builder), builder.group(rows, {{0, 2, 1}, {3}}), F16);
    if (StringRef name = nameOf(attention.getOperation()); !name.empty())
      setName(termOf(turned).base.getDefiningOp(), (name + "/values").str());
    turned =
        builder.group(builder.reshape(turned, {panel, heads, panels, keys}), {{1}, {3}, {2, 0}});
    attention->setOperand(2, builder.sliceAlong(turned, 1, 0, shape[1]));
  });
  tidy(function);
}

} // namespace tilec::graph
