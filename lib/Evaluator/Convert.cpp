#include "tilec/Evaluator/HostLoop.h"

#include "tilec/Kernels/Scratch.h"

#include <cstring>

namespace tilec {
namespace {

/// For f64, which no kernel has.
Tensor convertEach(const Tensor &tensor, Instruction conversion) {
  Tensor result = Tensor::allocate(conversion.type, tensor.shape);
  forEachPiece(tensor.elements(), 1, [&](int64_t first, int64_t count) {
    for (int64_t i = first; i < first + count; ++i) {
      uint64_t bits = 0;
      std::memcpy(&bits, rowsOf(tensor, 1).at(i, 0).data, sizeOf(tensor.type));
      bits = evaluate(conversion, {tensor.type}, {bits});
      std::memcpy(rowsOf(result, 1).at(i, 0).data, &bits, sizeOf(result.type));
    }
  });
  return result;
}

} // namespace

Tensor convertFloats(const Tensor &tensor, ScalarType type, int scale) {
  Tensor result = Tensor::allocate(type, tensor.shape);
  forEachPiece(tensor.elements(), 1, [&](int64_t first, int64_t count) {
    thread_local Scratch scratch;
    auto *values = scratch.get<float>(count);
    loadFloats(rowsOf(tensor, 1).at(first, 0), values, 0, 1, count);
    storeFloats(values, 0, rowsOf(result, 1).at(first, 0), 1, count, scale);
  });
  return result;
}

Tensor convert(const Tensor &tensor, ScalarType type) {
  if (tensor.type == type)
    return tensor;
  Opcode opcode = tensor.type == ScalarType::I1 ? Opcode::ConvertU : Opcode::Convert;
  Instruction conversion{opcode, type, {0, -1, -1}};
  if (tensor.type == ScalarType::F64 || type == ScalarType::F64)
    return convertEach(tensor, conversion);
  if (isFloat(tensor.type) && isFloat(type))
    return convertFloats(tensor, type, 0);
  Task task{.results = {{type, tensor.shape}},
            .program = {{{Opcode::Input, tensor.type}, conversion}, {1}}};
  TensorView operand = TensorView::whole(tensor);
  return evaluateMap(task, {&operand, 1}).front();
}

int scaleOf(const TensorView &operand, int factors) {
  int32_t scale = 0;
  std::memcpy(&scale, materialize(operand).data.get(), sizeof(scale));
  return std::clamp(scale, -32 * factors, 31 * factors);
}

} // namespace tilec
