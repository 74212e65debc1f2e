#ifndef TILEC_TARGET_KERNELDEFINITION_H
#define TILEC_TARGET_KERNELDEFINITION_H

#include "tilec/Target/Operands.h"
#include "tilec/Target/Target.h"

#include <optional>

/// All that the compiler and the package know of a kernel. Each has one definition, under
/// lib/Target/Kernels, and no member has a default, so a kernel that lacks one does not compile.
///
/// What a kernel computes is in lib/Kernels, which only the simulator and the evaluator link.
namespace tilec {

/// The bytes that one run of a kernel touches of an operand, from its address: a contiguous run,
/// repeated counts[i] times along the operand's strides[i].
struct OperandForm {
  int64_t run = 0;
  size_t rank = 0;
  std::array<int64_t, 2> counts = {1, 1};
  /// Whether it has one value a row, and so a pitch that need not be aligned.
  bool isColumn = false;
};

/// How much of its operands a kernel is sure to touch, which decides what a call makes dead.
enum class Coverage : uint8_t {
  /// It only moves or sets bytes, and touches exactly those of its operands' forms.
  Exact,
  /// It stores one value for each row and column.
  EveryValue,
  /// It may skip any byte.
  Unknown,
};

class KernelDefinition {
public:
  virtual ~KernelDefinition() = default;

  /// Throws unless the call has the sizes, and the operands of the types, that the kernel takes.
  /// The other members may rely on that.
  virtual void checkSignature(const Call &call) const = 0;
  /// Throws unless the operand's `strides` suit the kernel.
  virtual void checkStrides(const Call &call, Access access, size_t index) const = 0;
  /// What must divide the operand's address.
  virtual int64_t alignment(const Operand &operand) const = 0;

  /// Nothing, if the operand may have any number of strides.
  virtual std::optional<OperandForm> form(const Call &call, Access access, size_t index) const = 0;
  /// From the first byte to the last that one run may touch, relative to the operand's address.
  virtual ByteRange reach(const Call &call, Access access, size_t index) const = 0;
  virtual Coverage coverage() const = 0;

  /// Of one run. An operand that is still in a buffer is taken to be well placed.
  virtual int64_t cycles(const Target &target, const Call &call) const = 0;
  /// The arguments of that formula, as the members of a JSON object, for the schedule.
  virtual std::string formulaArguments(const Call &call) const = 0;
};

const KernelDefinition &definitionOf(Kernel kernel);

} // namespace tilec

#endif // TILEC_TARGET_KERNELDEFINITION_H
