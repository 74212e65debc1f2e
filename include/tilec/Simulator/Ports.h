#ifndef TILEC_SIMULATOR_PORTS_H
#define TILEC_SIMULATOR_PORTS_H

#include "tilec/Package/Program.h"
#include "tilec/Support/Tensor.h"

/// From the tensors that a user has to those that a program takes, and back.
namespace tilec {

/// "input 'ids'", or "input 0" if it has no name.
std::string describePort(std::string_view role, std::span<const Port> ports, size_t index);

struct ProgramChoice {
  size_t program = 0;
  /// How much longer the program's dynamic axes are than the inputs'.
  int64_t padding = 0;
};

/// The entry's program that takes inputs of these shapes, or with `pad` the smallest that can.
/// Throws, naming both sides, if there is none or if a value lies outside its port's range.
ProgramChoice chooseProgram(const Executable &executable, std::span<const Tensor> inputs, bool pad,
                            std::string_view entry = {});

/// The shape of a result without the padding.
Shape trimmedShape(const Executable &executable, const ProgramChoice &choice, size_t output);

/// The element's position, as "[0, 17]".
std::string positionText(const Shape &shape, int64_t element);

/// The bits of one element.
uint64_t bitsAt(const Tensor &tensor, int64_t element);

} // namespace tilec

#endif // TILEC_SIMULATOR_PORTS_H
