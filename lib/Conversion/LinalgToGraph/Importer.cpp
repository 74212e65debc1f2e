#include "Importer.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "tilec/Dialect/Graph/Interpreter.h"
#include "tilec/Support/Limits.h"
#include "tilec/Support/Numbers.h"

using namespace mlir;

namespace tilec::importing {

/// Loops and calls can multiply a short file many times over.
static constexpr int64_t mostOps = 500'000;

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
  if (!graph::looksConstant(value))
    return std::nullopt;
  try {
    Tensor tensor = convert(graph::Interpreter().run(value)[0], ScalarType::I64);
    return Shape(tensor.as<int64_t>(), tensor.as<int64_t>() + tensor.elements());
  } catch (const Error &) {
    return std::nullopt; // It depends on a weight.
  }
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
  if (!input || !invert(term->view.withoutBroadcasts(), shapeOf(input)))
    return;
  Shape &range = inputs[input.getArgNumber()].range;
  range =
      range.empty() ? Shape{low, high} : Shape{std::max(low, range[0]), std::min(high, range[1])};
}

Value Importer::importConstant(Attribute value, Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  if (shaped && !isa<RankedTensorType>(type))
    fail("only tensors and scalars are supported");
  TensorType result{machineTypeOf(type), shaped ? shaped.getShape().vec() : Shape()};
  checkShape(result.shape);
  if (product(result.shape) == 0)
    return builder.splat(result, 0);
  if (auto dense = dyn_cast<DenseElementsAttr>(value); dense && dense.isSplat())
    value = dense.getSplatValue<Attribute>();
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return builder.splat(result, integer.getValue().getZExtValue());
  if (auto real = dyn_cast<FloatAttr>(value))
    return real.getType().isF64()
               ? builder.number(result, real.getValueAsDouble())
               : builder.splat(result, real.getValue().bitcastToAPInt().getZExtValue());

  if (auto sparse = dyn_cast<SparseElementsAttr>(value); sparse && product(result.shape) < 1 << 28)
    value = DenseElementsAttr::get(shaped, llvm::to_vector(sparse.getValues<Attribute>()));
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  if (resource && !resource.getRawHandle().getBlob()) {
    if (!options.withoutWeights)
      fail(
          "the weights were left out of this file (dense_resource<{}> has no data); export it with "
          "them, or plan without them with --no-weights",
          resource.getRawHandle().getKey().str());
    return builder.create<graph::WeightOp>(result, fmt::format("elided.{}.weight", elided++));
  }
  if (!resource && !isa<DenseIntOrFPElementsAttr>(value))
    fail("its value is neither dense<…> nor dense_resource<…>");
  return builder.create<graph::LiteralOp>(result, cast<ElementsAttr>(value));
}

Value Importer::importGlobal(Operation *load, SymbolRefAttr name) {
  auto global = symbols.lookupNearestSymbolFrom<ml_program::GlobalOp>(load, name);
  if (!global || global.getIsMutable() || !global.getValueAttr())
    fail("a global must be constant, and have a value");
  if (!isa<ml_program::ExternAttr>(global.getValueAttr()))
    return importConstant(global.getValueAttr(), global.getType());
  auto tensor = dyn_cast<RankedTensorType>(global.getType());
  if (!tensor || !tensor.hasStaticShape())
    fail("a weight must be a tensor with a static shape");
  TensorType type = resolve(tensor, {});
  return product(type.shape) ? builder.create<graph::WeightOp>(type, global.getSymName())
                             : builder.splat(type, 0);
}

