#include "Retyped.h"
#include "WideValues.h"
#include "tilec/Dialect/Graph/State.h"
#include "tilec/Support/Log.h"
#include "tilec/Support/Text.h"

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

/// The type in which the tiles hold each state.
using StateTypes = DenseMap<Attribute, ScalarType>;

ScalarProgram withType(ScalarProgram program, ScalarType type) {
  for (Instruction &instruction : program.instructions)
    instruction.type = isAdjustable(instruction.type) ? type : instruction.type;
  return program;
}

class Assigner {
public:
  Assigner(func::FuncOp function, Precision precision, const StateTypes &stateTypes)
      : function(function), precision(precision), stateTypes(stateTypes),
        ops(function.getContext()), builder(ops, function.getLoc()), retyped(builder, function),
        wide(positionsAndAnglesOf(function)) {}

  void run() {
    // Each state gets a second argument, of its new type, which outlives the first.
    BitVector outdated(function.getNumArguments());
    for (BlockArgument argument : llvm::to_vector(function.getArguments()))
      if (FlatSymbolRefAttr name = stateRead(argument)) {
        Type type = mlirTypeOf(ops.getContext(), {stateTypes.at(name), shapeOf(argument)});
        (void)function.insertArgument(function.getNumArguments(), type,
                                      function.getArgAttrDict(argument.getArgNumber()),
                                      argument.getLoc());
        retyped.set(argument, function.getArguments().back());
        outdated.set(argument.getArgNumber());
        outdated.push_back(false);
      }

    for (Operation &op : function.front().without_terminator())
      if (!retyped.isConstant(&op)) {
        ops.setInsertionPoint(&op);
        assign(&op);
      }

    // The host converts, so a port keeps its declared type whatever the tiles hold.
    Operation *terminator = function.front().getTerminator();
    ops.setInsertionPoint(terminator);
    for (OpOperand &result : terminator->getOpOperands())
      result.set(stateWritten(result)
                     ? retyped.as(result.get(), stateTypes.at(stateWritten(result)))
                     : retyped.get(termOf(result.get()), elementOf(result.get())));
    tidy(function);
    (void)function.eraseArguments(outdated);
    for (BlockArgument argument : function.getArguments())
      if (!stateRead(argument))
        convertOnHost(argument);
    updateType(function);
  }

private:
  void assign(Operation *op) {
    builder.location = op->getLoc();
    PlanEntry entry = planEntryOf(op);
    Precision usual = precision == Precision::F8 && !suitsF8(op) ? Precision::F16 : precision;
    Precision wanted = entry.precision.value_or(
        usual >= Precision::F16 && wide.contains(op) ? Precision::F32 : usual);
    Values results = retype(op, wanted);
    for (auto [old, now] : llvm::zip(op->getResults(), results))
      retyped.set(old, now);

    Operation *heir = termOf(results[0]).base.getDefiningOp();
    if (entry.name.empty() || !heir || !nameOf(heir).empty())
      return;
    setName(heir, entry.name);
    if (wanted != Precision::AsWritten &&
        (entry.precision || (isTask(op) && narrowingOf(op) == Narrowing::Always)))
      setPrecision(heir, wanted);
  }

  static Narrowing narrowingOf(Operation *op) {
    if (!isTask(op))
      return Narrowing::WithOperands;
    Task task = taskOf(op);
    return definitionOf(task).narrowing(task);
  }

  Values retypeRepeat(RepeatOp repeat, Precision wanted) {
    Block *body = repeat.getBody();
    Values initial;
    for (auto [first, argument, next] :
         llvm::zip(repeat.getInputs(), body->getArguments(), body->back().getOperands())) {
      bool staysWide = elementOf(first) == F32 && int64_t(repeat.getCount()) > mostLayers &&
                       accumulates(argument, next);
      ScalarType type = wanted >= Precision::F16 && isNarrow(first) && !staysWide ? F16 : F32;
      initial.push_back(
          retyped.as(first, wanted == Precision::AsWritten ? elementOf(first) : type));
    }
    auto build = [&](Values carried) {
      for (auto [old, now] : llvm::zip(body->getArguments(), carried))
        retyped.set(old, now);
      for (Operation &op : body->without_terminator())
        if (retyped.isConstant(&op))
          retyped.copyConstant(&op);
        else
          assign(&op);
      Values yields;
      for (auto [i, next] : llvm::enumerate(body->back().getOperands()))
        yields.push_back(i < carried.size() ? retyped.as(next, elementOf(carried[i]))
                                            : retyped.get(termOf(next), elementOf(next)));
      return yields;
    };
    return builder.repeat(int64_t(repeat.getCount()), initial, build).getResults();
  }

