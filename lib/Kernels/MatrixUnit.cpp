#include "Invocation.h"
#include "Strip.h"
#include "tilec/Kernels/Scratch.h"

#include <algorithm>

namespace tilec {
namespace {

/// A `gemm` call, cut into pieces that fit the host's caches. The sum is rounded to the output's
/// type after every panel anyway, so passing it through the output between pieces changes nothing.
class MatrixUnit {
public:
  explicit MatrixUnit(const Invocation &invocation)
      : left(invocation.read(0)), weights(invocation.read(1)), out(invocation.write(0)),
        panel(panelOf(gemmMode(left.type, out.type))), rows(invocation.call.rows),
        inner(roundUp(invocation.call.inner, panel.depth)),
        width(roundUp(invocation.call.width, panel.width)),
        scale(isF8(left.type) ? invocation.scale(2, 2) : 0) {
    if (invocation.nextTile)
      lookAhead(invocation.nextTile);
  }

  void run(bool accumulate) {
    if (rows == 1)
      return multiplyRow(accumulate);
    for (int64_t column = 0; column < width; column += Strip::groupWidth)
      for (int64_t k = 0; k < inner; k += Strip::maxDepth)
        multiplyPiece({k, std::min(Strip::maxDepth, inner - k), column,
                       std::min(Strip::groupWidth, width - column)},
                      accumulate || k > 0);
  }

private:
  /// About as many as a strip multiplies at once.
  static constexpr int64_t blockRows = 6;

  struct Piece {
    int64_t k, depth, column, width;
  };

  void lookAhead(int64_t nextTile) {
    auto add = [&](const Block &operand, int64_t elements) {
      lookahead.add(reinterpret_cast<uintptr_t>(operand.data) + nextTile,
                    elements * sizeOf(operand.type));
    };
    add(weights, inner * width);
    add(left, rows * inner);
    add(out, rows * width);
    lookahead.spreadOver((hasFewRows() ? 1 : rows / blockRows) * ceilDiv(width, Strip::width) *
                         (inner / panel.depth));
  }

  /// Unpacking the weights then takes longer than multiplying by them.
  bool hasFewRows() const { return rows < blockRows; }

  /// The rows of one panel of the left factor or the output, whose own stride separates panels.
  static Block rowsOfPanel(const Block &panels, int64_t index) {
    return Block::ofRows(panels.at(index, 0).data, panels.type, 32);
  }

  StoredStrip storedStrip(int64_t k, int64_t depth, int64_t column) {
    auto panelAt = [&](int64_t first) {
      return weights.data + (first * inner + k * panel.width) * sizeOf(weights.type);
    };
    int64_t panelBytes = panel.width * StoredStrip::columnBytes;
    // A last narrow panel stands in for its missing partner too.
    const std::byte *second = panel.width == Strip::width
                                  ? panelAt(column) + panelBytes / 2
                                  : panelAt(std::min(column + 8, width - 8));
    return {.halves = {panelAt(column), second},
            .type = weights.type,
            .scale = scale,
            .panels = depth / panel.depth,
            .panelBytes = panelBytes,
            .lookahead = hasFewRows() ? &lookahead : nullptr};
  }

  /// Gives [width / 16][depth][16]. The scale goes in here, where it is exact.
  const float *packWeights(const Piece &piece) {
    thread_local Scratch scratch;
    auto *packed = scratch.get<float>(piece.depth * roundUp(piece.width, Strip::width));
    for (int64_t offset = 0; offset < piece.width; offset += Strip::width)
      unpackStrip(storedStrip(piece.k, piece.depth, piece.column + offset),
                  packed + offset * piece.depth);
    return packed;
  }

  void multiplyRow(bool accumulate) {
    thread_local Scratch scratch;
    auto *row = scratch.get<float>(inner);
    loadFloats(Block::ofRows(left.data, left.type, left.rowStride), row, panel.depth,
               inner / panel.depth, panel.depth);
    for (int64_t column = 0; column < width; column += Strip::width)
      multiplyInto(
          {.left = row, .rows = 1, .accumulate = accumulate}, 0, column,
          [&](const Strip &strip) { multiplyOneRow(strip, storedStrip(0, inner, column)); });
  }

  void multiplyPiece(const Piece &piece, bool accumulate) {
    const float *packed = packWeights(piece);
    alignas(64) float leftRows[Strip::maxRows * Strip::leftPitch];
    Strip strip{.left = leftRows,
                .depth = piece.depth,
                .panelDepth = panel.depth,
                .accumulate = accumulate,
                .lookahead = hasFewRows() ? nullptr : &lookahead};
    // Garbage in one panel's padding columns must not slow the other panels.
    std::array<bool, Strip::groupWidth / Strip::width> saturating = {};
    for (int64_t row = 0; row < rows; row += Strip::maxRows) {
      strip.rows = std::min(Strip::maxRows, rows - row);
      for (int64_t k = 0; k < piece.depth; k += panel.depth)
        loadFloats(rowsOfPanel(left, (piece.k + k) / panel.depth).at(row, 0), leftRows + k,
                   Strip::leftPitch, strip.rows, panel.depth);
      for (int64_t column = 0; column < piece.width; column += Strip::width) {
        strip.weights = packed + column * piece.depth;
        multiplyInto(strip, row, piece.column + column, [&](const Strip &placed) {
          multiplyStrip(placed, saturating[column / Strip::width]);
        });
      }
    }
  }

  /// A row of a narrow panel is half of a strip's, so those are joined on the way.
  void multiplyInto(Strip strip, int64_t row, int64_t column, const auto &multiply) const {
    auto outAt = [&](int64_t offset) {
      std::byte *data = out.at((column + offset) / panel.width, 0).data;
      return Block::ofRows(data, out.type, panel.width * sizeOf(out.type)).at(row, 0);
    };
    if (panel.width == Strip::width) {
      strip.out = outAt(0);
      return multiply(strip);
    }
    alignas(64) float joined[Strip::maxRows * Strip::width] = {};
    strip.out = Block::ofFloats(joined, Strip::width);
    int64_t columns = std::min(Strip::width, width - column);
    for (int64_t offset = 0; offset < columns && strip.accumulate; offset += panel.width)
      copyBlock(outAt(offset), strip.out.at(0, offset), strip.rows, panel.width);
    multiply(strip);
    for (int64_t offset = 0; offset < columns; offset += panel.width)
      copyBlock(strip.out.at(0, offset), outAt(offset), strip.rows, panel.width);
  }

  Block left, weights, out;
  Panel panel;
  int64_t rows, inner, width;
  int scale;
  Lookahead lookahead;
};

} // namespace

void runGemm(const Invocation &invocation) {
  MatrixUnit(invocation).run(invocation.call.accumulate);
}

} // namespace tilec
