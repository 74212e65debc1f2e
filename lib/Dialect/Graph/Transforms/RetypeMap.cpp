#include "Idioms.h"
#include "Retyped.h"
#include "WideValues.h"

#include <cmath>

using namespace mlir;

namespace tilec::graph {

namespace {

using enum Opcode;
using enum ScalarType;

bool feedsReduction(Value value) {
  return llvm::any_of(value.getUsers(), [](Operation *user) {
    return isa<ViewOp>(user) ? feedsReduction(user->getResult(0))
                             : isa<ReduceOp, FoldOp, ScanOp>(user);
  });
}

class MapRetyper {
public:
  MapRetyper(Retyped &retyped, MapOp map, Precision precision)
      : retyped(retyped), builder(retyped.builder), map(map), e(map), precision(precision) {}

  Values run() {
    bool touchesBits =
        llvm::any_of(instructionsOf(e, e.results), [&](Id id) { return e[id].opcode == Bitcast; });
    precision = touchesBits ? Precision::AsWritten : precision;
    bool narrows = precision >= Precision::F16, wide = !narrows || staysWide();
    if (narrows)
      raiseSigmoids();
    for (Id id : instructionsOf(e, e.results))
      if ((narrows && !wide) || (precision == Precision::AsWritten && e.typeOf(id) == F16))
        raiseGelu(id, /*orErf=*/narrows);
    return emit(e.results, wide ? F32 : F16);
  }

private:
  /// What a reduction reads, such as squares, and what follows from its result stay in f32.
  bool staysWide() {
    auto isWide = [&](Value operand) {
      Term term = termOf(operand);
      return !retyped.isFlexible(term.base) && retyped.typeOf(term) == F32 &&
             term.view.broadcastFactor() == 1;
    };
    bool isChosen = planEntryOf(map).precision.has_value();
    return !isChosen && (llvm::any_of(map.getResults(), feedsReduction) ||
                         (!hasWaves(map) && llvm::any_of(map.getInputs(), isWide)));
  }

  /// a / (1 + exp(−x)) overflows f16, and the kernels have a quicker way.
  void raiseSigmoids() {
    for (std::vector<Id> code = instructionsOf(e, e.results); Id id : llvm::reverse(code)) {
      auto [numerator, denominator, none] = e[id].args;
      if (e[id].opcode != Div || e[denominator].opcode != Add ||
          e.valueOf(e[denominator].args[1]) != 1)
        continue;
      Instruction power = e[e[denominator].args[0]];
      if (power.opcode == Exp && e[power.args[0]].opcode == Neg) {
        Id sigmoid = e.apply(Sigmoid, e[power.args[0]].args[0]);
        e.results = e.substitute(e.results, {{id, e.apply(Mul, sigmoid, numerator)}});
      }
    }
  }

  void raiseGelu(Id id, bool orErf) {
    std::optional<Id> x = geluArgumentOf(e, id, orErf);
    if (!x)
      return;
    std::vector<Id> operands = {*x};
    auto isBias = [&](Id bias) { return e.termAt(bias) && e.looksConstant(bias); };
    if (auto [a, b, none] = e[*x].args; e[*x].opcode == Add && isBias(a) != isBias(b))
      operands = isBias(b) ? std::vector{a, b} : std::vector{b, a};
    Values inputs;
    for (Id operand : operands)
      inputs.push_back(builder.convert(emit(operand, F16)[0], F16));
    raised[id] = builder.task({.kind = TaskKind::Gelu, .results = {{F16, e.shape}}}, inputs)[0];
  }

  /// The instructions that `ids` need, down to inputs and to what is already raised.
  std::vector<Id> codeOf(ArrayRef<Id> ids) const {
    std::set<Id> needed(ids.begin(), ids.end());
    for (auto next = needed.end(); next != needed.begin();)
      for (Id id = *--next; Id arg : e[id].args)
        if (arg >= 0 && !raised.contains(id))
          needed.insert(arg);
    return {needed.begin(), needed.end()};
  }

  /// Whether f16 has the range and the digits for an instruction, given operands in f16.
  bool isSafeInF16(Id id) const {
    Instruction instruction = e[id];
    auto [a, b, c] = instruction.args;
    if (raised.contains(id) ||
        (!isAdjustable(instruction.type) && (a < 0 || !isAdjustable(e.typeOf(a)))))
      return true;
    if (const Term *term = e.termAt(id))
      return retyped.isFlexible(term->base) || retyped.typeOf(*term) == F16;
    if (std::optional<double> value = e.valueOf(id))
      return *value == 0 || std::isinf(*value) ||
             (std::abs(*value) >= 1e-4 && std::abs(*value) <= 6e4);
    switch (instruction.opcode) {
    case Mul:
      return a != b;
    case Div:
      return e.valueOf(b).has_value();
    case Convert:
      return isAdjustable(instruction.type) && isAdjustable(e.typeOf(a));
    default:
      return llvm::is_contained(
          {Add, Sub, Neg, Abs, Max, Min, MaxNum, MinNum, Select, Compare, Tanh, Sigmoid},
          instruction.opcode);
    }
  }

  Values emit(ArrayRef<Id> ids, ScalarType resultType) {
    std::vector<Id> code = codeOf(ids);
    bool inF16 = resultType == F16 && llvm::all_of(code, [&](Id id) { return isSafeInF16(id); });
    auto adjust = [&](ScalarType written, ScalarType wanted) {
      return isAdjustable(written) && precision != Precision::AsWritten ? wanted : written;
    };

    Expression now(e.shape);
    std::map<Id, Id> copies = {{-1, -1}};
    for (Id id : code) {
      Instruction instruction = e[id];
      instruction.type = adjust(instruction.type, inF16 ? F16 : F32);
      for (Id &arg : instruction.args)
        arg = copies[arg];
      if (raised.contains(id))
        copies[id] = now.convert(now.leaf(raised[id]), instruction.type);
      else if (const Term *term = e.termAt(id))
        copies[id] = now.convert(now.leaf(retyped.get(*term, instruction.type)), instruction.type);
      else if (instruction.opcode == Constant && instruction.type != e.typeOf(id))
        copies[id] = now.number(instruction.type, *e.valueOf(id));
      else
        copies[id] = now.add(instruction);
    }
    auto results = llvm::map_to_vector(
        ids, [&](Id id) { return now.convert(copies[id], adjust(e.typeOf(id), resultType)); });
    return now.materialize(builder, results);
  }

  Retyped &retyped;
  Builder &builder;
  MapOp map;
  OpenMap e;
  Precision precision;
  std::map<Id, Value> raised;
};

} // namespace

Values retypeMap(Retyped &retyped, MapOp map, Precision precision) {
  return MapRetyper(retyped, map, precision).run();
}

} // namespace tilec::graph
