#include "Retyped.h"

#include <cmath>

using namespace mlir;

namespace tilec::graph {

using enum ScalarType;

namespace {

/// The least power of two that brings `magnitude` into E4M3's range, with bits to spare.
int64_t exponentFor(double magnitude, int spareBits) {
  constexpr double largestCode = 240;
  double exponent = magnitude > 0 ? std::ceil(std::log2(magnitude / largestCode)) + spareBits : 0;
  return int64_t(std::clamp(exponent, -16.0, 15.0));
}

class Assigner {
public:
  Assigner(func::FuncOp function, Precision precision)
      : function(function), precision(precision), ops(function.getContext()),
        builder(ops, function.getLoc()), retyped(builder, function) {}

  void run() {
    Operation *terminator = function.front().getTerminator();
    for (Operation &op : function.front().without_terminator()) {
      if (retyped.isConstant(&op))
        continue;
      ops.setInsertionPoint(&op);
      builder.location = op.getLoc();
      PlanEntry entry = planEntryOf(&op);
      Precision wanted = entry.precision.value_or(
          precision == Precision::F8 && !suitsF8(&op) ? Precision::F16 : precision);
      Values results = retype(&op, wanted);
      for (auto [old, now] : llvm::zip(op.getResults(), results))
        retyped.set(old, now);
      Operation *heir = termOf(results[0]).base.getDefiningOp();
      if (entry.name.empty() || !heir || !nameOf(heir).empty())
        continue;
      setName(heir, entry.name);
      if (wanted != Precision::AsWritten && (entry.precision || isa<ContractOp, AttentionOp>(op)))
        setPrecision(heir, wanted);
    }
    // The host converts, so a port keeps its declared type whatever the tiles hold.
    ops.setInsertionPoint(terminator);
    for (OpOperand &result : terminator->getOpOperands())
      result.set(retyped.get(termOf(result.get()), elementOf(result.get())));
    tidy(function);
    for (BlockArgument argument : function.getArguments())
      convertOnHost(argument);
    function.setType(
        ops.getFunctionType(function.front().getArgumentTypes(), terminator->getOperandTypes()));
  }

private:
  /// Products by weights do, except a window over an input: raw pixels lose too much in f8.
  bool suitsF8(Operation *op) const {
    if (!isa<ContractOp>(op) || !retyped.isConstant(termOf(op->getOperand(1)).base.getDefiningOp()))
      return false;
    Term input = termOf(op->getOperand(0));
    return !isa<BlockArgument>(input.base) || input.view.digits.back().size() <= 1;
  }

  Value scale(Operation *product, StringRef role, int64_t exponent) {
    return builder.create<ScaleOp>({I32, {}}, (nameOf(product) + "/" + role).str(), exponent);
  }

  /// Before the view where that sees everything, so that the move is of bytes.
  Value quantize(Value value, Value scale) {
    Term term = termOf(value);
    bool seesAll = term.fill == 0 && product(term.view.shape()) >= product(shapeOf(term.base));
    Value source = seesAll ? term.base : value;
    Value codes = builder.task({.kind = TaskKind::Quantize, .results = {{F8E4M3, shapeOf(source)}}},
                               {source, scale})[0];
    return seesAll ? builder.view(codes, term.view) : codes;
  }

  Values multiplyInF8(Operation *op) {
    auto [activations, weights] = magnitudesOf(op);
    // Other inputs may give larger activations than the samples did.
    int64_t left = exponentFor(activations, 1), right = exponentFor(weights, 0);
    Values operands = {quantize(retyped.as(op->getOperand(0), F16), scale(op, "input", left)),
                       quantize(retyped.as(op->getOperand(1), F16), scale(op, "weights", right)),
                       scale(op, "product", left + right)};
    return builder.task({.kind = TaskKind::Contract, .results = {{F16, shapeOf(op->getResult(0))}}},
                        operands);
  }

  bool isNarrow(Value operand) const {
    Term term = termOf(operand);
    return retyped.isFlexible(term.base) || retyped.typeOf(term) != F32;
  }

  Values retype(Operation *op, Precision wanted) {
    if (auto view = dyn_cast<ViewOp>(op))
      return {retyped.get(termOf(view), elementOf(view))};
    if (auto map = dyn_cast<MapOp>(op))
      return retypeMap(retyped, map, wanted);
    if (wanted == Precision::F8 && isa<ContractOp>(op) && op->getNumOperands() == 2)
      return multiplyInF8(op);

    // An op that only passes values on, or takes their statistics, keeps them wide if they are.
    bool multiplies = isa<ContractOp, AttentionOp>(op);
    bool narrows =
        wanted >= Precision::F16 &&
        (multiplies || llvm::all_of(op->getOperands(), [&](Value v) { return isNarrow(v); }));
    bool isFixed =
        wanted == Precision::AsWritten || isa<FoldOp, ScanOp, ScatterOp, GeluOp, QuantizeOp>(op);
    ScalarType type = narrows && !isa<ReduceOp>(op) ? F16 : F32;
    Values operands;
    for (Value operand : op->getOperands())
      operands.push_back(retyped.as(operand, isFixed ? elementOf(operand) : type));
    if (auto concat = dyn_cast<ConcatOp>(op))
      return {builder.concat(operands, concat.getAxis())};
    Task task = taskOf(op);
    for (TensorType &result : task.results)
      result.element = isFixed || !isAdjustable(result.element) || isF8(task.operands[0].element)
                           ? result.element
                           : type;
    return builder.task(task, operands);
  }

  void convertOnHost(BlockArgument argument) {
    auto map = argument.hasOneUse() ? dyn_cast<MapOp>(*argument.user_begin()) : nullptr;
    if (!map || precision == Precision::AsWritten || map.getNumResults() != 1 ||
        !isAdjustable(elementOf(argument)) || !isAdjustable(elementOf(map.getResult(0))))
      return;
    const std::vector<Instruction> &code = map.getProgram().getValue().instructions;
    if (code.size() != 2 || code[1].opcode != Opcode::Convert)
      return;
    argument.setType(map.getResult(0).getType());
    map.getResult(0).replaceAllUsesWith(argument);
    map.erase();
  }

  func::FuncOp function;
  Precision precision;
  OpBuilder ops;
  Builder builder;
  Retyped retyped;
};

} // namespace

void assignPrecision(func::FuncOp function, Precision precision) {
  setInterface(function, interfaceOf(function));
  Assigner(function, precision).run();
}

} // namespace tilec::graph
