#ifndef TILEC_FORMATS_STOREDTENSOR_H
#define TILEC_FORMATS_STOREDTENSOR_H

#include "tilec/Support/Tensor.h"

#include <string>

namespace tilec {

/// A tensor as a file gave it. Pass the whole of it to `coerce`: widening needs `isUnsigned`.
struct StoredTensor {
  /// Its key in an .npz or safetensors file. Empty for an .npy file.
  std::string name;
  Tensor tensor;
  bool isUnsigned = false;
};

/// The tensor in the type that a model wants; the same bytes if it has that type already.
///  - A float becomes any other float, rounded to nearest.
///  - An unsigned integer of the wanted width is taken bit for bit.
///  - Any other integer or bool becomes an integer or bool, if no value changes.
///  - Integers and floats do not mix.
/// `what` names the tensor in errors, as in "input 'pixels' (pixels.npy)".
Tensor coerce(const StoredTensor &stored, ScalarType wanted, std::string_view what);
/// Reads integers as signed.
Tensor coerce(const Tensor &tensor, ScalarType wanted, std::string_view what);

/// Throws if `coerce` would refuse these types whatever the values.
void checkCoercible(ScalarType type, bool isUnsigned, ScalarType wanted, std::string_view what);

} // namespace tilec

#endif // TILEC_FORMATS_STOREDTENSOR_H
