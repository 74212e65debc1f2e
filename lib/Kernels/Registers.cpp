#include "Registers.h"

#include "tilec/Kernels/Scratch.h"
#include "tilec/Support/Arithmetic.h"

#include <algorithm>
#include <cstring>

namespace tilec {
namespace {

using Kind = RegisterStep::Kind;

float *floatsAt(std::byte *bytes) { return reinterpret_cast<float *>(bytes); }

/// A loop with no parallel points moves one value at a time, so that case is kept short.
void copyPoints(const Block &from, const Block &to, const PointBlock &block) {
  if (block.rows * block.columns > 1)
    return copyBlock(from, to, block.rows, block.columns);
  withIntegerOf(to.type, [&](auto value) { std::memcpy(to.data, from.data, sizeof(value)); });
}

/// Calls `visit` with each point's number and its place in the operand, in order.
template <typename Visit>
void forEachPosition(const Stream &stream, const PointBlock &block, const std::byte *positionBytes,
                     Visit visit) {
  const auto *positions = reinterpret_cast<const int64_t *>(positionBytes);
  int64_t last = std::max<int64_t>(stream.positions - 1, 0);
  for (int64_t row = 0, point = 0; row < block.rows; ++row)
    for (int64_t column = 0; column < block.columns; ++column, ++point)
      visit(point, stream.block.at(row, column).data +
                       std::clamp<int64_t>(positions[point], 0, last) * stream.positionStride);
}

void writeIndices(const IndexRamp &ramp, const PointBlock &block, ScalarType type, std::byte *to) {
  withIntegerOf(type, [&, ramp, rows = block.rows, columns = block.columns]<typename T>(T) {
    auto *out = reinterpret_cast<T *>(to);
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t column = 0; column < columns; ++column)
        *out++ = static_cast<T>(ramp.first + row * ramp.rowStep + column * ramp.columnStep);
  });
}

} // namespace

Registers::Registers(const RegisterProgram &program, int64_t points)
    : program(program), capacity(roundUp(points, 16)) {
  thread_local Scratch scratch;
  storage = scratch.get<std::byte>(program.bytesPerPoint * capacity);
  run(program.setup, {.columns = capacity});
}

void Registers::run(std::span<const RegisterStep> steps, const PointBlock &block) const {
  int64_t count = block.rows * block.columns;
  int64_t padded = count == 1 ? 1 : roundUp(count, 8);
  for (const RegisterStep &step : steps) {
    std::byte *out = at(step.out), *first = at(step.args[0]);
    switch (step.kind) {
    case Kind::Compute:
      step.op({out, first, at(step.args[1]), at(step.args[2]), count, step.immediate});
      break;
    case Kind::Evaluate:
      evaluateEach(step, count);
      break;
    case Kind::Widen:
      loadFloats(Block::ofRows(first, step.type, 0), floatsAt(out), 0, 1, padded);
      break;
    case Kind::Narrow:
      storeFloats(floatsAt(first), 0, Block::ofRows(out, step.type, 0), 1, padded);
      break;
    case Kind::Constant:
      withIntegerOf(step.type, [&]<typename T>(T) {
        std::fill_n(reinterpret_cast<T *>(out), count, static_cast<T>(step.immediate));
      });
      break;
    case Kind::Index:
      writeIndices(block.indices[step.immediate], block, step.type, out);
      break;
    default:
      move(step, block);
    }
  }
}

inline void Registers::move(const RegisterStep &step, const PointBlock &block) const {
  std::byte *out = at(step.out), *first = at(step.args[0]);
  int64_t rowBytes = block.columns * sizeOf(step.type);
  switch (step.kind) {
  case Kind::Load:
    return copyPoints(block.reads[step.immediate].block, Block::ofRows(out, step.type, rowBytes),
                      block);
  case Kind::Store:
    return copyPoints(Block::ofRows(first, step.type, rowBytes), block.writes[step.immediate].block,
                      block);
  case Kind::LoadFloats:
    return loadFloats(block.reads[step.immediate].block, floatsAt(out), block.columns, block.rows,
                      block.columns);
  case Kind::StoreFloats:
    return storeFloats(floatsAt(first), block.columns, block.writes[step.immediate].block,
                       block.rows, block.columns);
  case Kind::Gather:
    return withIntegerOf(step.type, [&]<typename T>(T) {
      forEachPosition(block.reads[step.immediate], block, first,
                      [&](int64_t point, const std::byte *place) {
                        std::memcpy(out + point * sizeof(T), place, sizeof(T));
                      });
    });
  default:
    return withIntegerOf(step.type, [&]<typename T>(T) {
      forEachPosition(block.writes[step.immediate], block, at(step.args[1]),
                      [&](int64_t point, std::byte *place) {
                        std::memcpy(place, first + point * sizeof(T), sizeof(T));
                      });
    });
  }
}

void Registers::evaluateEach(const RegisterStep &step, int64_t count) const {
  int arity = arityOf(step.instruction.opcode);
  for (int64_t point = 0; point < count; ++point) {
    std::array<uint64_t, 3> bits = {};
    for (int i = 0; i < arity; ++i) {
      withIntegerOf(step.argTypes[i], [&]<typename T>(T) {
        bits[i] = reinterpret_cast<std::make_unsigned_t<T> *>(at(step.args[i]))[point];
      });
      if (step.argTypes[i] == ScalarType::I1)
        bits[i] &= 1;
    }
    uint64_t result = evaluate(step.instruction, step.argTypes, bits);
    withIntegerOf(step.type, [&]<typename T>(T) {
      reinterpret_cast<T *>(at(step.out))[point] = static_cast<T>(result);
    });
  }
}

} // namespace tilec
