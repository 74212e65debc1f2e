#ifndef TILEC_SUPPORT_TENSOR_H
#define TILEC_SUPPORT_TENSOR_H

#include "tilec/Support/Arithmetic.h"
#include "tilec/Support/ScalarType.h"

#include <cstddef>
#include <memory>

namespace tilec {

/// A whole tensor on the host: dense, row-major, little-endian. Copies share their bytes.
struct Tensor {
  ScalarType type = ScalarType::F32;
  Shape shape;
  /// May point into a mapped file, which it then keeps open. Write only to a tensor just allocated.
  std::shared_ptr<std::byte> data;

  /// The contents are unspecified.
  static Tensor allocate(ScalarType type, Shape shape) {
    Tensor tensor{type, std::move(shape), nullptr};
    tensor.data = {new std::byte[tensor.bytes()], std::default_delete<std::byte[]>()};
    return tensor;
  }

  int64_t elements() const { return product(shape); }
  int64_t bytes() const { return checkedMul(elements(), sizeOf(type)); }
  template <typename T> T *as() const { return reinterpret_cast<T *>(data.get()); }
};

} // namespace tilec

#endif // TILEC_SUPPORT_TENSOR_H
