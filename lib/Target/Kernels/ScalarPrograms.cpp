#include "Definitions.h"

#include "tilec/Support/Limits.h"
#include "tilec/Target/Workload.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace tilec::kernels {
namespace {

/// The price of one operation on one vector of `lanes` values.
int64_t slots(const PricedOp &op) {
  struct Slots {
    int64_t f16, f32, i32;
  };
  constexpr Slots byClass[] = {{1, 1, 5},    {2, 1, 5},      {7, 5, 5},      {3, 5, 32},
                               {3, 11, 32},  {5, 11, 32},    {22, 9, 32},    {19, 8, 290},
                               {63, 81, 32}, {99, 4600, 32}, {1300, 622, 32}};
  const Slots &row = byClass[static_cast<size_t>(op.kind)];
  if (isFloat(op.type))
    return op.type == ScalarType::F16 ? row.f16 : row.f32;
  return op.type == ScalarType::I64 ? 2 * row.i32 : row.i32;
}

std::string opsArgument(const ScalarProgram &program) {
  std::vector<std::string> ops;
  for (const PricedOp &op : pricedOps(program))
    ops.push_back(fmt::format(R"(["{}","{}"])", nameOf(op.kind), nameOf(op.type)));
  return fmt::format(R"("ops":[{}])", fmt::join(ops, ","));
}

/// `checkIndexed` is called for each operand whose position depends on data.
void checkProgram(const Call &call, int64_t loops, void (*checkIndexed)(const Operand &)) {
  verify(call.program, typesOf(call.reads), typesOf(call.writes));
  for (const Instruction &instruction : call.program.instructions) {
    if (instruction.opcode == Opcode::Input && instruction.args[0] >= 0)
      checkIndexed(call.reads[instruction.immediate]);
    if (instruction.opcode == Opcode::Index)
      checkRange("a loop index", static_cast<int64_t>(instruction.immediate), 0, loops - 1);
  }
  if (call.program.storePosition >= 0)
    std::ranges::for_each(call.writes, checkIndexed);
}

/// The types of a map's operands that are contiguous along a row.
Types streamsOf(const Call &call) {
  Types streams;
  for (const auto *side : {&call.reads, &call.writes})
    for (const Operand &operand : *side)
      if (operand.strides.at(1) != 0)
        streams.push_back(operand.type);
  return streams;
}

class Map final : public RegularKernel {
  void checkSignature(const Call &call) const override {
    checkProgram(call, 2,
                 [](const Operand &) { fail("only a loop has data-dependent positions"); });
    auto isConstant = [](const Operand &operand) {
      return operand.strides.size() == 2 && operand.strides[1] == 0;
    };
    if (call.width == 1 && std::ranges::all_of(call.reads, isConstant) &&
        std::ranges::all_of(call.writes, isConstant))
      fail("no operand is contiguous along a row");
  }

  void checkStrides(const Call &call, Access access, size_t index) const override {
    const Operand &operand = operandsOf(call, access).at(index);
    const Shape &strides = operand.strides;
    if (strides.size() != 2)
      fail("it has {} strides, and needs 2", strides.size());
    int64_t size = sizeOf(operand.type);
    OperandForm form = formOf(call, operand, access == Access::Write, index);
    checkSteps(std::span(strides).first(1), form.counts, form.isColumn ? size : wordBytes);
    bool mayBeConstant = access == Access::Read || call.width == 1;
    if (strides[1] != size && !(strides[1] == 0 && mayBeConstant))
      fail("its stride along a row is {}, and its values have {} bytes", strides[1], size);
  }

  int64_t alignment(const Operand &) const override { return wordBytes; }

  OperandForm formOf(const Call &call, const Operand &operand, bool isWrite,
                     size_t index) const override {
    return {sizeOf(operand.type),
            2,
            {call.rows, call.width},
            call.width == 1 || operand.strides.at(1) == 0};
  }

  Coverage coverage() const override { return Coverage::EveryValue; }

