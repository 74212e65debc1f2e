#include "tilec/Kernels/LoopNest.h"

#include "LoopOrder.h"
#include "Registers.h"
#include "tilec/Support/Interrupt.h"
#include "tilec/Target/Operands.h"

#include <algorithm>

namespace tilec {
namespace {

ByteRange reachOf(const Stream &stream, std::span<const Loop> loops, size_t operand) {
  Shape strides = {stream.positionStride}, counts = {std::max<int64_t>(stream.positions, 1)};
  for (const Loop &loop : loops) {
    strides.push_back(loop.strides[operand]);
    counts.push_back(loop.extent);
  }
  return sweep({0, sizeOf(stream.block.type)}, strides, counts);
}

/// Whether each parallel point reads only its own part of what is written.
bool moveTogether(std::span<const Loop> parallel, size_t read, size_t write) {
  return std::ranges::all_of(parallel, [&](const Loop &loop) {
    return loop.extent == 1 ||
           (loop.strides[read] == loop.strides[write] && loop.strides[write] != 0);
  });
}

/// Enough to spread the cost of a step, and few enough for the registers to stay in cache.
int64_t pointsPerBlock(const RegisterProgram &program) {
  int64_t fitting = (int64_t{256} << 10) / std::max<int64_t>(program.bytesPerPoint, 1);
  return std::clamp<int64_t>(fitting, 16, 768);
}

/// Moves the streams and indices through the loops, and runs a block at each place.
class Walker {
public:
  Walker(const LoopOrder &order, const RegisterProgram &program, std::span<Stream> streams,
         size_t reads, std::span<IndexRamp> indices, const std::stop_token &stop)
      : order(order), stop(stop), registers(program, order.blockRows * order.blockColumns),
        streams(streams), indices(indices),
        block{1, 1, streams.data(), streams.data() + reads, indices.data()} {}

  void run() {
    walk(order.outer, [&] { runBlocks(); });
  }

private:
  void step(const Loop &loop, int64_t count) {
    const int64_t *stride = loop.strides.data();
    for (Stream &stream : streams)
      stream.block.data += *stride++ * count;
    for (IndexRamp &index : indices)
      index.first += *stride++ * count;
  }

  /// Calls `body` with the length of each piece of the loop, and leaves the place as it was.
  template <typename Body> void inPieces(const Loop &loop, int64_t length, const Body &body) {
    int64_t done = 0;
    for (; done + length < loop.extent; done += length) {
      throwIfStopped(stop);
      body(length);
      step(loop, length);
    }
    body(loop.extent - done);
    step(loop, -done);
  }

  template <typename Body> void walk(std::span<const Loop> loops, const Body &body) {
    if (loops.empty())
      return body();
    inPieces(loops.front(), 1, [&](int64_t) { walk(loops.subspan(1), body); });
  }

  void runBlocks() {
    inPieces(order.rows, order.blockRows, [&](int64_t rows) {
      inPieces(order.columns, order.blockColumns, [&](int64_t columns) {
        block.rows = rows;
        block.columns = columns;
        walk(order.serial, [&] { registers.run(block); });
      });
    });
  }

  const LoopOrder &order;
  const std::stop_token &stop;
  Registers registers;
  std::span<Stream> streams;
  std::span<IndexRamp> indices;
  PointBlock block;
};

} // namespace

struct LoopNest::Plan {
  explicit Plan(const Call &call)
      : program(assignRegisters(call.program)), reads(call.reads.size()) {
    for (const auto *operands : {&call.reads, &call.writes})
      for (const Operand &operand : *operands)
        streams.push_back({{.type = operand.type}, operand.positions, operand.positionStride});
    std::vector<Loop> loops = loopsOf(call);
    empty = std::ranges::count(loops, 0, &Loop::extent) > 0;
    for (size_t operand = 0; operand < streams.size(); ++operand)
      reaches.push_back(reachOf(streams[operand], loops, operand));

    size_t parallel = loops.size() - (call.kernel == Kernel::Loop ? call.serialLoops : 0);
    size_t strides = loops.empty() ? streams.size() : loops[0].strides.size();
    blocked = orderLoops(loops, parallel, strides, pointsPerBlock(program));
    sequential = orderLoops(loops, 0, strides, 1);
    loops.resize(parallel);
    parallelLoops = std::move(loops);
  }

  /// Whether one parallel point may read what another writes.
  bool tiesPoints(std::span<std::byte *const> operands) const {
    auto bytesOf = [&](size_t operand) {
      auto address = reinterpret_cast<intptr_t>(operands[operand]);
      return ByteRange{address + reaches[operand].begin, address + reaches[operand].end};
    };
    for (size_t read = 0; read < reads; ++read)
      for (size_t write = reads; write < streams.size(); ++write)
        if (bytesOf(read).overlaps(bytesOf(write)) && !moveTogether(parallelLoops, read, write))
          return true;
    return false;
  }

  RegisterProgram program;
  size_t reads;
  std::vector<Stream> streams;
  /// The bytes of each operand, from its address.
  std::vector<ByteRange> reaches;
  std::vector<Loop> parallelLoops;
  bool empty;
  /// The second runs one point at a time.
  LoopOrder blocked, sequential;
};

LoopNest::LoopNest(const Call &call) : plan(std::make_unique<Plan>(call)) {}
LoopNest::~LoopNest() = default;

void LoopNest::run(std::span<std::byte *const> operands, std::span<const int64_t> counters,
                   const std::stop_token &stop) const {
  if (plan->empty)
    return;
  const LoopOrder &order = plan->tiesPoints(operands) ? plan->sequential : plan->blocked;
  const Shape &rowSteps = order.rows.strides, &columnSteps = order.columns.strides;

  thread_local std::vector<Stream> streams;
  streams = plan->streams;
  for (size_t i = 0; i < streams.size(); ++i)
    streams[i].block = {operands[i], streams[i].block.type, rowSteps[i], columnSteps[i]};

  thread_local std::vector<IndexRamp> indices;
  indices.clear();
  for (size_t i = streams.size(), loop = 0; i < rowSteps.size(); ++i, ++loop)
    indices.push_back({loop < counters.size() ? static_cast<uint64_t>(counters[loop]) : 0,
                       rowSteps[i], columnSteps[i]});

  Walker(order, plan->program, streams, plan->reads, indices, stop).run();
}

} // namespace tilec
