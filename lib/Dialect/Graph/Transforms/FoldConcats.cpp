#include "tilec/Dialect/Graph/Expression.h"
#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {

namespace {

struct Piece {
  Term term;
  bool isNegated = false;
};

/// Multiplying by −1 need not flip the sign of a NaN, which only a later product makes harmless.
bool isOnlyMultiplied(Value value) {
  auto user = dyn_cast_or_null<MapOp>(soleUserOf(value));
  if (!user || !isFloat(elementOf(value)) || user.getNumResults() != 1)
    return false;
  std::set<Opcode> opcodes;
  for (const Instruction &instruction : user.getProgram().getValue().instructions)
    opcodes.insert(instruction.opcode);
  return opcodes.contains(Opcode::Mul) && !opcodes.contains(Opcode::CopySign) &&
         !opcodes.contains(Opcode::Bitcast);
}

Piece pieceOf(Value value) {
  Expression e(shapeOf(value));
  Expression::Id id = e.leaf(value);
  // bf16 is negated in f32.
  if (auto wide = e.match(id, Opcode::Convert))
    id = (*wide)[0];
  if (auto negated = e.match(id, Opcode::Neg))
    if (const Term *term = e.termAt(e.unwidened((*negated)[0]));
        term && elementOf(term->base) == elementOf(value))
      return {*term, true};
  return {termOf(value)};
}

} // namespace

void foldConcats(func::FuncOp function) {
  rewrite(function, [](Operation *op, Builder &builder) -> Values {
    auto concat = dyn_cast<ConcatOp>(op);
    if (!concat || concat.getInputs().size() < 2 || looksConstant(concat))
      return {};
    auto pieces = llvm::map_to_vector(concat.getInputs(), pieceOf);
    std::optional<Term> joined =
        joinTerms(llvm::map_to_vector(pieces, [](const Piece &piece) { return piece.term; }),
                  concat.getAxis());
    if (!joined)
      return {};
    Value whole = builder.view(*joined);
    if (llvm::none_of(pieces, [](const Piece &piece) { return piece.isNegated; }))
      return {whole};
    if (!isOnlyMultiplied(concat))
      return {};

    auto [type, shape] = typeOf(concat.getInputs()[0]);
    Values signs = llvm::map_to_vector(pieces, [&](const Piece &piece) {
      return builder.number({type, {shape[concat.getAxis()]}}, piece.isNegated ? -1 : 1);
    });
    Shape axes(shape.size(), -1);
    axes[concat.getAxis()] = 0;
    return {builder.apply(Opcode::Mul, whole,
                          builder.select(builder.concat(signs, 0), joined->view.shape(), axes))};
  });
  tidy(function);
}

} // namespace tilec::graph
