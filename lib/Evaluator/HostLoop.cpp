#include "tilec/Evaluator/HostLoop.h"

#include "tilec/Kernels/LoopNest.h"

namespace tilec {

void HostLoop::run() const {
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

Operand &HostLoop::add(std::vector<Operand> &side, const Strided &operand) {
  operands.push_back(operand);
  operands.back().strides.resize(call.extents.size());
  return side.emplace_back(
      Operand{.type = operand.storage.type, .strides = operands.back().strides});
}

void HostLoop::runPiece(const Call &piece, size_t loop, int64_t first) const {
  std::vector<std::byte *> places;
  places.reserve(operands.size());
  for (const Strided &operand : operands)
    places.push_back(first == 0 ? operand.data : operand.data + first * operand.strides[loop]);
  LoopNest(piece).run(places);
}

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

Tensor allocateLonger(TensorType type) {
  ++type.shape[0];
  return allocate(type);
}

std::vector<Tensor> evaluateMap(const Task &task, std::span<const TensorView> operands) {
  HostLoop loop(task.program, task.results[0].shape, 0);
  for (const TensorView &operand : operands)
    loop.read(streamOf(operand));
  std::vector<Tensor> results;
  for (const TensorType &type : task.results)
    loop.write(Strided::dense(results.emplace_back(allocate(type))));
  loop.run();
  return results;
}

} // namespace tilec
