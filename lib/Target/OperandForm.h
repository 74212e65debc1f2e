#ifndef TILEC_LIB_TARGET_OPERANDFORM_H
#define TILEC_LIB_TARGET_OPERANDFORM_H

#include "tilec/Target/Operands.h"

namespace tilec {

/// What one run of a kernel other than `loop` touches of an operand: a contiguous run, repeated
/// counts[i] times along strides[i].
struct OperandForm {
  int64_t run = 0;
  size_t rank = 0;
  std::array<int64_t, 2> counts = {1, 1};
  /// Whether it has one value a row, and so a pitch that need not be aligned.
  bool isColumn = false;
};

OperandForm formOf(const Call &call, Access access, size_t index);

} // namespace tilec

#endif // TILEC_LIB_TARGET_OPERANDFORM_H
