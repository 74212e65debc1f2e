#include "tilec/Dialect/Mid/IR/MidOps.h"
#include "tilec/Dialect/Mid/Transforms.h"

using namespace mlir;

namespace tilec::mid {

static bool isSerial(Value value) { return layoutOf(value).serial; }

/// Leaves out the chunks of keys that lie above a diagonal which the repeats around it advance.
static void skipUnneededChunks(RepeatOp chunks, ComputeOp op) {
  const Task &task = op.getSignature().task;
  if (task.diagonalAdvance.empty())
    return;
  Rule rule = ruleFor(op.getSignature(), op.getChoice());
  int64_t period = gridOf(rule, op.getChoice())[rule.inner] * op.getChoice().blocks[rule.inner];
  Shape counts, advance = task.diagonalAdvance;
  for (Operation *inner = chunks; (inner = inner->getParentOfType<RepeatOp>());)
    counts.insert(counts.begin(), int64_t(cast<RepeatOp>(inner).getCount()));
  if (advance.size() > counts.size())
    fail("a diagonal advances with {} repeats, of {}", advance.size(), counts.size());
  advance.resize(counts.size());

  // Counting back from the last iteration by whole chunks errs towards too many.
  int64_t seen =
      task.results[0].shape.end()[-2] + Linear{task.diagonal, advance}.range(counts).second;
  for (int64_t &stride : advance)
    stride /= period;
  int64_t last = std::clamp<int64_t>(ceilDiv(seen, period), 1, op.getChoice().chunks);
  int64_t first = last - Linear{0, advance}.range(counts).second;
  if (first < 1)
    return;
  chunks.setFirst(first);
  chunks.setAdvance(advance);
}

static void loopOverChunks(ComputeOp whole) {
  OpBuilder ops(whole);
  Location location = whole.getLoc();
  auto createPart = [&](ValueRange operands, bool isStep) {
    auto part = ComputeOp::create(ops, location, whole.getResultTypes(), whole.getSignature(),
                                  whole.getChoice(), operands, !isStep, isStep);
    setOrigin(part, originOf(whole));
    return part;
  };

  bool updates = whole.getTiedOperand(0);
  SmallVector<Value> operands = whole.getInputs(), initial = {operands[0]};
  if (!updates)
    initial =
        createPart(llvm::filter_to_vector(operands, std::not_fn(isSerial)), false).getResults();
  auto repeat =
      RepeatOp::create(ops, location, whole.getResultTypes(), whole.getChoice().chunks, initial);
  setOrigin(repeat, originOf(whole));
  skipUnneededChunks(repeat, whole);

  Block *body = ops.createBlock(&repeat.getRegion());
  for (Value &operand : operands)
    if (isSerial(operand))
      operand = ops.clone(*operand.getDefiningOp())->getResult(0);
  for (Type type : whole.getResultTypes())
    (updates ? operands[0] : operands.emplace_back()) = body->addArgument(type, location);
  YieldOp::create(ops, location, createPart(operands, true).getResults());

  llvm::SetVector<Value> moved(llvm::from_range,
                               llvm::make_filter_range(whole.getInputs(), isSerial));
  whole.replaceAllUsesWith(repeat);
  whole.erase();
  for (Value value : moved)
    if (value.use_empty())
      value.getDefiningOp()->erase();
}

void loopOverChunks(ModuleOp module) {
  module.walk([](ComputeOp op) {
    if (op.getChoice().chunks == 1 || op.getStart() || op.getStep())
      return;
    for (Value operand : op.getInputs())
      if (isSerial(operand) &&
          !isa_and_present<ConstantOp, RedistributeOp>(operand.getDefiningOp()))
        fail("only a constant or a move can give one chunk at a time");
    loopOverChunks(op);
  });
}

} // namespace tilec::mid
