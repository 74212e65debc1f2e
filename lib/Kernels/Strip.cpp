#include "Strip.h"

#include <algorithm>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Strip.cpp"
#include <hwy/foreach_target.h>

#include "Formats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilec::HWY_NAMESPACE {
namespace {

constexpr int64_t vectors = Strip::width / lanes;
/// Twelve sums cover the latency of two multiply-add units, and leave registers for the factors.
constexpr int64_t blockRows = 12 / vectors;

enum class Rounding : uint8_t { None, Quick, Saturating };

/// The running sums of `Rows` rows, which live in registers.
template <int64_t Rows> struct Sums {
  static constexpr int64_t count = Rows * vectors;
  Floats values[count];

  template <typename Action> HWY_INLINE void forEach(Action action) {
#pragma unroll
    for (int64_t i = 0; i < count; ++i)
      action(values[i], i / vectors, i % vectors * lanes);
  }

  HWY_INLINE void addProducts(const float *left, const float *weights, int64_t depth) {
#pragma unroll 4
    for (int64_t k = 0; k < depth; ++k)
      forEach([&](Floats &sum, int64_t row, int64_t column) {
        sum = fused(splat(left[row * Strip::leftPitch + k]),
                    load(weights + k * Strip::width + column), sum);
      });
  }

  /// For values in the range of f16, whose total cannot overflow.
  HWY_INLINE bool areFinite() {
    Floats totals[2] = {splat(0), splat(0)};
#pragma unroll
    for (int64_t i = 0; i < count; ++i)
      totals[i % 2] += values[i];
    return allFinite(totals[0] + totals[1]);
  }
};

/// Quick rounding lets a sum overflow, after which it never becomes finite again. So one look at
/// the end tells whether saturation was needed; if so, this returns false and writes nothing.
template <Rounding Mode, int64_t Rows> bool multiplyBlock(const Strip &strip, int64_t firstRow) {
  using Format = std::conditional_t<Mode == Rounding::None, F32Format, F16Format>;
  const float *left = strip.left + firstRow * Strip::leftPitch;
  auto place = [out = strip.out.at(firstRow, 0)](int64_t row, int64_t column) {
    return out.data + row * out.rowStride + column * Format::size;
  };

  Sums<Rows> sums;
  sums.forEach([](Floats &sum, int64_t, int64_t) { sum = splat(0); });
  if (strip.accumulate)
    sums.forEach(
        [&](Floats &sum, int64_t row, int64_t column) { sum = Format().read(place(row, column)); });

  if constexpr (Mode == Rounding::None) {
    sums.addProducts(left, strip.weights, strip.depth);
    sums.forEach(
        [&](Floats sum, int64_t row, int64_t column) { Format().write(sum, place(row, column)); });
  } else {
    for (int64_t k = 0; k < strip.depth; k += strip.panelDepth) {
      if (strip.lookahead)
        strip.lookahead->step();
      sums.addProducts(left + k, strip.weights + k * Strip::width, strip.panelDepth);
      sums.forEach([](Floats &sum, int64_t, int64_t) {
        sum = fromHalves(toHalves(Mode == Rounding::Quick ? sum : saturateHalf(sum)));
      });
    }
    if (Mode == Rounding::Quick && !sums.areFinite())
      return false;
    sums.forEach([&](Floats sum, int64_t row, int64_t column) {
      Format().writeInRange(sum, place(row, column));
    });
  }
  return true;
}

template <Rounding Mode, int64_t Rows = blockRows>
HWY_INLINE bool multiplyRows(const Strip &strip, int64_t firstRow, int64_t rows) {
  if constexpr (Rows > 1)
    if (rows < Rows)
      return multiplyRows<Mode, Rows - 1>(strip, firstRow, rows);
  return multiplyBlock<Mode, Rows>(strip, firstRow);
}

void multiplyAllRows(const Strip &strip, bool &saturating) {
  for (int64_t row = 0, rows = 0; row < strip.rows; row += rows) {
    // Two half-full blocks beat a full one and a sliver, which would wait on its own sums.
    int64_t remaining = strip.rows - row;
    rows = remaining <= blockRows ? remaining : std::min(blockRows, (remaining + 1) / 2);
    if (strip.out.type == ScalarType::F32) {
      multiplyRows<Rounding::None>(strip, row, rows);
    } else if (saturating || !multiplyRows<Rounding::Quick>(strip, row, rows)) {
      saturating = true;
      multiplyRows<Rounding::Saturating>(strip, row, rows);
    }
  }
}

constexpr hn::Rebind<uint32_t, FloatTag> u32;
using Words = hn::Vec<decltype(u32)>;

/// 16 bytes of every fourth column.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> loadColumns(Tag tag, const StoredStrip &stored, int64_t column,
                                    int64_t offset) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    const std::byte *from = stored.halves[column / 8] + column % 8 * StoredStrip::columnBytes;
    return hn::LoadU(tag, reinterpret_cast<const uint32_t *>(from + offset));
  } else {
    hn::Half<Tag> half;
    return hn::Combine(tag, loadColumns(half, stored, column + hn::MaxLanes(half), offset),
                       loadColumns(half, stored, column, offset));
  }
}

