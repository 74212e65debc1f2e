#include "tilec/Kernels/Block.h"
#include "tilec/Kernels/Scratch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Convert.cpp"
#include <hwy/foreach_target.h>

#include "Formats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilec::HWY_NAMESPACE {
namespace {

template <typename From, typename To>
void convertRows(From source, Block from, To target, Block to, int64_t rows, int64_t width) {
  if (from.rowStride == width * From::size && to.rowStride == width * To::size) {
    width *= rows;
    rows = 1;
  }
  for (int64_t row = 0; row < rows; ++row) {
    const std::byte *in = from.at(row, 0).data;
    std::byte *out = to.at(row, 0).data;
    if (HWY_UNLIKELY(width < lanes)) {
      writeSome(target, readSome(source, in, width), out, width);
      continue;
    }
    // The last vector overlaps the one before, so there is no tail.
    int64_t last = width - lanes;
    for (int64_t i = 0; i < last; i += lanes)
      target.write(source.read(in + i * From::size), out + i * To::size);
    target.write(source.read(in + last * From::size), out + last * To::size);
  }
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
  if (from.hasContiguousRows() && (width >= 8 || rows == 1))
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
  if (to.hasContiguousRows() && (width >= 8 || rows == 1))
    return HWY_DYNAMIC_DISPATCH(narrowRows)(floats, to, rows, width, scale);
  Block staging = stagingFor(to.type, rows, width);
  HWY_DYNAMIC_DISPATCH(narrowRows)(floats, staging, rows, width, scale);
  copyBlock(staging, to, rows, width);
}

} // namespace tilec
#endif