Values Importer::importForall(scf::ForallOp op) {
  Shape first = sizesOf(op.getMixedLowerBound()), steps = sizesOf(op.getMixedStep()), counts;
  for (auto [low, high, step] : llvm::zip(first, sizesOf(op.getMixedUpperBound()), steps)) {
    if (step < 1)
      fail("its step is {}", step);
    counts.push_back(ceilDiv(std::max<int64_t>(0, high - low), step));
  }
  Values shared = (*this)[op.getOutputs()];
  Shape strides = rowMajorStrides(counts);
  for (int64_t point = 0; point < product(counts); ++point) {
    Values arguments;
    for (auto [low, step, count, stride] : llvm::zip(first, steps, counts, strides))
      arguments.push_back(
          builder.splat({ScalarType::I64, {}}, low + point / stride % count * step));
    llvm::append_range(arguments, shared);
    importBlock(*op.getBody(), arguments);
    for (auto insertion : op.getTerminator().getBody()->getOps<tensor::ParallelInsertSliceOp>())
      values[insertion.getDest()] = importTensorOp(*this, insertion)[0];
    shared = (*this)[op.getRegionOutArgs()];
  }
  return shared;
}

Values Importer::importControl(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op)) {
    auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(op, call.getCalleeAttr());
    if (!callee || !callee.getBody().hasOneBlock())
      fail("the function '{}' has no body, or has branches", call.getCallee().str());
    return importBlock(callee.front(), (*this)[call.getOperands()]);
  }
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    Values carried = (*this)[loop.getInitArgs()];
    int64_t end = sizeOf(loop.getUpperBound()), step = sizeOf(loop.getStep());
    if (step < 1)
      fail("its step is {}", step);
    TensorType counter{machineTypeOf(loop.getInductionVar().getType()), {}};
    for (int64_t i = sizeOf(loop.getLowerBound()); i < end; i = checkedAdd(i, step)) {
      carried.insert(carried.begin(), builder.splat(counter, encodeInteger(counter.element, i)));
      carried = importBlock(*loop.getBody(), carried);
    }
    return carried;
  }
  if (auto loops = dyn_cast<scf::ForallOp>(op))
    return importForall(loops);
  if (auto scope = dyn_cast<scf::ExecuteRegionOp>(op)) {
    if (!scope.getRegion().hasOneBlock())
      fail("it has branches");
    return importBlock(scope.getRegion().front(), {});
  }
  if (auto choice = dyn_cast<scf::IndexSwitchOp>(op)) {
    size_t taken =
        llvm::find(choice.getCases(), sizeOf(choice.getArg())) - choice.getCases().begin();
    return importBlock(
        taken < choice.getNumCases() ? choice.getCaseBlock(taken) : choice.getDefaultBlock(), {});
  }
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    for (Values carried = (*this)[loop.getInits()];;
         carried = importBlock(*loop.getAfterBody(), carried)) {
      carried = importBlock(*loop.getBeforeBody(), carried);
      carried.erase(carried.begin());
      if (!sizeOf(loop.getConditionOp().getCondition()))
        return carried;
    }
  }

  auto branch = cast<scf::IfOp>(op);
  Value condition = (*this)[branch.getCondition()];
  if (std::optional<Shape> known = integersOf(condition); known || branch.getNumResults() == 0) {
    Block *taken = !known ? nullptr : known->front() ? branch.thenBlock() : branch.elseBlock();
    return taken ? importBlock(*taken, {}) : Values();
  }
  Values results = importBlock(*branch.thenBlock(), {}),
         others = importBlock(*branch.elseBlock(), {});
  for (auto [result, other] : llvm::zip(results, others)) {
    if (typeOf(result) != typeOf(other))
      fail("the shape of its result depends on data");
    Expression e(shapeOf(result));
    result = e.materialize(builder, e.select(e.leaf(builder.broadcast(condition, e.shape)),
                                             e.leaf(result), e.leaf(other)));
  }
  return results;
}

Values Importer::importOp(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return {importConstant(constant.getValue(), constant.getType())};
  if (isa<ml_program::GlobalLoadConstOp, ml_program::GlobalLoadOp>(op))
    return {importGlobal(op, op->getAttrOfType<SymbolRefAttr>("global"))};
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
