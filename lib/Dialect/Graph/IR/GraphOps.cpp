#include "tilec/Dialect/Graph/IR/GraphOps.h"

#include "tilec/Dialect/Graph/State.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "tilec/Dialect/Graph/IR/dialect-defs.inc"
#define GET_ATTRDEF_CLASSES
#include "tilec/Dialect/Graph/IR/attrdef-defs.inc"
#define GET_OP_CLASSES
#include "tilec/Dialect/Graph/IR/op-defs.inc"

namespace tilec {

void verifyView(const IndexMap &map, const Shape &source, const Shape &result) {
  Shape extents = map.extents();
  auto isComplete = [&](const Linear &value) { return value.steps.size() == extents.size(); };
  if (!llvm::all_of(map.source, isComplete) ||
      !std::ranges::all_of(map.guards, isComplete, &Guard::value) ||
      llvm::any_of(extents, [](int64_t extent) { return extent < 1; }))
    fail("its index map needs positive digits, and a step for each");
  if (map.shape() != result)
    fail("its index map gives another shape than its result has");
  if (!map.fits(source))
    fail("its index map reaches outside its source");
}

void verifyRepeatTypes(Operation *repeat, int64_t count, RowType rowType) {
  Block &body = repeat->getRegion(0).front();
  size_t carried = repeat->getNumOperands();
  if (body.empty() || body.back().getNumOperands() != repeat->getNumResults() ||
      !llvm::all_equal({TypeRange(repeat->getOperands()), TypeRange(body.getArguments()),
                        TypeRange(repeat->getResults().take_front(carried)),
                        TypeRange(body.back().getOperands().take_front(carried))}))
    fail("its operands, arguments, yields and results must have the same types");
  for (OpResult stack : repeat->getResults().drop_front(carried))
    if (rowType(stack.getType(), count) !=
        body.back().getOperand(stack.getResultNumber()).getType())
      fail("result {} must be a stack of the {} rows that it yields", stack.getResultNumber(),
           count);
}

void verifyHostView(Operation *op, int64_t array, const IndexMap &view, const Shape &shape) {
  verifyView(view, {elementsOfHostArray(op, array)}, shape);
  if (!view.isInjective() || !view.guards.empty())
    fail("the host exchanges each value with one tile, once");
}

void verifySlice(Operation *slice, int64_t count, RowType rowType) {
  Value source = slice->getOperand(0);
  if (source.getParentBlock() == slice->getBlock())
    fail("needs a value from outside its repeat");
  if (rowType(source.getType(), count) != slice->getResult(0).getType())
    fail("needs a stack of {} rows of its result's type", count);
}

TensorType verifyLayers(Operation *user, ArrayAttr layers, int64_t iterations,
                        SymbolTableCollection &symbols) {
  if (layers.size() != 1 && std::ssize(layers) != iterations)
    fail("names {} expressions for {} iterations", layers.size(), iterations);
  std::optional<TensorType> type;
  for (auto name : layers.getAsRange<FlatSymbolRefAttr>()) {
    auto expression = symbols.lookupNearestSymbolFrom<graph::ExpressionOp>(user, name);
    if (!expression)
      fail("there is no constant expression '{}'", name.getValue().str());
    if (type && *type != typeOf(expression.getValue()))
      fail("its expressions differ in type");
    type = typeOf(expression.getValue());
  }
  return *type;
}

} // namespace tilec

namespace tilec::graph {

void GraphDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tilec/Dialect/Graph/IR/attrdef-defs.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "tilec/Dialect/Graph/IR/op-defs.inc"
      >();
}

LogicalResult LiteralOp::verify() {
  if (getValue().getShapedType().getShape() != getType().getShape())
    return emitOpError("has a value of another shape than its result");
  return success();
}

LogicalResult ViewOp::verify() {
  return diagnose(*this,
                  [&] { verifyView(getIndex().getValue(), shapeOf(getSource()), shapeOf(*this)); });
}

LogicalResult ConcatOp::verify() {
  return diagnose(*this, [&] {
    Shape whole = shapeOf(*this);
    if (getInputs().size() == 1 && shapeOf(getInputs()[0]) == whole)
      return;
    int64_t length = 0;
    for (Value input : getInputs()) {
      Shape shape = shapeOf(input);
      if (getAxis() >= shape.size() || shape.size() != whole.size())
        fail("has no axis {}", getAxis());
      length += std::exchange(shape[getAxis()], whole[getAxis()]);
      if (shape != whole)
        fail("its operands differ along another axis than {}", getAxis());
    }
    if (length != whole[getAxis()])
      fail("its operands have {} elements along its axis, and its result {}", length,
           whole[getAxis()]);
  });
}

LogicalResult ExpressionOp::verifyRegions() {
  if (getBody()->empty() || getBody()->getNumArguments() || getBody()->back().getNumOperands() != 1)
    return emitOpError("must take nothing and yield one value");
  return diagnose(*this, [&] {
    if (getState() && !isEmpty(getValue())) {
      StateInfo state = stateInfoOf(*this);
      verifyView(state.view, state.port.shape, shapeOf(getValue()));
      if (!invert(state.view, state.port.shape))
        fail("its state's view may only reorder");
    }
  });
}

LogicalResult ConstantOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto repeat = (*this)->getParentOfType<RepeatOp>();
  return diagnose(*this, [&] {
    if (verifyLayers(*this, getLayers(), repeat ? int64_t(repeat.getCount()) : 1, symbols) !=
        typeOf(*this))
      fail("has another type than its expressions");
  });
}

static Type rowTypeOf(Type stack, int64_t count) {
  auto type = cast<RankedTensorType>(stack);
  if (type.getRank() == 0 || type.getDimSize(0) != count)
    return nullptr;
  return type.clone(type.getShape().drop_front());
}

LogicalResult RepeatOp::verifyRegions() {
  return diagnose(*this, [&] { verifyRepeatTypes(*this, int64_t(getCount()), rowTypeOf); });
}

LogicalResult LoadOp::verify() {
  return diagnose(*this, [&] {
    verifyHostView(*this, int64_t(getArray()), getView().getValue(), shapeOf(*this));
  });
}

LogicalResult StoreOp::verify() {
  return diagnose(*this, [&] {
    verifyHostView(*this, int64_t(getArray()), getView().getValue(), shapeOf(getSource()));
  });
}

LogicalResult SliceOp::verify() {
  auto count = int64_t(cast<RepeatOp>((*this)->getParentOp()).getCount());
  return diagnose(*this, [&] { verifySlice(*this, count, rowTypeOf); });
}

} // namespace tilec::graph
