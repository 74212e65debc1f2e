#include "tilec/Kernels/Block.h"
#include "tilec/Kernels/Scratch.h"

#include <algorithm>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Convert.cpp"
#include <hwy/foreach_target.h>

#include "Formats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilec::HWY_NAMESPACE {
namespace {

template <typename From, typename To>
HWY_INLINE void convertTwo(From source, const std::byte *in, To target, std::byte *out) {
  Floats first, second;
  if constexpr (requires { source.readTwo(in, first, second); }) {
    source.readTwo(in, first, second);
  } else {
    first = source.read(in);
    second = source.read(in + lanes * From::size);
  }
  target.write(first, out);
  target.write(second, out + lanes * To::size);
}

template <typename From, typename To>
HWY_INLINE void convertRows(From source, Block from, To target, Block to, int64_t rows,
                            int64_t width) {
  if (from.rowStride == width * From::size && to.rowStride == width * To::size) {
    width *= rows;
    rows = 1;
  }
  auto forEachRow = [&](auto convert) {
    for (int64_t row = 0; row < rows; ++row)
      convert(from.at(row, 0).data, to.at(row, 0).data);
  };
  auto inPairs = [&](auto count) {
    forEachRow([&](const std::byte *in, std::byte *out) {
      // The last pair overlaps the one before, so there is no tail.
      int64_t last = count - 2 * lanes;
      for (int64_t i = 0; i < last; i += 2 * lanes)
        convertTwo(source, in + i * From::size, target, out + i * To::size);
      convertTwo(source, in + last * From::size, target, out + last * To::size);
    });
  };
  // The rows of panels are short enough for the loop to matter.
  if (width == 16)
    return inPairs(std::integral_constant<int64_t, 16>());
  if (width == 32)
    return inPairs(std::integral_constant<int64_t, 32>());
  if (width >= 2 * lanes)
    return inPairs(width);
  forEachRow([&](const std::byte *in, std::byte *out) {
    int64_t count = std::min(width, lanes), last = width - count;
    writeSome(target, readSome(source, in, count), out, count);
    if (last > 0)
      target.write(source.read(in + last * From::size), out + last * To::size);
  });
}

void widenRows(const Block &from, const Block &to, int64_t rows, int64_t width, int scale) {
  withFormat(from.type, scale,
             [&](auto format) { convertRows(format, from, F32Format(), to, rows, width); });
}

void narrowRows(const Block &from, const Block &to, int64_t rows, int64_t width, int scale) {
  withFormat(to.type, scale,
             [&](auto format) { convertRows(F32Format(), from, format, to, rows, width); });
}

} // namespace
} // namespace tilec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilec {

HWY_EXPORT(widenRows);
HWY_EXPORT(narrowRows);

/// Whether a block converts as it lies. Short or strided rows are better packed first.
static bool suitsVectors(const Block &block, int64_t rows, int64_t width) {
  return rows * width == 1 || (block.hasContiguousRows() && (width >= 8 || rows == 1));
}

/// Room for a block's values in dense rows, where they convert a vector at a time.
static Block stagingFor(ScalarType type, int64_t rows, int64_t width) {
  thread_local Scratch scratch;
  int64_t rowBytes = width * sizeOf(type);
  return Block::ofRows(scratch.get<std::byte>(rows * rowBytes), type, rowBytes);
}

void loadFloats(const Block &from, float *to, int64_t pitch, int64_t rows, int64_t width,
                int scale) {
  Block floats = Block::ofFloats(to, pitch);
  if (from.type == ScalarType::F32 || rows == 0 || width == 0)
    return copyBlock(from, floats, rows, width);
  if (suitsVectors(from, rows, width))
    return HWY_DYNAMIC_DISPATCH(widenRows)(from, floats, rows, width, scale);
  Block staging = stagingFor(from.type, rows, width);
  copyBlock(from, staging, rows, width);
  HWY_DYNAMIC_DISPATCH(widenRows)(staging, floats, rows, width, scale);
}

void storeFloats(const float *from, int64_t pitch, const Block &to, int64_t rows, int64_t width,
                 int scale) {
  Block floats = Block::ofFloats(const_cast<float *>(from), pitch);
  if (to.type == ScalarType::F32 || rows == 0 || width == 0)
    return copyBlock(floats, to, rows, width);
  if (suitsVectors(to, rows, width))
    return HWY_DYNAMIC_DISPATCH(narrowRows)(floats, to, rows, width, scale);
  Block staging = stagingFor(to.type, rows, width);
  HWY_DYNAMIC_DISPATCH(narrowRows)(floats, staging, rows, width, scale);
  copyBlock(staging, to, rows, width);
}

} // namespace tilec
#endif
