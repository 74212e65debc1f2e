#ifndef TILEC_LIB_OPS_COMMON_BLEND_H
#define TILEC_LIB_OPS_COMMON_BLEND_H

#include "Parts.h"

/// Normalising a softmax, and joining softmaxes that were taken over parts of a row.
namespace tilec::ops {

/// Stands in for a maximum of −∞, so that subtracting it gives no NaN.
Id finite(ScalarBuilder &b, Id maximum);
/// 1 / sum. With `guarded`, the sum of a row that is all masked gives 0.
Id reciprocal(ScalarBuilder &b, Id sum, bool guarded);
/// The same on the host. A row of −∞ has become zeros, which an infinity turns into NaN.
inline float reciprocalOfSum(const Task &task, float sum) {
  return task.guarded && sum == 0 ? 0 : 1 / sum;
}

/// The weights that turn the parts of a softmax into the whole, and the whole's statistics.
struct Blend {
  std::vector<Id> weights;
  Id maximum, sum;
};

/// Inputs 2p and 2p + 1 are the maximum and the sum of part p.
Blend blend(ScalarBuilder &b, int64_t parts, ScalarType type, bool guarded);
/// Inputs 2p and 2p + 1 are a value and its weight.
ScalarProgram weightedSum(int64_t parts, ScalarType type);

inline Layout retyped(Layout layout, ScalarType type) {
  layout.type = type;
  return layout;
}

} // namespace tilec::ops

#endif // TILEC_LIB_OPS_COMMON_BLEND_H
