#include "Diagnosis.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace tilec {

static_assert(std::endian::native == std::endian::little, "tensors are little-endian");

static bool isLooseBool(std::byte value) { return value > std::byte{1}; }

static bool needsCopy(const EncodedTensor &encoded) {
  return encoded.bigEndian || encoded.columnMajor ||
         reinterpret_cast<uintptr_t>(encoded.bytes.data()) % sizeOf(encoded.type) != 0 ||
         (encoded.type == ScalarType::I1 && std::ranges::any_of(encoded.bytes, isLooseBool));
}

static void copyFromColumnMajor(ByteSpan source, const Tensor &tensor) {
  const int64_t size = sizeOf(tensor.type);
  const Shape strides = rowMajorStrides(tensor.shape);
  Shape index(tensor.shape.size(), 0);
  int64_t position = 0;
  for (size_t from = 0; from < source.size(); from += size) {
    std::memcpy(tensor.data.get() + position * size, &source[from], size);
    for (size_t axis = 0; axis < index.size(); ++axis) {
      position += strides[axis];
      if (++index[axis] < tensor.shape[axis])
        break;
      position -= strides[axis] * index[axis];
      index[axis] = 0;
    }
  }
}

static Tensor normalisedCopy(const EncodedTensor &encoded) {
  Tensor tensor = Tensor::allocate(encoded.type, encoded.shape);
  std::span<std::byte> bytes(tensor.data.get(), encoded.bytes.size());
  if (encoded.columnMajor)
    copyFromColumnMajor(encoded.bytes, tensor);
  else
    std::ranges::copy(encoded.bytes, bytes.begin());

  if (encoded.bigEndian)
    for (size_t at = 0, size = sizeOf(tensor.type); at < bytes.size(); at += size)
      std::ranges::reverse(bytes.subspan(at, size));
  // To numpy any byte but 0 is true; the machine has only 0 and 1.
  if (tensor.type == ScalarType::I1)
    std::ranges::replace_if(bytes, isLooseBool, std::byte{1});
  return tensor;
}

StoredTensor decode(const EncodedTensor &encoded, const std::shared_ptr<const void> &owner) {
  if (!encoded.foreignType.empty())
    fail("{} has the type {}, which is not supported", quote(encoded.name),
         quote(encoded.foreignType));
  if (needsCopy(encoded))
    return {encoded.name, normalisedCopy(encoded), encoded.isUnsigned};
  std::shared_ptr<std::byte> data(owner, const_cast<std::byte *>(encoded.bytes.data()));
  return {encoded.name, {encoded.type, encoded.shape, std::move(data)}, encoded.isUnsigned};
}

} // namespace tilec