  /// Products by weights do, except a window over an input: raw pixels lose too much in f8.
  bool suitsF8(Operation *op) const {
    if (!isa<ContractOp>(op) || !retyped.isConstant(termOf(op->getOperand(1)).base.getDefiningOp()))
      return false;
    Term input = termOf(op->getOperand(0));
    return input.base.getDefiningOp() || !retyped.isFlexible(input.base) ||
           input.view.digits.back().size() <= 1;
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

    if (auto repeat = dyn_cast<RepeatOp>(op))
      return retypeRepeat(repeat, wanted);
    if (auto slice = dyn_cast<SliceOp>(op)) {
      ScalarType hint = wanted == Precision::AsWritten ? elementOf(slice)
                        : wanted == Precision::F32     ? F32
                                                       : F16;
      return {builder.sliceOf(retyped.get(termOf(slice.getSource()), hint))};
    }

    Narrowing how = wanted == Precision::AsWritten ? Narrowing::AsWritten : narrowingOf(op);
    auto leaders =
        op->getOperands().take_front(how == Narrowing::WithTarget ? 1 : op->getNumOperands());
    bool narrows =
        wanted >= Precision::F16 && how != Narrowing::Never &&
        (how == Narrowing::Always || llvm::all_of(leaders, [&](Value v) { return isNarrow(v); }));
    bool isFixed = how == Narrowing::AsWritten;
    ScalarType type = narrows ? F16 : F32;
    Values operands;
    for (Value operand : op->getOperands())
      operands.push_back(retyped.as(operand, isFixed ? elementOf(operand) : type));
    if (auto concat = dyn_cast<ConcatOp>(op))
      return {builder.concat(operands, concat.getAxis())};
    Task task = taskOf(op);
    if (!isFixed && !isF8(task.operands[0].element)) {
      task.program = withType(std::move(task.program), type);
      for (TensorType &result : task.results)
        result.element = isAdjustable(result.element) ? type : result.element;
    }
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
  const StateTypes &stateTypes;
  OpBuilder ops;
  Builder builder;
  Retyped retyped;
  DenseSet<Operation *> wide;
};

/// Under f16, state is held in f16 unless some program adds to it.
StateTypes assignStateTypes(ModuleOp module, Precision precision) {
  DenseSet<Attribute> accumulated;
  for (func::FuncOp function : programsOf(module)) {
    DenseMap<Attribute, Value> before;
    for (Value argument : function.getArguments())
      before[stateRead(argument)] = argument;
    for (OpOperand &result : function.front().back().getOpOperands())
      if (Attribute name = stateWritten(result); name && accumulates(before[name], result.get()))
        accumulated.insert(name);
  }

  StateTypes types;
  std::vector<std::string> keptWide;
  for (auto state : module.getOps<ExpressionOp>()) {
    if (!state.getState())
      continue;
    auto name = FlatSymbolRefAttr::get(state);
    ScalarType &type = types[name] = elementOf(state.getValue());
    if (precision < Precision::F16 || type != F32)
      continue;
    if (accumulated.contains(name)) {
      keptWide.push_back(stateInfoOf(state).port.name);
      continue;
    }
    OpBuilder ops(state.getBody()->getTerminator());
    state.getBody()->back().setOperand(
        0, Builder(ops, state.getLoc()).convert(state.getValue(), type = F16));
  }
  if (!keptWide.empty())
    logWarning(fmt::format(
        "the state '{}'{} adds up small updates, which f16 would lose: it stays in f32, but the "
        "updates are computed in f16\n  note: for training, use --precision f32",
        printable(keptWide[0]),
        keptWide.size() > 1 ? fmt::format(", like {} more,", keptWide.size() - 1) : ""));
  return types;
}

} // namespace

void assignPrecision(ModuleOp module, Precision precision) {
  StateGroups{module}; // Checks the declarations.
  StateTypes stateTypes = assignStateTypes(module, precision);
  for (func::FuncOp function : programsOf(module)) {
    setInterface(function, interfaceOf(function));
    Assigner(function, precision, stateTypes).run();
  }
}

} // namespace tilec::graph
