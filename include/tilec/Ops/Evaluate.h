#ifndef TILEC_OPS_EVALUATE_H
#define TILEC_OPS_EVALUATE_H

#include "tilec/Evaluator/Compare.h"
#include "tilec/Evaluator/TensorView.h"
#include "tilec/Task/Task.h"

namespace tilec {

/// The results of `task`, computed on all threads. The operands must have the
/// task's types. Sums of floats are taken in f32, then rounded and saturated to the result's type.
std::vector<Tensor> evaluate(const Task &task, std::span<const TensorView> operands);

} // namespace tilec

#endif // TILEC_OPS_EVALUATE_H
