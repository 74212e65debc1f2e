#ifndef TILEC_EVALUATOR_HOSTLOOP_H
#define TILEC_EVALUATOR_HOSTLOOP_H

#include "tilec/Evaluator/Pieces.h"

namespace tilec {

/// A scalar program in a loop nest over whole tensors, run on all threads as the machine's `loop`.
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
  void run() const;

private:
  Operand &add(std::vector<Operand> &side, const Strided &operand);
  void runPiece(const Call &piece, size_t loop, int64_t first) const;

  Call call;
  std::vector<Strided> operands;
};

/// The view in the form in which a loop reads it quickest.
Strided streamOf(const TensorView &view);
/// With the first axis as the last.
Shape rotated(Shape values);
Strided rotated(Strided operand);
/// Storage for a tensor with one more entry along its first axis.
Tensor allocateLonger(TensorType type);

/// The task's program at each point.
std::vector<Tensor> evaluateMap(const Task &task, std::span<const TensorView> operands);

} // namespace tilec

#endif // TILEC_EVALUATOR_HOSTLOOP_H
