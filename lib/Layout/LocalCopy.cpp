#include "tilec/Layout/LocalCopy.h"

#include "tilec/Target/Timing.h"

namespace tilec {

namespace {

constexpr size_t noLoop = -1;

/// A kernel, and the loops that it covers itself. The others become its `times`.
struct Method {
  Kernel kernel;
  int64_t cycles;
  size_t rowLoop = noLoop, columnLoop = noLoop;
};

int64_t wordOf(const Nest &nest) {
  int64_t word = 8;
  while (!nest.isAligned(word))
    word /= 2;
  return word;
}

/// A transpose reads along `columns` and writes along `rows`. All else must be 8-byte aligned.
bool canTranspose(const Nest &nest, size_t rows, size_t columns) {
  int64_t size = nest.runBytes, bits = nest.source | nest.destination;
  if (rows == columns || size == 3 || size > 4 || nest.loops[columns].source != size ||
      nest.loops[rows].destination != size || nest.loops[rows].source <= 0)
    return false;
  for (size_t i = 0; i < nest.loops.size(); ++i)
    bits |= (i == columns ? 0 : nest.loops[i].source) | (i == rows ? 0 : nest.loops[i].destination);
  return bits % 8 == 0;
}

Call loopCall(const Nest &nest) {
  int64_t word = wordOf(nest);
  ScalarType type = integerOfSize(word);
  Call call{.kernel = Kernel::Loop};
  call.program = {{{.opcode = Opcode::Input, .type = type}}, {0}};
  Operand from{.address = nest.source, .type = type}, to{.address = nest.destination, .type = type};
  auto addLoop = [&](const CopyLoop &loop) {
    call.extents.push_back(loop.count);
    from.strides.push_back(loop.source);
    to.strides.push_back(loop.destination);
  };
  for (size_t i = nest.loops.size(); i-- > 0;)
    addLoop(nest.loops[i]);
  addLoop({nest.runBytes / word, 0, word, word});
  call.reads = {from};
  call.writes = {to};
  return call;
}

Method cheapest(const Nest &nest) {
  int64_t word = wordOf(nest), runs = nest.runs();
  Method best{Kernel::CopyStrided, runs * timing::copyStrided(1, nest.runBytes, word)};
  auto consider = [&](Method method) { best = method.cycles < best.cycles ? method : best; };
  if (word == 8)
    consider({Kernel::Copy, runs * timing::copy(nest.runBytes)});
  // The other kernels pay for a whole call at each step of a second loop.
  if (nest.loops.size() > 1)
    consider({Kernel::Loop, timing::call(Target{}, loopCall(nest))});
  for (size_t rows = 0; rows < nest.loops.size(); ++rows) {
    int64_t count = nest.loops[rows].count;
    consider({Kernel::CopyStrided, runs / count * timing::copyStrided(count, nest.runBytes, word),
              rows});
    for (size_t columns = 0; columns < nest.loops.size(); ++columns)
      if (int64_t width = nest.loops[columns].count; canTranspose(nest, rows, columns))
        consider({Kernel::Transpose,
                  runs / count / width * timing::transpose(nest.runBytes, count, width), rows,
                  columns});
  }
  return best;
}

} // namespace

ScalarType integerOfSize(int64_t bytes) {
  using enum ScalarType;
  return bytes == 8 ? I64 : bytes == 4 ? I32 : bytes == 2 ? I16 : I8;
}

int64_t copyCycles(const Nest &nest) { return cheapest(nest).cycles; }

Call copyCall(const Nest &nest) {
  Method method = cheapest(nest);
  if (method.kernel == Kernel::Loop)
    return loopCall(nest);

  Call call{.kernel = method.kernel};
  Operand from{.address = nest.source}, to{.address = nest.destination};
  CopyLoop rows = method.rowLoop == noLoop ? CopyLoop{} : nest.loops[method.rowLoop];
  call.rows = rows.count;
  if (method.kernel == Kernel::Transpose) {
    call.width = nest.loops[method.columnLoop].count;
    from.type = to.type = integerOfSize(nest.runBytes);
    rows.destination = nest.loops[method.columnLoop].destination;
  } else {
    call.bytes = nest.runBytes;
  }
  if (method.kernel != Kernel::Copy) {
    from.strides = {rows.source};
    to.strides = {rows.destination};
  }
  for (size_t i = nest.loops.size(); i-- > 0;) {
    if (i == method.rowLoop || i == method.columnLoop)
      continue;
    call.times.push_back(nest.loops[i].count);
    from.times.push_back(nest.loops[i].source);
    to.times.push_back(nest.loops[i].destination);
  }
  call.reads = {from};
  call.writes = {to};
  return call;
}

Call fillCall(int64_t offset, int64_t bytes, ScalarType type, uint64_t value) {
  for (int64_t bits = 8 * sizeOf(type); bits < 64; bits *= 2)
    value |= value << bits;
  return {
      .kernel = Kernel::Fill, .bytes = bytes, .pattern = value, .writes = {{.address = offset}}};
}

Call fillCall(const Nest &nest, ScalarType type, uint64_t value) {
  Call call = loopCall(nest);
  ScalarType word = call.writes[0].type;
  uint64_t bits = fillCall(0, 0, type, value).pattern >> (64 - 8 * sizeOf(word));
  call.program = {{{.opcode = Opcode::Constant, .type = word, .immediate = bits}}, {0}};
  call.reads.clear();
  return call;
}

} // namespace tilec
