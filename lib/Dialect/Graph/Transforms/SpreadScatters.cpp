// A scatter takes its updates one after another, and every tile looks at all of them. Where their
// order does not matter, or only which of them is last, the tiles can share them out.

#include "tilec/Dialect/Graph/Expression.h"
#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {

namespace {

using enum ScalarType;
using Id = Expression::Id;

// Rough cycles: of one update in a `loop`, of the further ops that spreading needs, and of their
// work on one element of the target.
constexpr int64_t cyclesPerUpdate = 220, cyclesOfFurtherOps = 6000, cyclesPerElement = 12;

/// Spreading touches the whole target, and needs room for a few copies of it.
bool isWorthSpreading(ScatterOp scatter, const Target &target) {
  auto [type, shape] = typeOf(scatter.getResult(0));
  int64_t share = shape[0] * roundUp(shape[1], 2) / target.totalTiles();
  int64_t updates = shapeOf(scatter.getInputs()[1])[0];
  return share * std::max(sizeOf(type), sizeOf(F32)) <
             (target.memoryLimit - target.memoryBase) / 8 &&
         cyclesOfFurtherOps + cyclesPerElement * share < cyclesPerUpdate * updates;
}

Value segments(Builder &builder, Combine combine, int64_t rows, Value indices, Value updates) {
  return builder.task({.kind = TaskKind::Segments,
                       .results = {{elementOf(updates), {rows, shapeOf(updates)[1]}}},
                       .combine = combine},
                      {indices, updates})[0];
}

/// Finds the last update of each row, and looks it up.
Value asLookUp(Builder &builder, Value target, Value indices, Value updates) {
  auto [type, shape] = typeOf(target);
  Value turns = builder.convert(builder.iota({shapeOf(indices)[0], 1}, 0), I32);
  Value last = segments(builder, Combine::Max, shape[0], indices, turns);
  Value rows =
      builder.apply(Opcode::Max, builder.reshape(last, {shape[0]}), builder.splat({I32, {}}, 0));
  Value found =
      builder.task({.kind = TaskKind::Gather, .results = {{type, shape}}}, {updates, rows})[0];

  Expression each({shape[0], 1}), e(shape);
  Value isNamed =
      each.materialize(builder, each.compare(Greater, each.leaf(last), each.integer(I32, -1)));
  return e.materialize(
      builder, e.select(e.leaf(builder.broadcast(isNamed, shape)), e.leaf(found), e.leaf(target)));
}

/// Null unless the program is associative.
Value asSegments(Builder &builder, const ScalarProgram &program, Value target, Value indices,
                 Value updates) {
  auto [type, shape] = typeOf(target);
  Expression e(shapeOf(updates));
  Id old = e.placeholder(type);
  auto combination = combinationOf(e, old, e.splice(program, std::array{e.leaf(updates), old})[0]);
  if (!combination)
    return nullptr;
  auto [combine, term] = *combination;
  ScalarType wide = isFloat(type) ? F32 : type;
  Value total =
      segments(builder, combine, shape[0], indices, e.materialize(builder, e.convert(term, wide)));
  if (splatOf(termOf(target)) != identityOf(combine, type))
    total = builder.apply(opcodeOf(combine), total, builder.convert(target, wide));
  return builder.convert(total, type);
}

} // namespace

void spreadScatters(func::FuncOp function) {
  Target machine = targetOf(function->getParentOfType<ModuleOp>());
  rewrite(function, [&](Operation *op, Builder &builder) -> Values {
    auto scatter = dyn_cast<ScatterOp>(op);
    if (!scatter || !isWorthSpreading(scatter, machine))
      return {};
    Value target = op->getOperand(0), indices = op->getOperand(1), updates = op->getOperand(2);
    Task task = taskOf(op);
    Value result = overwrites(task) ? asLookUp(builder, target, indices, updates)
                                    : asSegments(builder, task.program, target, indices, updates);
    return result ? Values{result} : Values();
  });
}

} // namespace tilec::graph