  int64_t cycles(const Target &target, const Call &call) const override {
    int64_t step = -1;
    for (ScalarType type : streamsOf(call))
      step += ceilDiv(sizeOf(type), 2);
    for (const PricedOp &op : pricedOps(call.program))
      step += slots(op) * 4 / lanes(op.type);
    step = std::max<int64_t>(step, 3);
    int64_t shared = checkedMul(call.rows, 234 + 6 * step * ceilDiv(call.width, 24)) - 234;
    int64_t rowEach = checkedMul(wholeRounds(call.rows), 12 + step * ceilDiv(call.width, 4));
    return checkedAdd(504, std::min(shared, rowEach));
  }

  std::string formulaArguments(const Call &call) const override {
    std::vector<std::string_view> streams;
    for (ScalarType type : streamsOf(call))
      streams.push_back(storedName(type));
    return fmt::format(R"({},"streams":["{}"],{})", matrixArguments(call),
                       fmt::join(streams, R"(",")"), opsArgument(call.program));
  }
};

class Loop final : public KernelDefinition {
  void checkSignature(const Call &call) const override {
    checkProgram(call, std::ssize(call.extents), [](const Operand &operand) {
      checkRange("an indexed operand's 'positions'", operand.positions, 1, limits::elements);
    });
  }

  void checkStrides(const Call &call, Access access, size_t index) const override {
    const Operand &operand = operandsOf(call, access).at(index);
    checkRange("the number of strides", std::ssize(operand.strides), std::ssize(call.extents),
               std::ssize(call.extents));
    checkSteps(operand.strides, call.extents, sizeOf(operand.type));
    checkRange("'positions'", operand.positions, 0, limits::elements);
    checkSteps({&operand.positionStride, 1}, {&operand.positions, 1}, sizeOf(operand.type));
    if (access == Access::Read || call.program.storePosition >= 0)
      return;
    for (size_t loop = 0; loop < call.extents.size() - call.serialLoops; ++loop)
      if (call.extents[loop] > 1 && operand.strides[loop] == 0)
        fail("every point of parallel loop {} writes to the same place", loop);
  }

  int64_t alignment(const Operand &operand) const override { return sizeOf(operand.type); }

  std::optional<OperandForm> form(const Call &, Access, size_t) const override {
    return std::nullopt;
  }

  ByteRange reach(const Call &call, Access access, size_t index) const override {
    const Operand &operand = operandsOf(call, access).at(index);
    int64_t positions = std::max<int64_t>(operand.positions, 1);
    return sweep(sweep({0, sizeOf(operand.type)}, operand.strides, call.extents),
                 {&operand.positionStride, 1}, {&positions, 1});
  }

  Coverage coverage() const override { return Coverage::Unknown; }

  int64_t cycles(const Target &, const Call &call) const override {
    auto [parallel, serial, accesses] = workloadOf(call);
    int64_t iteration = 4 * accesses;
    for (const PricedOp &op : pricedOps(call.program))
      iteration += slots(op);
    return checkedAdd(504, checkedMul(checkedMul(wholeRounds(parallel), serial), iteration));
  }

  std::string formulaArguments(const Call &call) const override {
    auto [parallel, serial, accesses] = workloadOf(call);
    return fmt::format(R"("parallel":{},"serial":{},"accesses":{},{})", parallel, serial, accesses,
                       opsArgument(call.program));
  }

  struct Workload {
    int64_t parallel, serial, accesses;
  };

  static Workload workloadOf(const Call &call) {
    std::span<const int64_t> extents = call.extents;
    int64_t loads =
        std::ranges::count(call.program.instructions, Opcode::Input, &Instruction::opcode);
    return {product(extents.first(extents.size() - call.serialLoops)),
            product(extents.last(call.serialLoops)), loads + std::ssize(call.writes)};
  }
};

} // namespace

const KernelDefinition &map = Map();
const KernelDefinition &loop = Loop();

} // namespace tilec::kernels
