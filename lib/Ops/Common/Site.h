#ifndef TILEC_LIB_OPS_COMMON_SITE_H
#define TILEC_LIB_OPS_COMMON_SITE_H

#include "tilec/Ops/Definition.h"
#include "tilec/Ops/LocalProgram.h"
#include <utility>

namespace tilec {

/// A shard in one of a local program's buffers.
struct Slot {
  int32_t buffer;
  Layout layout;
  Storage storage = layout.storage();
  int64_t offset = 0;

  int64_t block(size_t axis) const { return layout.axes[axis].block; }
  size_t rank() const { return layout.axes.size(); }
  Operand operand(Shape strides = {}, Shape times = {}) const {
    return {buffer, offset, layout.type, std::move(strides), std::move(times)};
  }
  /// The slice at one position of the first axis.
  Slot at(int64_t position) const;
};

/// A local program as it is being written.
struct Site {
  const Task &task;
  const Target &target;
  std::vector<Slot> operands, results;
  LocalProgram program;

  Slot scratch(const Layout &layout);
  void add(Call call, Shape counterSteps = {}, Shape outerAdvance = {}) {
    program.body.push_back({std::move(call), std::move(counterSteps), std::move(outerAdvance)});
  }
  /// Lets `write` add calls in place of all since `before`, and keeps whichever are quicker.
  /// Returns whether those are the new ones.
  template <typename Write> bool tryInstead(const LocalProgram &before, const Write &write) {
    LocalProgram first = std::exchange(program, before);
    write();
    if (program.cycles(target) < first.cycles(target))
      return true;
    program = std::move(first);
    return false;
  }
};

/// A loop nest over a shard, with each operand's strides in it.
class ShardLoops {
public:
  /// The loops follow the storage of `reference`.
  explicit ShardLoops(const Slot &reference);

  /// The slot's axes line up with the reference's, from the first. It may have fewer.
  void read(const Slot &slot) { reads.push_back(operandFor(slot)); }
  void write(const Slot &slot) { writes.push_back(operandFor(slot)); }

  /// The cheapest call that runs a program at each point.
  Call map(const ScalarProgram &program, const Target &target) const;
  /// A `loop` call, to which the caller may add serial loops.
  Call loop(const ScalarProgram &program) const;
  /// Each call with rows and a width that covers the nest, and keeps the alignment rules.
  std::vector<Call> rowCalls(Kernel kernel) const;

private:
  struct Factor {
    size_t axis;
    /// Positions along the axis in one step.
    int64_t unit;
  };

  Operand operandFor(const Slot &slot) const;
  ShardLoops merged() const;

  std::vector<Factor> factors;
  Shape counts;
  std::vector<Operand> reads, writes;
};

/// With `asIntegers`, the parts are added as integers, so that zero bits change nothing.
Call reducePartsCall(const Slot &parts, const Slot &out, Combine combine, bool asIntegers);
/// Between f16 and f32 or f8, on slots of one element order.
Call castCall(const Slot &from, const Slot &to);
Call cheapest(std::vector<Call> calls, const Target &target);
/// One map over whole slots.
Call mapCall(const ScalarProgram &program, const std::vector<Slot> &inputs,
             const std::vector<Slot> &outputs, const Target &target);
/// The same, by several calls where that is quicker.
void addMap(Site &site, const ScalarProgram &program, const std::vector<Slot> &inputs,
            const std::vector<Slot> &outputs);
/// The sum along the first axis, in order.
void addSumOfParts(Site &site, const Slot &parts, const Slot &out);
/// One batch of products. Each slot's first axis is the batch, if it has three.
Call gemmCall(const Slot &left, const Slot &weights, const Slot &out);
Call copyCall(const Slot &from, const Slot &to, const Target &target);
Call fillCall(const Slot &slot, double value);

} // namespace tilec

#endif // TILEC_LIB_OPS_COMMON_SITE_H
