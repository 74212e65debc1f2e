// The matrix unit rounds q·k to f16 before the softmax applies attention's factor, so scores that
// are harmless once scaled could saturate. A power of two moves from the factor to the queries.

#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "tilec/Support/Numbers.h"

#include <cmath>

using namespace mlir;

namespace tilec::graph {

namespace {

using Columns = std::pair<int64_t, int64_t>;

Columns columnsOf(const Term &term) { return term.view.source[1].range(term.view.extents()); }

/// Whether no operand but `own` sees any of these columns of the matrix that `value` is a view of.
bool areUnshared(Value value, Columns columns, OpOperand &own) {
  return llvm::all_of(value.getUses(), [&](OpOperand &use) {
    if (isa<ViewOp>(use.getOwner()))
      return areUnshared(use.getOwner()->getResult(0), columns, own);
    Term term = termOf(value);
    if (&use == &own || term.base != termOf(own.get()).base)
      return &use == &own;
    auto [first, last] = columnsOf(term);
    return last < columns.first || first > columns.second;
  });
}

/// Scales the weights and the bias that make the queries, if that is how they are made.
bool scaleWeights(OpOperand &queries, double scale) {
  Term term = termOf(queries.get());
  Value result = term.base;
  auto biased = result.getDefiningOp<MapOp>();
  if (biased) {
    const std::vector<Instruction> &code = biased.getProgram().getValue().instructions;
    if (biased.getNumOperands() != 2 || biased.getNumResults() != 1 || code.size() != 3 ||
        code[2].opcode != Opcode::Add || !looksConstant(biased.getOperand(1)) ||
        !biased.getOperand(0).hasOneUse())
      return false;
    result = biased.getOperand(0);
  }
  auto product = result.getDefiningOp<ContractOp>();
  if (!hasWeights(product) || product.getNumOperands() != 2 ||
      !areUnshared(term.base, columnsOf(term), queries))
    return false;

  auto scaleAlong = [&, columns = columnsOf(term)](OpOperand &operand, size_t axis) {
    OpBuilder ops(operand.getOwner());
    Builder builder(ops, operand.getOwner()->getLoc());
    auto [type, shape] = typeOf(operand.get());
    Value own = builder.number({type, {columns.second - columns.first + 1}}, scale);
    Value all = builder.sliceAlong(own, 0, -columns.first, shape[axis], encodeFloat(type, 1));
    operand.set(builder.apply(Opcode::Mul, operand.get(),
                              builder.select(all, shape, axis ? Shape{-1, 0} : Shape{0, -1})));
  };
  scaleAlong(product->getOpOperand(1), 0);
  if (biased)
    scaleAlong(biased->getOpOperand(1), 1);
  return true;
}

} // namespace

void scaleQueries(func::FuncOp function, Precision precision) {
  bool changed = false;
  function.walk([&](AttentionOp attention) {
    Precision own = planEntryOf(attention).precision.value_or(precision);
    OpOperand &queries = attention->getOpOperand(0);
    bool isF16 = own >= Precision::F16 ||
                 (own == Precision::AsWritten && elementOf(queries.get()) == ScalarType::F16);
    double factor = attention.getFactor().convertToDouble();
    if (!isF16 || !(factor > 0x1p-10 && factor < 1))
      return;
    double scale = std::exp2(std::floor(std::log2(factor)));
    attention.setFactor(APFloat(factor / scale));
    changed = true;
    if (scaleWeights(queries, scale))
      return;
    OpBuilder ops(attention);
    Builder builder(ops, attention.getLoc());
    queries.set(
        builder.apply(Opcode::Mul, queries.get(), builder.number(typeOf(queries.get()), scale)));
  });
  if (changed)
    fuseMaps(function);
}

} // namespace tilec::graph