/// Of four vectors, in each 16 bytes apart.
HWY_INLINE void transposeWords(Words (&words)[4]) {
  hn::Repartition<uint64_t, FloatTag> u64;
  auto low01 = hn::BitCast(u64, hn::InterleaveLower(u32, words[0], words[1])),
       high01 = hn::BitCast(u64, hn::InterleaveUpper(u32, words[0], words[1])),
       low23 = hn::BitCast(u64, hn::InterleaveLower(u32, words[2], words[3])),
       high23 = hn::BitCast(u64, hn::InterleaveUpper(u32, words[2], words[3]));
  words[0] = hn::BitCast(u32, hn::InterleaveLower(u64, low01, low23));
  words[1] = hn::BitCast(u32, hn::InterleaveUpper(u64, low01, low23));
  words[2] = hn::BitCast(u32, hn::InterleaveLower(u64, high01, high23));
  words[3] = hn::BitCast(u32, hn::InterleaveUpper(u64, high01, high23));
}

/// Each lane has one word of a column. Gives its code number `index`.
template <typename Format> HWY_INLINE Floats widenCode(Format format, Words words, int index) {
  if constexpr (Format::size == 4) {
    return hn::BitCast(f32, words);
  } else {
    using Code = hwy::UnsignedFromSize<Format::size>;
    hn::Rebind<Code, FloatTag> narrow;
    Code codes[lanes];
    hn::StoreU(hn::TruncateTo(narrow, hn::ShiftRightSame(words, index * 8 * Format::size)), narrow,
               codes);
    return format.read(reinterpret_cast<const std::byte *>(codes));
  }
}

/// Calls `use` with each vector of a panel's weights, its k and its column: in ascending k.
template <typename Format, typename Use>
HWY_INLINE void forEachWeight(Format format, const StoredStrip &stored, int64_t panel, Use use) {
  constexpr int codesAWord = 4 / Format::size;
  if (stored.lookahead)
    stored.lookahead->step();
  for (int64_t byte = 0; byte < StoredStrip::columnBytes; byte += 16) {
    int64_t first = (panel * StoredStrip::columnBytes + byte) / Format::size;
#pragma unroll
    for (int64_t column = 0; column < Strip::width; column += lanes) {
      Words words[4];
#pragma unroll
      for (int64_t i = 0; i < 4; ++i)
        words[i] = loadColumns(u32, stored, column + i, panel * stored.panelBytes + byte);
      transposeWords(words);
#pragma unroll
      for (int k = 0; k < 4 * codesAWord; ++k)
        use(widenCode(format, words[k / codesAWord], k % codesAWord), first + k, column);
    }
  }
}

void unpackAnyFormat(const StoredStrip &given, float *weights) {
  withFormat(given.type, given.scale, [=, stored = given](auto format) {
    for (int64_t panel = 0; panel < stored.panels; ++panel)
      forEachWeight(format, stored, panel, [&](Floats weight, int64_t k, int64_t column) {
        store(weight, weights + k * Strip::width + column);
      });
  });
}

template <typename Format, typename OutFormat>
void multiplyRow(Format format, OutFormat outFormat, const Strip &strip, StoredStrip stored) {
  const float *left = strip.left;
  auto place = [&](int64_t column) { return strip.out.data + column * OutFormat::size; };
  Sums<1> sums;
  sums.forEach([&](Floats &sum, int64_t, int64_t column) {
    sum = strip.accumulate ? outFormat.read(place(column)) : splat(0);
  });
  for (int64_t panel = 0; panel < stored.panels; ++panel) {
    forEachWeight(format, stored, panel, [&](Floats weight, int64_t k, int64_t column) {
      sums.values[column / lanes] = fused(splat(left[k]), weight, sums.values[column / lanes]);
    });
    if constexpr (std::is_same_v<OutFormat, F16Format>)
      sums.forEach(
          [](Floats &sum, int64_t, int64_t) { sum = fromHalves(toHalves(saturateHalf(sum))); });
  }
  sums.forEach([&](Floats sum, int64_t, int64_t column) { outFormat.write(sum, place(column)); });
}

void multiplyRowOfAnyFormat(const Strip &strip, const StoredStrip &stored) {
  withFormat(stored.type, stored.scale, [&](auto format) {
    if (strip.out.type == ScalarType::F32)
      multiplyRow(format, F32Format(), strip, stored);
    else
      multiplyRow(format, F16Format(), strip, stored);
  });
}

} // namespace
} // namespace tilec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilec {

HWY_EXPORT(multiplyAllRows);
HWY_EXPORT(unpackAnyFormat);
HWY_EXPORT(multiplyRowOfAnyFormat);

void unpackStrip(const StoredStrip &stored, float *weights) {
  HWY_DYNAMIC_DISPATCH(unpackAnyFormat)(stored, weights);
}

void multiplyOneRow(const Strip &strip, const StoredStrip &weights) {
  HWY_DYNAMIC_DISPATCH(multiplyRowOfAnyFormat)(strip, weights);
}

void multiplyStrip(const Strip &strip, bool &saturating) {
  HWY_DYNAMIC_DISPATCH(multiplyAllRows)(strip, saturating);
}

} // namespace tilec
#endif
