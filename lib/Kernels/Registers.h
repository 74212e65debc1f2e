#ifndef TILEC_LIB_KERNELS_REGISTERS_H
#define TILEC_LIB_KERNELS_REGISTERS_H

#include "RegisterProgram.h"
#include "tilec/Kernels/Block.h"

namespace tilec {

/// Where a block of points finds one operand.
struct Stream {
  Block block;
  int64_t positions = 0, positionStride = 0;
};

/// first + row × rowStep + column × columnStep
struct IndexRamp {
  /// Unsigned, because a counter may start anywhere and then wraps.
  uint64_t first = 0;
  int64_t rowStep = 0, columnStep = 0;
};

/// A rectangle of points that run together.
struct PointBlock {
  int64_t rows = 1, columns = 1;
  const Stream *reads = nullptr, *writes = nullptr;
  /// One for each loop.
  const IndexRamp *indices = nullptr;
};

/// Runs a register program. A thread has one of these at a time.
class Registers {
public:
  /// For blocks of up to `points`.
  Registers(const RegisterProgram &program, int64_t points);

  void run(const PointBlock &block) const { run(program.body, block); }

private:
  void run(std::span<const RegisterStep> steps, const PointBlock &block) const;
  void move(const RegisterStep &step, const PointBlock &block) const;
  void evaluateEach(const RegisterStep &step, int64_t count) const;
  std::byte *at(int32_t name) const { return storage + name * capacity; }

  const RegisterProgram &program;
  int64_t capacity;
  std::byte *storage;
};

} // namespace tilec

#endif // TILEC_LIB_KERNELS_REGISTERS_H
