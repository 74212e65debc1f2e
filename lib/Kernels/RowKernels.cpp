// Each kernel here widens a few rows to f32, works on them in place, and rounds them back.
#include "Invocation.h"
#include "tilec/Kernels/Rows.h"
#include "tilec/Kernels/Scratch.h"

#include <algorithm>
#include <cstring>

namespace tilec {
namespace {

constexpr int64_t batchValues = 4096;
/// A row of a panel, in any mode.
constexpr int64_t panelRowBytes = 32;

/// A matrix that is row-major, which is one panel of any width, or in left order.
struct Panels {
  Block first;
  int64_t width, stride;

  Panels(const Block &block, const Operand &operand, int64_t columns)
      : first(block),
        width(operand.strides.size() == 2 ? panelRowBytes / sizeOf(block.type) : columns),
        stride(operand.strides.size() == 2 ? operand.strides[1] : 0) {}

  Block at(int64_t row, int64_t column) const {
    Block block = first.at(row, 0);
    block.data += column / width * stride;
    return block;
  }
};

/// Some consecutive rows of a call, in f32.
struct Batch {
  float *values;
  int64_t pitch, width, first, rows;

  float *row(int64_t index) const { return values + index * pitch; }

  void load(const Block &from) const { loadFloats(from.at(first, 0), values, pitch, rows, width); }
  void store(const Block &to) const { storeFloats(values, pitch, to.at(first, 0), rows, width); }

  void load(const Panels &from) const {
    for (int64_t column = 0; column < width; column += from.width)
      loadFloats(from.at(first, column), values + column, pitch, rows,
                 std::min(from.width, width - column));
  }
  void store(const Panels &to) const {
    for (int64_t column = 0; column < width; column += to.width)
      storeFloats(values + column, pitch, to.at(first, column), rows,
                  std::min(to.width, width - column));
  }
};

template <typename Body> void forEachBatch(int64_t rows, int64_t width, const Body &body) {
  thread_local Scratch scratch;
  int64_t pitch = roundUp(std::max<int64_t>(width, 1), 32);
  int64_t length = std::max<int64_t>(batchValues / pitch, 1);
  auto *values = scratch.get<float>(length * pitch);
  for (int64_t first = 0; first < rows; first += length)
    body(Batch{values, pitch, width, first, std::min(length, rows - first)});
}

const float *loadRow(const Block &from, int64_t width, Scratch &scratch) {
  auto *row = scratch.get<float>(paddedWidth(width));
  loadFloats(from, row, 0, 1, width);
  return row;
}

float floatAt(const Block &column, int64_t row) {
  float value = 0;
  std::memcpy(&value, column.at(row, 0).data, sizeof(value));
  return value;
}

void setFloatAt(const Block &column, int64_t row, float value) {
  std::memcpy(column.at(row, 0).data, &value, sizeof(value));
}

void runMoments(const Invocation &invocation) {
  forEachBatch(invocation.call.rows, invocation.call.width, [&](const Batch &batch) {
    batch.load(invocation.read(0));
    for (int64_t row = 0; row < batch.rows; ++row) {
      Moments moments = momentsOf(batch.row(row), batch.width, true);
      setFloatAt(invocation.write(0), batch.first + row, moments.mean);
      setFloatAt(invocation.write(1), batch.first + row, moments.variance);
    }
  });
}

} // namespace

void runGelu(const Invocation &invocation) {
  const Call &call = invocation.call;
  thread_local Scratch biasRow;
  const float *bias =
      call.reads.size() > 1 ? loadRow(invocation.read(1), call.width, biasRow) : nullptr;
  forEachBatch(call.rows, call.width, [&](Batch batch) {
    batch.pitch = paddedWidth(batch.width);
    batch.load(invocation.read(0));
    for (int64_t row = 0; row < batch.rows && bias; ++row)
      addRow(batch.row(row), bias, batch.width);
    geluRow(batch.values, batch.rows * batch.pitch);
    batch.store(invocation.write(0));
  });
}

void runSoftmax(const Invocation &invocation) {
  const Call &call = invocation.call;
  Panels from(invocation.read(0), call.reads[0], call.width);
  Panels to(invocation.write(0), call.writes[0], call.width);
  int64_t firstValid = std::clamp(invocation.counters[0], -call.rows, call.width);
  forEachBatch(call.rows, call.width, [&](Batch batch) {
    batch.load(from);
    // The rest of the last panel is cleared too, for the product that follows.
    batch.width = roundUp(call.width, to.width);
    for (int64_t i = 0, row = batch.first; i < batch.rows; ++i, ++row) {
      int64_t valid = std::clamp<int64_t>(firstValid + (call.causal ? row : 0), 0, call.width);
      SoftmaxTotals totals =
          exponentiateRow(batch.row(i), static_cast<float>(call.factor), valid, batch.width);
      setFloatAt(invocation.write(1), row, totals.maximum);
      setFloatAt(invocation.write(2), row, totals.sum);
    }
    batch.store(to);
  });
}

void runNorm(const Invocation &invocation) {
  const Call &call = invocation.call;
  if (call.form == NormForm::Moments)
    return runMoments(invocation);

  thread_local Scratch gainRow, biasRow, addendRow;
  bool adds = call.form == NormForm::AddLayer, centred = call.form != NormForm::Rms;
  const float *gain = loadRow(invocation.read(adds ? 2 : 1), call.width, gainRow);
  const float *bias =
      centred ? loadRow(invocation.read(adds ? 3 : 2), call.width, biasRow) : nullptr;
  forEachBatch(call.rows, call.width, [&](const Batch &batch) {
    batch.load(invocation.read(0));
    for (int64_t i = 0, row = batch.first; i < batch.rows; ++i, ++row) {
      float *values = batch.row(i);
      if (adds)
        addRow(values, loadRow(invocation.read(1).at(row, 0), call.width, addendRow), call.width);
      Moments moments = call.form == NormForm::Apply ? Moments{floatAt(invocation.read(3), row),
                                                               floatAt(invocation.read(4), row)}
                                                     : momentsOf(values, call.width, centred);
      normalizeRow(values, moments, static_cast<float>(call.factor), gain, bias, call.width);
    }
    batch.store(invocation.write(0));
  });
}

void runCast(const Invocation &invocation) {
  Block from = invocation.read(0), to = invocation.write(0);
  int scale = invocation.scale(1);
  alignas(64) float values[batchValues];
  for (int64_t first = 0; first < invocation.call.width; first += batchValues) {
    int64_t count = std::min(batchValues, invocation.call.width - first);
    loadFloats(from.at(0, first), values, 0, 1, count, scale);
    storeFloats(values, 0, to.at(0, first), 1, count, scale);
  }
}

void runCastPanel(const Invocation &invocation) {
  const Call &call = invocation.call;
  Panels from(invocation.read(0), call.reads[0], call.width);
  Block panels = invocation.write(0);
  int scale = invocation.scale(1);
  int64_t padded = roundUp(call.width, panelRowBytes);
  forEachBatch(call.rows, call.width, [&](const Batch &batch) {
    batch.load(from);
    for (int64_t row = 0; row < batch.rows; ++row)
      std::fill(batch.row(row) + call.width, batch.row(row) + padded, 0.F);
    for (int64_t column = 0; column < padded; column += panelRowBytes) {
      Block to =
          Block::ofRows(panels.at(column / panelRowBytes, 0).data, panels.type, panelRowBytes);
      storeFloats(batch.values + column, batch.pitch, to.at(batch.first, 0), batch.rows,
                  panelRowBytes, scale);
    }
  });
}

} // namespace tilec
