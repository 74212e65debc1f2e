// The tasks that run a scalar program, each written as the machine's `loop`.
#include "Tasks.h"

#include "tilec/Kernels/LoopNest.h"

#include <cstring>

namespace tilec {
namespace {

/// A loop nest over whole tensors.
class HostLoop {
public:
  /// The last `serialLoops` of the extents run in order.
  HostLoop(ScalarProgram program, Shape extents, int64_t serialLoops)
      : call{.kernel = Kernel::Loop,
             .extents = std::move(extents),
             .serialLoops = serialLoops,
             .program = std::move(program)} {}

  /// All reads come before any write. Missing strides are 0.
  Operand &read(const Strided &operand) { return add(call.reads, operand); }
  Operand &write(const Strided &operand) { return add(call.writes, operand); }

  void run() const {
    int64_t points = product(call.extents);
    if (points == 0)
      return;
    auto parallel = std::span(call.extents).first(call.extents.size() - call.serialLoops);
    if (parallel.empty())
      return runPiece(call, 0, 0);

    // The outermost loop that can feed the threads, cut so that the pieces still fill vectors.
    constexpr int64_t mostPieces = 64, leastPoints = 64;
    auto cut = std::ranges::max_element(
        parallel, {}, [&](int64_t extent) { return std::min(extent, mostPieces / 4); });
    size_t loop = cut - parallel.begin();
    int64_t pieces = std::min(
        {mostPieces, ceilDiv(points, 2 * grainValues), ceilDiv(product(parallel), leastPoints)});
    int64_t length = ceilDiv(*cut, pieces);
    parallelFor(ceilDiv(*cut, length), [&](int64_t index) {
      Call piece = call;
      piece.extents[loop] = std::min(length, *cut - index * length);
      runPiece(piece, loop, index * length);
    });
  }

private:
  Operand &add(std::vector<Operand> &side, const Strided &operand) {
    operands.push_back(operand);
    operands.back().strides.resize(call.extents.size());
    return side.emplace_back(
        Operand{.type = operand.storage.type, .strides = operands.back().strides});
  }

  void runPiece(const Call &piece, size_t loop, int64_t first) const {
    std::vector<std::byte *> places;
    places.reserve(operands.size());
    for (const Strided &operand : operands)
      places.push_back(first == 0 ? operand.data : operand.data + first * operand.strides[loop]);
    LoopNest(piece).run(places);
  }

