#include "LaneOps.h"
#include "tilec/Kernels/Reduce.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ReduceParts.cpp"
#include <hwy/foreach_target.h>

#include "Formats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilec::HWY_NAMESPACE {
namespace {

template <typename Format, typename Op>
void combineFloats(Format format, Block from, std::byte *to, int64_t parts, int64_t width, Op op) {
  for (int64_t i = 0; i < width; i += lanes) {
    int64_t count = std::min(lanes, width - i);
    Floats total = readSome(format, from.at(0, i).data, count);
    for (int64_t part = 1; part < parts; ++part) {
      alignas(64) std::byte rounded[lanes * Format::size];
      format.write(op(total, readSome(format, from.at(part, i).data, count)), rounded);
      total = format.read(rounded);
    }
    writeSome(format, total, to + i * Format::size, count);
  }
}

/// Partial sums are the bulk of this kernel's work. As in the gemm, they are first added without
/// saturating, and added again with care if a total is not finite.
void sumHalves(Block from, std::byte *to, int64_t parts, int64_t width) {
  constexpr int64_t ways = 4, step = ways * lanes;
  F16Format format;
  auto carefully = [&](int64_t first, int64_t count) {
    combineFloats(format, from.at(0, first), to + first * format.size, parts, count,
                  [](Floats a, Floats b) { return a + b; });
  };
  int64_t i = 0;
  for (; i + step <= width; i += step) {
    Floats totals[ways];
    auto forEachWay = [&](auto action) {
#pragma unroll
      for (int64_t way = 0; way < ways; ++way)
        action(totals[way], (i + way * lanes) * format.size);
    };
    forEachWay([&](Floats &total, int64_t offset) { total = format.read(from.data + offset); });
    for (int64_t part = 1; part < parts; ++part)
      forEachWay([&](Floats &total, int64_t offset) {
        total = fromHalves(toHalves(total + format.read(from.at(part, 0).data + offset)));
      });
    if (allFinite(totals[0] + totals[1] + totals[2] + totals[3]))
      forEachWay([&](Floats total, int64_t offset) { format.writeInRange(total, to + offset); });
    else
      carefully(i, step);
  }
  carefully(i, width - i);
}

void reduceFloats(Combine combine, const Block &from, std::byte *to, int64_t parts, int64_t width) {
  if (combine == Combine::Sum && from.type == ScalarType::F16)
    return sumHalves(from, to, parts, width);
  withFormat(from.type, 0, [&](auto format) {
    if (combine == Combine::Sum)
      combineFloats(format, from, to, parts, width, [](Floats a, Floats b) { return a + b; });
    else
      combineFloats(format, from, to, parts, width,
                    [](Floats a, Floats b) { return maximum(a, b); });
  });
}

} // namespace
} // namespace tilec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilec {

HWY_EXPORT(reduceFloats);

static void reduceIntegers(Combine combine, const Block &from, std::byte *to, int64_t parts,
                           int64_t width) {
  bool sum = combine == Combine::Sum;
  // As a signed integer, a true i1 is −1.
  LaneOp op = from.type == ScalarType::I1 ? integerOp(sum ? Opcode::Xor : Opcode::And, from.type)
                                          : integerOp(sum ? Opcode::Add : Opcode::Max, from.type);
  constexpr int64_t pieceWidth = 256;
  alignas(64) std::byte totals[pieceWidth * sizeof(int64_t)];
  for (int64_t i = 0; i < width; i += pieceWidth) {
    int64_t count = std::min(pieceWidth, width - i);
    std::memcpy(totals, from.at(0, i).data, count * from.columnStride);
    for (int64_t part = 1; part < parts; ++part)
      op({totals, totals, from.at(part, i).data, nullptr, count, 0});
    std::memcpy(to + i * from.columnStride, totals, count * from.columnStride);
  }
}

void reduceParts(Combine combine, const Block &from, std::byte *to, int64_t parts, int64_t width) {
  if (isFloat(from.type))
    HWY_DYNAMIC_DISPATCH(reduceFloats)(combine, from, to, parts, width);
  else
    reduceIntegers(combine, from, to, parts, width);
}

} // namespace tilec
#endif
