#ifndef TILEC_TARGET_CALL_H
#define TILEC_TARGET_CALL_H

#include "tilec/Scalar/ScalarProgram.h"
#include "tilec/Support/Arithmetic.h"

namespace tilec {

/// What each kernel takes from its `Call`. {…} lists an operand's `strides`.
enum class Kernel : uint8_t {
  /// rows, inner, width (columns), accumulate, scale. The operands' types give the mode.
  /// Reads left {panel}, weights, and for f8 optionally an i32 added to `scale`. Writes out
  /// {panel}.
  Gemm,
  /// rows, width, program, counters. Each operand has {row, its element's size or 0}.
  Map,
  /// extents, of which the last `serialLoops` run in order; program, counters. One stride a loop.
  Loop,
  /// rows, width. Reads x {row}, and optionally a bias row. Writes y {row}.
  Gelu,
  /// rows, width, factor, causal; counters[0] is the valid width of row 0. Reads x; writes the
  /// unnormalised values, then the f32 maximum {row} (after scaling) and sum {row}.
  /// x and the values have {row} if row-major, or {32, panel} in left order.
  Softmax,
  /// form, rows, width, factor (epsilon). Reads x {row}, for AddLayer a second {row}, then gain,
  /// then bias unless Rms. Writes y {row}. Moments reads x and writes f32 mean {row} and variance
  /// {row}; Apply reads those two after the bias.
  Norm,
  /// combine (Sum or Max), rows (parts), bytes. Reads {part}. Writes one array.
  ReduceParts,
  /// combine, rows, width. Reads {row}. Writes {row}: f32 for a sum of floats, else the same type.
  ReduceRows,
  /// width (values), scale. Reads x, and for f8 optionally an i32 added to `scale`. Writes y.
  Cast,
  /// rows, width, scale. Reads x, {row} or {32, panel}, and a scale as Cast does. Writes {panel}.
  CastPanel,
  /// bytes.
  Copy,
  /// rows, bytes. Each side has {row}, of either sign or 0.
  CopyStrided,
  /// rows, width, of the source. Each side has {row}.
  Transpose,
  /// bytes, pattern (eight bytes, repeated).
  Fill,
  /// rows (indices), bytes (a row), inner (rows held); counters[0] is the first row held.
  /// Reads table {row}, contiguous i32 indices. Writes {row}.
  Gather,
};

enum class NormForm : uint8_t { Layer, AddLayer, Rms, Moments, Apply };
/// Max and Min propagate NaN and read integers as signed. And and Or are bitwise.
enum class Combine : uint8_t { Sum, Max, Min, Product, And, Or };
enum class GemmMode : uint8_t { F8, F16, F16F32, F32 };

std::span<const std::string_view> enumNames(Kernel);
std::span<const std::string_view> enumNames(NormForm);
std::span<const std::string_view> enumNames(Combine);
std::span<const std::string_view> enumNames(GemmMode);

/// The matrix unit's panel is `depth` (Kp) by `width` (Cp).
struct Panel {
  int64_t depth, width;
};
constexpr Panel panelOf(GemmMode mode) {
  constexpr Panel panels[] = {{32, 16}, {16, 16}, {16, 8}, {8, 16}};
  return panels[static_cast<size_t>(mode)];
}
constexpr GemmMode gemmMode(ScalarType input, ScalarType output) {
  if (isF8(input))
    return GemmMode::F8;
  if (input == ScalarType::F32)
    return GemmMode::F32;
  return output == ScalarType::F32 ? GemmMode::F16F32 : GemmMode::F16;
}

/// Addresses and strides are in bytes. In `times` and `advance`, missing entries are 0.
struct Operand {
  /// Until a program is linked, `address` is an offset into this buffer. Afterwards it is -1.
  int32_t buffer = -1;
  int64_t address = 0;
  ScalarType type = ScalarType::I8;
  Shape strides;
  /// One stride for each of the call's `times` loops.
  Shape times;
  /// One stride for each enclosing repeat, outermost first.
  Shape advance;
  /// In a `loop`: a data-dependent position is clamped to [0, positions), and moves this far a
  /// step.
  int64_t positions = 0;
  int64_t positionStride = 0;

  bool operator==(const Operand &) const = default;
};

/// An integer argument that may advance with the enclosing repeats.
struct Counter {
  int64_t start = 0;
  Shape advance;

  bool operator==(const Counter &) const = default;
};

/// One kernel call. An elementwise or row kernel may write over an input with the same strides.
struct Call {
  Kernel kernel = Kernel::Copy;
  int64_t rows = 1, width = 1, inner = 1, bytes = 0;
  Shape extents;
  int64_t serialLoops = 0;
  NormForm form = NormForm::Layer;
  Combine combine = Combine::Sum;
  bool accumulate = false, causal = false;
  /// An f8 value is its code × 2^scale. For a gemm, the sum of the two factors' scales.
  int64_t scale = 0;
  double factor = 1;
  uint64_t pattern = 0;
  ScalarProgram program;
  std::vector<Counter> counters;
  /// The call's own loop nest, outermost first.
  Shape times;
  std::vector<Operand> reads, writes;

  bool operator==(const Call &) const = default;
};

} // namespace tilec

#endif // TILEC_TARGET_CALL_H