  Call call;
  std::vector<Strided> operands;
};

/// A transposed operand is quicker to turn once, in tiles, than to read a value at a time.
Strided streamOf(const TensorView &view) {
  Strided strided = Strided::of(view);
  bool scattered =
      !strided.strides.empty() && std::abs(strided.strides.back()) > sizeOf(view.source.type);
  return scattered && view.map.broadcastFactor() == 1 ? Strided::dense(materialize(view)) : strided;
}

Shape rotated(Shape values) {
  std::ranges::rotate(values, values.begin() + 1);
  return values;
}

Strided rotated(Strided operand) {
  operand.strides = rotated(std::move(operand.strides));
  return operand;
}

/// A nest with the first axis of the task's elements as its serial loop, which reads them.
HostLoop loopOverSteps(const Task &task, Operands elements) {
  HostLoop loop(task.program, rotated(task.operands[0].shape), 1);
  for (const TensorView &element : elements)
    loop.read(rotated(streamOf(element)));
  return loop;
}

/// Storage for a tensor with one more entry along its first axis.
Tensor allocateLonger(TensorType type) {
  ++type.shape[0];
  return allocate(type);
}

/// Makes the program address its second input and its result by a third input.
ScalarProgram indexedByThirdInput(ScalarProgram program) {
  for (Instruction &instruction : program.instructions) {
    for (int32_t &arg : instruction.args)
      arg += arg >= 0;
    if (instruction.opcode == Opcode::Input && instruction.immediate == 1)
      instruction.args[0] = 0;
  }
  program.instructions.insert(program.instructions.begin(),
                              {.opcode = Opcode::Input, .type = ScalarType::I32, .immediate = 2});
  ++program.results[0];
  program.storePosition = 0;
  return program;
}

} // namespace

std::vector<Tensor> evaluateMap(const Task &task, Operands operands) {
  HostLoop loop(task.program, task.results[0].shape, 0);
  for (const TensorView &operand : operands)
    loop.read(streamOf(operand));
  std::vector<Tensor> results;
  for (const TensorType &type : task.results)
    loop.write(Strided::dense(results.emplace_back(allocate(type))));
  loop.run();
  return results;
}

std::vector<Tensor> evaluateFold(const Task &task, Operands operands) {
  HostLoop loop = loopOverSteps(task, operands.first(operands.size() - task.results.size()));
  std::vector<Tensor> results;
  for (const TensorView &initial : operands.last(task.results.size())) {
    const Tensor &running = results.emplace_back(allocate(task.results[results.size()]));
    writeView(initial, running.data.get());
    loop.read(Strided::dense(running));
  }
  for (const Tensor &running : results)
    loop.write(Strided::dense(running));
  loop.run();
  return results;
}

std::vector<Tensor> evaluateScan(const Task &task, Operands operands) {
  HostLoop loop = loopOverSteps(task, operands.first(operands.size() - task.results.size()));
  std::vector<Tensor> results;
  for (const TensorView &initial : operands.last(task.results.size())) {
    // The initial values lie just before the result, so each step reads the row before its own.
    const TensorType &type = task.results[results.size()];
    Strided history = Strided::dense(allocateLonger(type));
    writeView(initial, history.data);
    loop.read(rotated(history));
    results.push_back(
        {type.element, type.shape, {history.storage.data, history.data + history.strides[0]}});
  }
  for (const Tensor &result : results)
    loop.write(rotated(Strided::dense(result)));
  loop.run();
  return results;
}

Tensor evaluateScatter(const Task &task, Operands operands) {
  // Updates that miss the target land in a spare row behind it.
  const TensorType &type = task.results[0];
  int64_t rows = type.shape[0];
  Strided target = Strided::dense(allocateLonger(type));
  int64_t rowBytes = target.strides[0];
  writeView(operands[0], target.data);
  std::memset(target.data + rows * rowBytes, 0, rowBytes);
  target.strides = {target.strides[1], 0};

  Tensor indices = allocate(task.operands[1]);
  writeView(operands[1], indices.data.get());
  for (int32_t &index : std::span(indices.as<int32_t>(), indices.elements()))
    if (index < 0)
      index = static_cast<int32_t>(rows);

  HostLoop loop(indexedByThirdInput(task.program), rotated(task.operands[2].shape), 1);
  auto addressByRow = [&](Operand &operand) {
    operand.positions = rows + 1;
    operand.positionStride = rowBytes;
  };
  loop.read(rotated(Strided::of(operands[2])));
  addressByRow(loop.read(target));
  loop.read({indices, indices.data.get(), {0, sizeOf(indices.type)}});
  addressByRow(loop.write(target));
  loop.run();
  return {type.element, type.shape, target.storage.data};
}

Tensor evaluateIntegerContract(const Task &task, Operands operands) {
  Tensor result = allocate(task.results[0]);
  std::memset(result.data.get(), 0, result.bytes());
  ScalarType type = result.type;
  ScalarProgram program{{{Opcode::Input, type, {-1, -1, -1}, 0},
                         {Opcode::Input, type, {-1, -1, -1}, 1},
                         {Opcode::Input, type, {-1, -1, -1}, 2},
                         {Opcode::Mul, type, {0, 1, -1}},
                         {Opcode::Add, type, {2, 3, -1}}},
                        {4}};
  Shape extents = result.shape;
  extents.push_back(task.operands[0].shape.back());
  HostLoop loop(program, extents, 1);
  // The loops are [B] R C K. The left factor ignores C, and the right one R.
  for (int side : {0, 1}) {
    Strided factor = Strided::dense(convert(materialize(operands[side]), type));
    factor.strides.insert(factor.strides.end() - 1 - side, 0);
    loop.read(factor);
  }
  loop.read(Strided::dense(result));
  loop.write(Strided::dense(result));
  loop.run();
  return result;
}

} // namespace tilec
