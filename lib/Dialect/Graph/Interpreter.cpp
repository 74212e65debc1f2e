#include "tilec/Dialect/Graph/Interpreter.h"

#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/State.h"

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

/// The values of one run through a function, or of one iteration of a repeat.
class Frame {
public:
  Frame(const Interpreter &interpreter, int64_t iteration)
      : interpreter(interpreter), iteration(iteration) {}

  std::vector<Tensor> run(ArrayRef<Operation *> ops, ValueRange values) {
    for (Operation *op : ops)
      for (Value operand : valuesReadBy(op))
        ++uses[operand];
    for (Value value : values)
      ++uses[value];
    for (Operation *op : ops)
      runOp(op);
    std::vector<Tensor> tensors;
    for (Value value : values)
      tensors.push_back(isEmpty(value) ? Tensor::allocate(elementOf(value), shapeOf(value))
                                       : materialize(take(value)));
    return tensors;
  }

private:
  Tensor argumentFor(BlockArgument argument) const {
    Operation *owner = argument.getOwner()->getParentOp();
    if (FlatSymbolRefAttr name = stateRead(argument); name) {
      auto state = SymbolTable::lookupNearestSymbolFrom<ExpressionOp>(owner, name);
      return Interpreter{interpreter.weights}.run(state.getValue())[0];
    }
    if (!isa<func::FuncOp>(owner) || argument.getArgNumber() >= interpreter.arguments.size())
      fail("it depends on the value of an input");
    return convert(interpreter.arguments[argument.getArgNumber()], elementOf(argument));
  }

  TensorView take(Value value) {
    if (!known.contains(value))
      return TensorView::whole(argumentFor(cast<BlockArgument>(value)));
    TensorView view = known.at(value);
    if (--uses[value] == 0)
      known.erase(value);
    return view;
  }

  Tensor rowOf(const Tensor &stack) const {
    Tensor row{stack.type, {stack.shape.begin() + 1, stack.shape.end()}};
    row.data = {stack.data, stack.data.get() + iteration * row.bytes()};
    return row;
  }

  std::vector<Tensor> runRepeat(RepeatOp repeat, std::span<const TensorView> operands) const {
    Block *body = repeat.getBody();
    size_t carried = repeat.getNumOperands();
    std::vector<Tensor> results;
    for (OpResult result : repeat.getResults())
      results.push_back(results.size() < carried
                            ? materialize(operands[results.size()])
                            : Tensor::allocate(elementOf(result), shapeOf(result)));
    DenseMap<Value, TensorView> outside;
    Values read = valuesReadBy(repeat);
    for (auto [value, view] : llvm::drop_begin(llvm::zip(read, operands), carried))
      outside[value] = llvm::any_of(value.getUsers(), llvm::IsaPred<SliceOp>)
                           ? TensorView::whole(materialize(view))
                           : view;

    std::vector<Operation *> ops = opsNeededFor(body->back().getOperands(), body);
    for (int64_t step = 0; step < int64_t(repeat.getCount()); ++step) {
      Frame frame(interpreter, step);
      frame.known = outside;
      for (auto [argument, value] : llvm::zip(body->getArguments(), results))
        frame.known[argument] = TensorView::whole(value);
      std::vector<Tensor> yields = frame.run(ops, body->back().getOperands());
      for (auto [i, yielded] : llvm::enumerate(yields))
        if (i < carried)
          results[i] = yielded;
        else
          std::memcpy(frame.rowOf(results[i]).data.get(), yielded.data.get(), yielded.bytes());
    }
    return results;
  }

  std::vector<Tensor> compute(Operation *op, std::span<const TensorView> operands) const {
    if (auto repeat = dyn_cast<RepeatOp>(op))
      return runRepeat(repeat, operands);
    if (isEmpty(op->getResult(0)))
      return {Tensor::allocate(elementOf(op->getResult(0)), shapeOf(op->getResult(0)))};
    if (isa<SliceOp>(op))
      return {rowOf(materialize(operands[0]))};
    return isTask(op) ? evaluate(taskOf(op), operands)
                      : std::vector{makeTensor(op, operands, interpreter.weights)};
  }

  void runOp(Operation *op) {
    std::vector<TensorView> operands;
    for (Value operand : valuesReadBy(op))
      operands.push_back(take(operand));
    if (auto view = dyn_cast<ViewOp>(op)) {
      bool isWhole = operands[0].map.isIdentity(operands[0].source.shape);
      known[view] = {isWhole ? operands[0].source : materialize(operands[0]),
                     view.getIndex().getValue(), view.getFill()};
      return;
    }
    std::vector<Tensor> results = compute(op, operands);
    if (interpreter.observe && isTask(op))
      interpreter.observe(op, operands, results);
    for (auto [value, tensor] : llvm::zip(op->getResults(), results))
      known[value] = TensorView::whole(tensor);
  }

  const Interpreter &interpreter;
  int64_t iteration;
  DenseMap<Value, int64_t> uses;
  DenseMap<Value, TensorView> known;
};

} // namespace

std::vector<Tensor> Interpreter::run(ValueRange values) const {
  std::vector<Operation *> ops = opsNeededFor(values);
  if (llvm::any_of(ops, llvm::IsaPred<SliceOp>))
    fail("it depends on the iteration of a loop");
  return Frame(*this, 0).run(ops, values);
}

std::optional<Tensor> tryToEvaluate(Value value) {
  try {
    return looksConstant(value) ? std::optional(Interpreter().run(value)[0]) : std::nullopt;
  } catch (const Error &) {
    return std::nullopt;
  }
}

std::vector<Operation *> opsNeededFor(ValueRange values, Block *within) {
  std::vector<Operation *> order;
  DenseSet<Operation *> seen;
  std::vector<std::pair<Operation *, bool>> stack;
  auto push = [&](ValueRange operands) {
    for (Value operand : llvm::reverse(operands))
      if (Operation *op = operand.getDefiningOp(); op && (!within || op->getBlock() == within))
        stack.emplace_back(op, false);
  };
  for (push(values); !stack.empty();) {
    auto [op, operandsDone] = stack.back();
    stack.pop_back();
    if (operandsDone) {
      order.push_back(op);
    } else if (seen.insert(op).second) {
      stack.emplace_back(op, true);
      push(valuesReadBy(op));
    }
  }
  return order;
}

} // namespace tilec::graph
