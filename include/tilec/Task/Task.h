#ifndef TILEC_TASK_TASK_H
#define TILEC_TASK_TASK_H

#include "tilec/Target/Call.h"

#include <optional>

namespace tilec {

/// The computing ops of the graph dialect. [B] is an optional batch axis.
enum class TaskKind : uint8_t {
  /// `program` at each point. All operands and results have one shape. It has no Index.
  Map,
  /// left [B,R,K], right [B,C,K], and for f8 an i32 [] scale → [B,R,C], times 2^scale.
  Contract,
  /// x [K,…] → […], by `combine`.
  Reduce,
  /// n operands [K,…], then m initial values […] → m final values […]. `program` takes the n
  /// elements and the m running values, in ascending k.
  Fold,
  /// As Fold, but the results are [K,…]: the running values after each step.
  Scan,
  /// table [N,W], i32 indices [M], each inside the table → [M,W].
  Gather,
  /// target [N,W], i32 indices [M], updates [M,W] → [N,W]. `program` takes an update and the old
  /// value, in ascending m. An index outside the target is skipped.
  Scatter,
  /// x [R,W], gain [W], and bias [W] unless `form` is Rms → [R,W]. `factor` is the epsilon.
  Norm,
  /// x [R,W] → [R,W].
  Softmax,
  /// q [B,Q,D], k [B,S,D], v [B,S,E], optional bias [B,Q,S] → softmax(factor·q·kᵀ + bias)·v.
  Attention,
  /// f16 x, and an optional bias of its shape → the tanh form of gelu(x + bias).
  Gelu,
  /// x, i32 [] scale → the f8 codes of x / 2^scale.
  Quantize,
  /// Only after planning: the parts of an attention, values [P,B,Q,E] with their f32 maxima and
  /// sums [P,B,Q] → [B,Q,E].
  Merge,
};
std::span<const std::string_view> enumNames(TaskKind);

struct TensorType {
  ScalarType element = ScalarType::F32;
  Shape shape;

  bool operator==(const TensorType &) const = default;
};

/// What one operation computes, free of MLIR: the evaluator and the planner both start from it.
struct Task {
  TaskKind kind = TaskKind::Map;
  std::vector<TensorType> operands, results;
  ScalarProgram program;
  Combine combine = Combine::Sum;
  NormForm form = NormForm::Layer;
  double factor = 1;
  /// Query i sees the keys up to i + diagonal.
  bool causal = false;
  int64_t diagonal = 0;
  /// Whether a softmax row of nothing but −∞ gives zeros, and not NaN.
  bool guarded = false;
  /// For a Reduce: all parts but one are zero bits, so they combine as integers, whatever their
  /// type.
  bool disjoint = false;

  bool operator==(const Task &) const = default;
};

/// Throws unless the types are those that the kind asks for above.
void verify(const Task &task);

/// The bits that leave any value as it is under `combine`.
uint64_t identityOf(Combine combine, ScalarType type);
/// The bits that an operand's padding must hold, if kernels carry it into live values.
std::optional<uint64_t> paddingOf(const Task &task, size_t operand);
/// Whether kernels can read a broadcast operand from a single copy.
bool readsBroadcasts(const Task &task, size_t operand);
int64_t multiplyAddsOf(const Task &task);

} // namespace tilec

#endif // TILEC_TASK_TASK_H
