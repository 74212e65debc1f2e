#include "tilec/Dialect/Graph/Interpreter.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "tilec/Dialect/Graph/Builder.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cstring>
#include <numeric>

using namespace mlir;

namespace tilec::graph {

namespace {

Tensor tensorOf(LiteralOp literal) {
  ElementsAttr value = literal.getValue();
  Tensor tensor = Tensor::allocate(scalarTypeOf(value.getElementType()), shapeOf(literal));
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(value);
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  ArrayRef<char> bytes = resource ? resource.getData()
                         : dense  ? dense.getRawData()
                                  : ArrayRef<char>();
  if (dense && tensor.type == ScalarType::I1)
    llvm::copy(dense.getValues<bool>(), tensor.as<bool>());
  else if (std::ssize(bytes) == tensor.bytes() || (dense && dense.isSplat()))
    for (int64_t at = 0; at < tensor.bytes(); at += std::ssize(bytes))
      std::memcpy(tensor.data.get() + at, bytes.data(), bytes.size());
  else
    throw Error(fmt::format("this constant has {} bytes of data, and its type needs {}",
                            bytes.size(), tensor.bytes()),
                ExitCode::BadInput, placeOf(literal.getLoc()));
  return convert(tensor, elementOf(literal));
}

Tensor makeTensor(Operation *op, std::span<const TensorView> operands, const WeightStore *weights) {
  auto [type, shape] = typeOf(op->getResult(0));
  return TypeSwitch<Operation *, Tensor>(op)
      .Case([&](WeightOp weight) {
        if (!weights)
          fail("it needs the value of the weight '{}'", weight.getKey().str());
        return weights->load(weight.getKey(), type, shape);
      })
      .Case([&](LiteralOp literal) { return tensorOf(literal); })
      .Case([&](IotaOp) {
        Tensor tensor = Tensor::allocate(type, shape);
        std::iota(tensor.as<int64_t>(), tensor.as<int64_t>() + shape[0], 0);
        return tensor;
      })
      .Case([&](ScaleOp scale) {
        Tensor tensor = Tensor::allocate(type, shape);
        *tensor.as<int32_t>() = int32_t(scale.getExponent());
        return tensor;
      })
      .Case([&](ConcatOp concat) {
        std::vector<Tensor> parts;
        llvm::transform(operands, std::back_inserter(parts), materialize);
        return parts.size() == 1 ? parts[0] : concatenate(parts, concat.getAxis());
      })
      .Default([](Operation *other) -> Tensor {
        fail("'{}' cannot be evaluated on the host", other->getName().getStringRef().str());
      });
}

} // namespace

std::vector<Operation *> opsNeededFor(ValueRange values) {
  std::vector<Operation *> order;
  DenseSet<Operation *> seen;
  std::vector<std::pair<Operation *, bool>> stack;
  auto push = [&](ValueRange operands) {
    for (Value operand : llvm::reverse(operands))
      if (Operation *op = operand.getDefiningOp())
        stack.emplace_back(op, false);
  };
  for (push(values); !stack.empty();) {
    auto [op, operandsDone] = stack.back();
    stack.pop_back();
    if (operandsDone) {
      order.push_back(op);
    } else if (seen.insert(op).second) {
      stack.emplace_back(op, true);
      push(op->getOperands());
    }
  }
  return order;
}

std::vector<Tensor> Interpreter::run(ValueRange values) const {
  std::vector<Operation *> ops = opsNeededFor(values);
  DenseMap<Value, int64_t> uses;
  for (Operation *op : ops)
    for (Value operand : op->getOperands())
      ++uses[operand];
  for (Value value : values)
    ++uses[value];

  DenseMap<Value, TensorView> known;
  auto take = [&](Value value) {
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      if (argument.getArgNumber() >= arguments.size())
        fail("it depends on the value of an input");
      return TensorView::whole(convert(arguments[argument.getArgNumber()], elementOf(value)));
    }
    TensorView view = known.at(value);
    if (--uses[value] == 0)
      known.erase(value);
    return view;
  };

  for (Operation *op : ops) {
    std::vector<TensorView> operands;
    llvm::transform(op->getOperands(), std::back_inserter(operands), take);
    if (auto view = dyn_cast<ViewOp>(op)) {
      bool isWhole = operands[0].map.isIdentity(operands[0].source.shape);
      known[view] = {isWhole ? operands[0].source : materialize(operands[0]),
                     view.getIndex().getValue(), view.getFill()};
      continue;
    }
    std::vector<Tensor> results;
    if (isEmpty(op->getResult(0)))
      results = {Tensor::allocate(elementOf(op->getResult(0)), shapeOf(op->getResult(0)))};
    else
      results = isTask(op) ? evaluate(taskOf(op), operands)
                           : std::vector{makeTensor(op, operands, weights)};
    if (observe && isTask(op))
      observe(op, operands, results);
    for (auto [value, tensor] : llvm::zip(op->getResults(), results))
      known[value] = TensorView::whole(tensor);
  }

  std::vector<Tensor> tensors;
  for (Value value : values)
    tensors.push_back(isEmpty(value) ? Tensor::allocate(elementOf(value), shapeOf(value))
                                     : materialize(take(value)));
  return tensors;
}

} // namespace tilec::graph
