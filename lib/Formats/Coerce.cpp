#include "tilec/Formats/StoredTensor.h"

#include "tilec/Support/Log.h"
#include "tilec/Support/Numbers.h"
#include "tilec/Support/Text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace tilec {
namespace {

std::string typeName(ScalarType type, bool isUnsigned) {
  if (type == ScalarType::I1)
    return "bool (i1)";
  return isUnsigned ? fmt::format("u{}", 8 * sizeOf(type)) : std::string(nameOf(type));
}

uint64_t loadBits(const Tensor &tensor, int64_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, tensor.data.get() + index * sizeOf(tensor.type), sizeOf(tensor.type));
  return bits;
}

void storeBits(const Tensor &tensor, int64_t index, uint64_t bits) {
  std::memcpy(tensor.data.get() + index * sizeOf(tensor.type), &bits, sizeOf(tensor.type));
}

/// "[2, 0, 5]"
std::string positionText(const Shape &shape, int64_t index) {
  Shape position(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    position[axis] = index % shape[axis];
  return fmt::format("[{}]", fmt::join(position, ", "));
}

void convertIntegers(const StoredTensor &stored, const Tensor &result, std::string_view what) {
  const Tensor &source = stored.tensor;
  for (int64_t index = 0, count = source.elements(); index < count; ++index) {
    uint64_t bits = loadBits(source, index);
    int64_t value =
        stored.isUnsigned ? static_cast<int64_t>(bits) : decodeInteger(source.type, bits);
    uint64_t converted = encodeInteger(result.type, value);
    if (decodeInteger(result.type, converted) != value || (stored.isUnsigned && value < 0))
      fail("{} holds {}, and the model wants {}, which cannot hold the value {} at {}", what,
           typeName(source.type, stored.isUnsigned), typeName(result.type, false),
           stored.isUnsigned ? std::to_string(bits) : std::to_string(value),
           positionText(source.shape, index));
    storeBits(result, index, converted);
  }
}

/// Whole checkpoints come this way, so it avoids a call for each value.
void widenHalves(const Tensor &source, const Tensor &result) {
  static const std::vector<float> f16Values = [] {
    std::vector<float> values(1 << 16);
    for (size_t bits = 0; bits < values.size(); ++bits)
      values[bits] = static_cast<float>(decodeFloat(ScalarType::F16, bits));
    return values;
  }();
  std::span<const uint16_t> halves(source.as<uint16_t>(), source.elements());
  if (source.type == ScalarType::BF16)
    std::ranges::transform(halves, result.as<uint32_t>(),
                           [](uint16_t bits) { return uint32_t{bits} << 16; });
  else
    std::ranges::transform(halves, result.as<float>(),
                           [](uint16_t bits) { return f16Values[bits]; });
}

double largestFinite(ScalarType type) {
  switch (type) {
  case ScalarType::F64:
    return std::numeric_limits<double>::max();
  case ScalarType::F32:
    return std::numeric_limits<float>::max();
  case ScalarType::BF16:
    return 0x1.fep127;
  default: // These saturate.
    return decodeFloat(type, encodeFloat(type, std::numeric_limits<float>::max()));
  }
}

void convertFloats(const Tensor &source, const Tensor &result, std::string_view what) {
  if (sizeOf(source.type) == 2 && result.type == ScalarType::F32)
    return widenHalves(source, result);
  const double largest = largestFinite(result.type);
  int64_t overflows = 0;
  for (int64_t index = 0, count = source.elements(); index < count; ++index) {
    double value = decodeFloat(source.type, loadBits(source, index));
    overflows += std::isfinite(value) && std::abs(value) > largest;
    storeBits(result, index, encodeFloat(result.type, value));
  }
  if (overflows > 0)
    logWarning(fmt::format("{} holds {}, with {} past the range of the model's {}", what,
                           nameOf(source.type), countOf(overflows, "value"), nameOf(result.type)));
}

} // namespace

void checkCoercible(ScalarType type, bool isUnsigned, ScalarType wanted, std::string_view what) {
  if (isFloat(type) != isFloat(wanted))
    fail("{} holds {}, and the model wants {}\n"
         "  note: integers and floats are not converted to each other; save it in the model's type",
         what, typeName(type, isUnsigned), typeName(wanted, false));
}

Tensor coerce(const StoredTensor &stored, ScalarType wanted, std::string_view what) {
  const Tensor &source = stored.tensor;
  if (source.type == wanted)
    return source;
  checkCoercible(source.type, stored.isUnsigned, wanted, what);
  Tensor result = Tensor::allocate(wanted, source.shape);
  if (isFloat(wanted))
    convertFloats(source, result, what);
  else
    convertIntegers(stored, result, what);
  return result;
}

Tensor coerce(const Tensor &tensor, ScalarType wanted, std::string_view what) {
  return coerce(StoredTensor{.tensor = tensor}, wanted, what);
}

} // namespace tilec
