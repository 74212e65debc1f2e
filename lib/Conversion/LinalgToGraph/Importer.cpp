#include "Importer.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include "tilec/Dialect/Graph/Interpreter.h"
#include "tilec/Support/Limits.h"
#include "tilec/Support/Numbers.h"

using namespace mlir;

namespace tilec::importing {

ScalarType machineTypeOf(Type type) {
  ScalarType declared = scalarTypeOf(getElementTypeOrSelf(type));
  return declared == ScalarType::F64 ? ScalarType::F32 : declared;
}

void checkShape(const Shape &shape, int64_t mostElements) {
  if (std::ssize(shape) > limits::rank)
    fail("it has rank {}, and the limit is {}", shape.size(), limits::rank);
  int64_t elements = 1;
  for (int64_t extent : shape) {
    if (extent < 0)
      fail("it has a size of {}", extent);
    if ((elements = checkedMul(elements, std::max<int64_t>(extent, 1))) > mostElements)
      fail("it has more than {} elements, the limit", withCommas(mostElements));
  }
}

std::vector<Shape> singly(const Shape &axes) {
  std::vector<Shape> groups;
  for (int64_t axis : axes)
    groups.push_back({axis});
  return groups;
}

Value Importer::operator[](Value value) const {
  if (Value known = values.lookup(value))
    return known;
  throw AlreadyRefused();
}

Values Importer::operator[](ValueRange range) const {
  return llvm::map_to_vector(range, [&](Value value) { return (*this)[value]; });
}

std::optional<Shape> Importer::integersOf(Value value) const {
  auto [type, shape] = typeOf(value);
  if (product(shape) > 4096)
    return std::nullopt;
  if (std::optional<uint64_t> bits = splatOf(graph::termOf(value)))
    return Shape(product(shape), decodeInteger(type, *bits));
  std::optional<Tensor> known = graph::tryToEvaluate(value);
  if (!known)
    return std::nullopt;
  Tensor tensor = convert(*known, ScalarType::I64);
  return Shape(tensor.as<int64_t>(), tensor.as<int64_t>() + tensor.elements());
}

int64_t Importer::sizeOf(OpFoldResult size) const {
  if (auto attr = dyn_cast<Attribute>(size))
    return cast<IntegerAttr>(attr).getInt();
  if (std::optional<Shape> known = integersOf((*this)[cast<Value>(size)]))
    return known->front();
  fail("a size or a bound depends on data, and all must be known while compiling");
}

Shape Importer::sizesOf(ArrayRef<OpFoldResult> sizes) const {
  Shape known;
  for (OpFoldResult size : sizes)
    known.push_back(sizeOf(size));
  return known;
}

TensorType Importer::resolve(Type type, ValueRange dynamicSizes) const {
  TensorType result{machineTypeOf(type), cast<RankedTensorType>(type).getShape().vec()};
  auto next = dynamicSizes.begin();
  for (int64_t &extent : result.shape)
    if (ShapedType::isDynamic(extent))
      extent = sizeOf(*next++);
  checkShape(result.shape);
  return result;
}

void Importer::restrictInput(Expression &e, Id id, int64_t low, int64_t high) {
  const graph::Term *term = e.termAt(e.unwidened(id));
  auto input = term ? dyn_cast<BlockArgument>(term->base) : nullptr;
  if (!input || !isa<func::FuncOp>(input.getOwner()->getParentOp()) ||
      input.getArgNumber() >= inputs.size() ||
      !invert(term->view.withoutBroadcasts(), shapeOf(input)))
    return;
  Shape &range = inputs[input.getArgNumber()].range;
  range =
      range.empty() ? Shape{low, high} : Shape{std::max(low, range[0]), std::min(high, range[1])};
}

Values Importer::importOp(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return {importConstant(constant.getValue(), constant.getType())};
  if (isa<ml_program::GlobalLoadConstOp, ml_program::GlobalLoadOp>(op)) {
    ml_program::GlobalOp global = globalOf(op);
    return {global.getIsMutable() ? state.at(global) : importGlobal(global)};
  }
  if (auto store = dyn_cast<ml_program::GlobalStoreOp>(op)) {
    importStore(store);
    return {};
  }
  if (isa<func::CallOp, scf::ForOp, scf::ForallOp, scf::IfOp, scf::IndexSwitchOp, scf::WhileOp,
          scf::ExecuteRegionOp>(op))
    return importControl(op);
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return importLinalg(*this, structured);
  for (auto *importDialect : {importTensorOp, importTMTensorOp})
    if (Values results = importDialect(*this, op); !results.empty())
      return results;

  // What remains is scalar code, or the same at each point of its tensors.
  Shape shape;
  for (Value operand : op->getOperands())
    if (isa<ShapedType>(operand.getType()) && op->hasTrait<OpTrait::Elementwise>())
      shape = shapeOf((*this)[operand]);
  Expression e(shape);
  std::vector<Id> results = ScalarImporter(*this, e).importOp(op);
  return e.materialize(builder, results);
}

Values Importer::importBlock(Block &block, ArrayRef<Value> arguments) {
  llvm::SaveAndRestore nested(depth, depth + 1);
  llvm::SaveAndRestore location(builder.location);
  auto stop = [&](const std::string &reason) {
    refusals.emplace_back(block.getParentOp()->getLoc(), reason);
    opsImported = 2 * mostOps;
  };
  if (depth > limits::nesting)
    stop(fmt::format("calls nest more than {} deep, or recurse", limits::nesting));
  else if (opsImported <= mostOps && (opsImported += std::ssize(block.getOperations())) > mostOps)
    stop(fmt::format("with loops unrolled, the program has more than {} ops", withCommas(mostOps)));

  for (auto [argument, value] : llvm::zip(block.getArguments(), arguments))
    values[argument] = value;
  for (Operation &op : block.without_terminator()) {
    if (opsImported > mostOps)
      break;
    if (isOpTriviallyDead(&op))
      continue;
    builder.location = op.getLoc();
    Values results;
    try {
      results = importOp(&op);
      for (Value result : results)
        checkShape(result ? shapeOf(result) : Shape());
    } catch (const Error &error) {
      refusals.emplace_back(op.getLoc(),
                            fmt::format("'{}' cannot be compiled: {}",
                                        op.getName().getStringRef().str(), error.what()));
      results.clear();
    } catch (const AlreadyRefused &) {
      // The first cause is on the list.
    }
    // After a refusal, a stand-in lets later ops be checked too.
    for (OpResult result : op.getResults()) {
      auto type = dyn_cast<RankedTensorType>(result.getType());
      bool canStandIn = type && type.hasStaticShape() && type.getElementType().isF32();
      values[result] =
          !results.empty() ? results[result.getResultNumber()]
          : canStandIn
              ? builder.create<graph::WeightOp>({ScalarType::F32, type.getShape().vec()}, "")
              : Value();
    }
  }
  if (opsImported > mostOps)
    throw AlreadyRefused();
  return (*this)[block.getTerminator()->getOperands()];
}

} // namespace tilec::importing
