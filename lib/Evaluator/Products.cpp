#include "Tasks.h"

#include "tilec/Kernels/Gemm.h"
#include "tilec/Kernels/Rows.h"
#include "tilec/Kernels/Scratch.h"

#include <cmath>

namespace tilec {
namespace {

/// The length of the fewest equal pieces of `extent` that are at most about `longest`.
int64_t pieceLength(int64_t extent, int64_t longest, int64_t multiple) {
  return roundUp(ceilDiv(extent, ceilDiv(extent, longest)), multiple);
}

/// Attention for a block of queries at a time, whose scores are all that is ever stored.
class Attention {
public:
  Attention(const Task &task, Operands operands)
      : task(task), queries(operands[0]), keys(operands[1]), values(operands[2]) {
    if (operands.size() > 3)
      bias.emplace(operands[3]);
  }

  void run(const Tensor &result) const {
    constexpr int64_t scoresPerBlock = 1 << 18;
    int64_t longest = std::clamp<int64_t>(scoresPerBlock / (keys.rows + 1), 48, 384);
    int64_t length = pieceLength(queries.rows, longest, 6), blocks = ceilDiv(queries.rows, length);
    parallelFor(queries.count * blocks, [&](int64_t index) {
      int64_t batch = index / blocks, first = index % blocks * length;
      runBlock(batch, first, std::min(length, queries.rows - first),
               rowsOf(result, values.width).at(batch * queries.rows + first, 0));
    });
  }

private:
  int64_t keysSeenBy(int64_t query) const {
    return task.causal ? std::clamp<int64_t>(query + task.diagonal + 1, 0, keys.rows) : keys.rows;
  }

  void runBlock(int64_t batch, int64_t first, int64_t rows, const Block &to) const {
    thread_local Scratch scoreRows, outRows, sumColumn;
    int64_t seen = keysSeenBy(first + rows - 1);
    int64_t pitch = paddedWidth(seen), outPitch = paddedWidth(values.width);
    auto *scores = scoreRows.get<float>(rows * pitch), *out = outRows.get<float>(rows * outPitch);
    auto *sums = sumColumn.get<float>(rows);

    multiply(queries[batch].at(first, 0), keys[batch].transposed(), scores, pitch, rows,
             queries.width, seen);
    for (int64_t row = 0; row < rows; ++row)
      sums[row] = exponentiate(scores + row * pitch, batch, first + row, seen);
    multiply(Block::ofFloats(scores, pitch), values[batch], out, outPitch, rows, seen,
             values.width);
    for (int64_t row = 0; row < rows; ++row)
      scaleRow(out + row * outPitch, reciprocalOfSum(task, sums[row]), values.width);
    storeFloats(out, outPitch, to, rows, values.width);
  }

  /// Returns the row's sum.
  float exponentiate(float *scores, int64_t batch, int64_t query, int64_t width) const {
    auto factor = static_cast<float>(task.factor);
    int64_t valid = keysSeenBy(query);
    if (!bias)
      return exponentiateRow(scores, factor, valid, width).sum;
    thread_local Scratch biasRow;
    auto *addend = biasRow.get<float>(paddedWidth(valid));
    loadFloats((*bias)[batch].at(query, 0), addend, 0, 1, valid);
    scaleRow(scores, factor, valid);
    addRow(scores, addend, valid);
    return exponentiateRow(scores, 1, valid, width).sum;
  }

  const Task &task;
  Matrices queries, keys, values;
  std::optional<Matrices> bias;
};

} // namespace

Tensor evaluateContract(const Task &task, Operands operands) {
  if (!isFloat(task.results[0].element))
    return evaluateIntegerContract(task, operands);
  Tensor result = allocate(task.results[0]);
  if (result.elements() == 0)
    return result;
  Matrices left(operands[0]), right(operands[1]);
  int scale = operands.size() > 2 ? scaleOf(operands[2], 2) : 0;

  // Long enough to spread the cost of packing each factor, and short enough to feed the threads.
  int64_t height = pieceLength(left.rows, 384, 6), width = pieceLength(right.rows, 256, 16);
  int64_t down = ceilDiv(left.rows, height), across = ceilDiv(right.rows, width);
  parallelFor(left.count * down * across, [&](int64_t index) {
    int64_t batch = index / down / across, row = index % down * height;
    int64_t column = index / down % across * width;
    int64_t rows = std::min(height, left.rows - row),
            columns = std::min(width, right.rows - column);
    thread_local Scratch scratch;
    auto *sums = scratch.get<float>(rows * width);
    multiply(left[batch].at(row, 0), right[batch].at(column, 0).transposed(), sums, width, rows,
             left.width, columns);
    if (scale != 0)
      scaleRow(sums, std::ldexp(1.F, scale), rows * width);
    storeFloats(sums, width, rowsOf(result, right.rows).at(batch * left.rows + row, column), rows,
                columns);
  });
  return result;
}

Tensor evaluateAttention(const Task &task, Operands operands) {
  Tensor result = allocate(task.results[0]);
  if (result.elements() > 0)
    Attention(task, operands).run(result);
  return result;
}

} // namespace tilec
