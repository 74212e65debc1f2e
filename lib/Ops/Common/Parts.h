#ifndef TILEC_LIB_OPS_COMMON_PARTS_H
#define TILEC_LIB_OPS_COMMON_PARTS_H

#include "Site.h"
#include "tilec/Evaluator/Pieces.h"
#include "tilec/Task/ScalarBuilder.h"

/// The parts from which ops are put together.
namespace tilec::ops {

#define TILEC_OP(Name, mnemonic) extern const OpDefinition mnemonic;
#include "tilec/Task/Kinds.def"

using Id = ScalarBuilder::Id;
using Types = std::vector<TensorType>;
using Split = Rule::Split;
using enum ScalarType;

// Checks.

void require(bool holds, std::string_view rule);
/// `what` is "operand" or "result".
void expect(const Types &actual, const Types &wanted, std::string_view what);
void expectSignature(const Task &task, const Types &operands, const TensorType &result);
const TensorType &firstOperand(const Task &task);
/// The type of the first operand, which must be f16 or f32.
ScalarType floatTypeOf(const Task &task);
const Shape &shapeOf(const Task &task, size_t operand, size_t rank);
Types withShape(Types types, const Shape &shape);
/// The task's program, on elements of these types.
void verifyProgram(const Task &task, const Types &inputs);

// Sharding.

Shape prefixed(int64_t first, Shape rest);
/// Adds axes d0, d1, …, and returns the access of a value that has them all, in the form's order.
Rule::Access addElementwiseAxes(Rule &rule, const TensorType &type, const Choice &form);
Rule::Access retyped(Rule::Access access, ScalarType type);
/// The access with the inner axis as its first, stored outermost or innermost.
Rule::Access withInner(Rule::Access access, int64_t inner, bool innermost);
Rule elementwiseRule(const Task &task, const Choice &form);
/// Rows are split, and their width never. Further operands are single rows.
Rule rowRule(const Task &task, const Choice &form);
/// The first operands have a leading axis, "inner", which the kernels walk along.
Rule walkingRule(const Task &task, const Choice &form, Split inner);
/// Axes "rows" and "cols" of the result, in the form's order. The caller adds "inner", and the
/// operands.
Rule indexingRule(const Task &task, const Choice &form = {});

/// Row-major, and panels along either of the last two axes, as products write them.
std::vector<Choice> elementwiseForms(const Task &task);
inline std::vector<Choice> oneForm(const Task &) { return {{}}; }
inline std::vector<Choice> eitherWayRound(const Task &) { return {{}, {.swap = true}}; }

/// Adds the partial results.
Task sumOfParts(const Task &task, int64_t parts);
/// Combines them as the task's `combine` says.
Task reductionOfParts(const Task &task, int64_t parts);
[[noreturn]] Task leavesNoParts(const Task &task, int64_t parts);

/// What a GELU computes, as the program of a map.
ScalarProgram geluProgram(const Task &task);

// Common answers.

template <Narrowing How> Narrowing narrows(const Task &) { return How; }
inline int64_t noMultiplyAdds(const Task &) { return 0; }
inline Aliasing neverInPlace(const Task &, size_t) { return Aliasing::Never; }
inline Aliasing mayOverwriteFirst(const Task &, size_t operand) {
  return operand == 0 ? Aliasing::May : Aliasing::Never;
}
inline std::optional<uint64_t> anyPadding(const Task &, size_t) { return std::nullopt; }
inline std::optional<size_t> storesBroadcasts(const Task &, size_t) { return std::nullopt; }
/// Lowers the task, and prices its calls.
KernelCost costOfCalls(const Task &task, const Rule &rule, const Choice &choice,
                       const Target &target);

} // namespace tilec::ops

#endif // TILEC_LIB_OPS_COMMON_PARTS_H
