#include "tilec/Kernels/Run.h"

#include "Invocation.h"
#include "tilec/Kernels/LoopNest.h"
#include "tilec/Kernels/Reduce.h"
#include "tilec/Support/Interrupt.h"

#include <algorithm>
#include <cstring>

namespace tilec {
namespace {

int32_t integerAt(const std::byte *bytes) {
  int32_t value = 0;
  std::memcpy(&value, bytes, sizeof(value));
  return value;
}

Block asBytes(const Block &block) {
  return Block::ofRows(block.data, ScalarType::I8, block.rowStride);
}

void runFill(const Invocation &invocation) {
  std::byte *to = invocation.write(0).data;
  uint64_t pattern = invocation.call.pattern;
  int64_t words = invocation.call.bytes / 8;
  for (int64_t word = 0; word < words; ++word)
    std::memcpy(to + word * 8, &pattern, 8);
  std::memcpy(to + words * 8, &pattern, invocation.call.bytes % 8);
}

void runGather(const Invocation &invocation) {
  const Call &call = invocation.call;
  Block table = invocation.read(0), out = invocation.write(0);
  for (int64_t row = 0; row < call.rows; ++row) {
    int64_t index = integerAt(invocation.read(1).data + row * 4);
    // A row before the first wraps, and is then past the last.
    uint64_t held = static_cast<uint64_t>(index) - static_cast<uint64_t>(invocation.counters[0]);
    if (held < static_cast<uint64_t>(call.inner))
      std::memmove(out.at(row, 0).data, table.at(static_cast<int64_t>(held), 0).data, call.bytes);
    else
      std::memset(out.at(row, 0).data, 0, call.bytes);
  }
}

void runOnce(const Invocation &invocation, const LoopNest *nest, const std::stop_token &stop) {
  const Call &call = invocation.call;
  switch (call.kernel) {
  case Kernel::Gemm:
    return runGemm(invocation);
  case Kernel::Map:
  case Kernel::Loop:
    return nest->run(invocation.operands, invocation.counters, stop);
  case Kernel::Gelu:
    return runGelu(invocation);
  case Kernel::Softmax:
    return runSoftmax(invocation);
  case Kernel::Norm:
    return runNorm(invocation);
  case Kernel::ReduceParts:
    return reduceParts(call.combine, invocation.read(0), invocation.write(0).data, call.rows,
                       call.bytes / sizeOf(call.reads[0].type));
  case Kernel::ReduceRows:
    return reduceRows(call.combine, invocation.read(0), invocation.write(0), call.rows, call.width);
  case Kernel::Cast:
    return runCast(invocation);
  case Kernel::CastPanel:
    return runCastPanel(invocation);
  case Kernel::Copy:
    std::memmove(invocation.write(0).data, invocation.read(0).data, call.bytes);
    return;
  case Kernel::CopyStrided:
    return copyBlock(asBytes(invocation.read(0)), asBytes(invocation.write(0)), call.rows,
                     call.bytes);
  case Kernel::Transpose:
    return copyBlock(invocation.read(0), invocation.write(0).transposed(), call.rows, call.width);
  case Kernel::Fill:
    return runFill(invocation);
  case Kernel::Gather:
    return runGather(invocation);
  }
}

/// Missing strides are 0. Nothing bounds a counter, so this wraps.
int64_t advanced(int64_t start, std::span<const int64_t> strides, std::span<const int64_t> steps) {
  auto total = static_cast<uint64_t>(start);
  for (size_t i = 0; i < std::min(strides.size(), steps.size()); ++i)
    total += static_cast<uint64_t>(strides[i]) * static_cast<uint64_t>(steps[i]);
  return static_cast<int64_t>(total);
}

/// Steps an odometer, and returns false when it has been all the way round.
bool increment(std::span<int64_t> position, std::span<const int64_t> counts) {
  for (size_t i = position.size(); i-- > 0; position[i] = 0)
    if (++position[i] < counts[i])
      return true;
  return false;
}

} // namespace

int Invocation::scale(size_t index, int64_t factors) const {
  int64_t stored = index < call.reads.size() ? integerAt(operands[index]) : 0;
  return static_cast<int>(std::clamp(call.scale + stored, -32 * factors, 31 * factors));
}

PreparedCall::PreparedCall(const Call &call) : call(&call) {
  if (call.kernel == Kernel::Map || call.kernel == Kernel::Loop)
    nest = std::make_shared<LoopNest>(call);
}

void PreparedCall::run(TileBytes memory, std::span<const int64_t> iterations,
                       const std::stop_token &stop) const {
  thread_local std::vector<std::byte *> operands;
  thread_local Shape counters, time;
  counters.clear();
  for (const Counter &counter : call->counters)
    counters.push_back(advanced(counter.start, counter.advance, iterations));

  time.assign(call->times.size(), 0);
  do {
    throwIfStopped(stop);
    operands.clear();
    for (const auto *side : {&call->reads, &call->writes})
      for (const Operand &operand : *side) {
        int64_t first = advanced(operand.address, operand.advance, iterations);
        operands.push_back(memory.bytes + (advanced(first, operand.times, time) - memory.base));
      }
    runOnce({*call, operands, counters, memory.nextTile}, nest.get(), stop);
  } while (increment(time, call->times));
}

} // namespace tilec
