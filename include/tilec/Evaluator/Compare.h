#ifndef TILEC_EVALUATOR_COMPARE_H
#define TILEC_EVALUATOR_COMPARE_H

#include "tilec/Support/Tensor.h"

namespace tilec {

/// Over the finite values; 0 if there is none.
double largestMagnitude(const Tensor &tensor);

/// Equal infinities agree, and so do two NaNs; both are left out of the cosine. Any other pair
/// with such a value makes the cosine 0 and the error infinite.
struct Comparison {
  /// 1 if both tensors are all zeros, and 0 if only one is.
  double cosine = 1;
  double largestError = 0;
  /// How many values of `got` are the largest of its type, for f16 and f8, with either sign.
  int64_t saturated = 0;
  /// The fraction of rows, along the last axis, whose first largest value is in the same place.
  double argmaxAgreement = 1;
};

/// The tensors have one shape, and any types.
Comparison compare(const Tensor &got, const Tensor &want);

} // namespace tilec

#endif // TILEC_EVALUATOR_COMPARE_H
