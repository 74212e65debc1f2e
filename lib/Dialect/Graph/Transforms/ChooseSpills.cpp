#include "Spills.h"

using namespace mlir;

namespace tilec::graph {
namespace {

/// Each load and store pays the host's latency, which a value under this share is not worth.
constexpr int64_t smallestShare = 4096;

class Chooser {
public:
  Chooser(func::FuncOp function, int64_t liveBytes, HostValues &spilled)
      : liveBytes(liveBytes), spilled(spilled) {
    for (Value argument : function.getArguments())
      if (stateRead(argument) && !spilled.holds(argument))
        stateOnTiles.insert(stateRead(argument));
  }

  /// `live` has the values that outlast the block.
  void walk(Block &block, llvm::SetVector<Value> live) {
    DenseMap<Operation *, Values> dying;
    auto define = [&](Value value) {
      Operation *last = nullptr;
      for (OpOperand *use : usesThroughViews(value))
        if (Operation *user = block.findAncestorOpInBlock(*use->getOwner());
            !last || last->isBeforeInBlock(user))
          last = user;
      if (last && takesRoom(value)) {
        live.insert(value);
        dying[last].push_back(value);
      }
    };
    llvm::for_each(block.getArguments(), define);
    for (Operation &op : block) {
      if (isa<ViewOp, ConstantOp, SliceOp>(op))
        continue;
      llvm::for_each(op.getResults(), define);
      if (auto repeat = dyn_cast<RepeatOp>(op)) {
        // Inside, a carried value goes by its argument.
        llvm::SetVector<Value> around = live;
        around.set_subtract(Values(repeat.getResults().take_front(repeat.getNumOperands())));
        walk(*repeat.getBody(), std::move(around));
      } else {
        makeRoom(&op, live);
      }
      for (Value value : dying.lookup(&op))
        live.remove(value);
    }
  }

private:
  /// State on the tiles has its room already, and so has what updates it in place.
  bool takesRoom(Value value) const {
    auto isState = [](Value operand) { return bool(stateRead(termOf(operand).base)); };
    auto updatesTiles = [&](OpOperand *use) { return stateOnTiles.contains(stateWritten(*use)); };
    auto concat = value.getDefiningOp<ConcatOp>();
    return !isEmpty(value) && !stateRead(value) &&
           !(concat && concat->getNumOperands() > 1 && llvm::all_of(concat.getInputs(), isState)) &&
           !llvm::all_of(usesThroughViews(value), updatesTiles);
  }

  /// A task needs its values on the tiles. If it reads only a part of one, it can load that.
  static bool worksOn(Operation *op, Value value) {
    return isTask(op) &&
           (value.getDefiningOp() == op || llvm::any_of(op->getOperands(), [&](Value operand) {
              return termOf(operand).base == value &&
                     bytesOf(typeOf(operand)) >= bytesOf(typeOf(value));
            }));
  }

  void makeRoom(Operation *op, const llvm::SetVector<Value> &live) {
    int64_t bytes = 0;
    SmallVector<std::pair<int64_t, Value>> idle;
    for (Value value : live) {
      int64_t own = spilled.holds(value) ? 0 : bytesOf(typeOf(value));
      bytes += own;
      if (own > liveBytes / smallestShare && !worksOn(op, value))
        idle.emplace_back(own, value);
    }
    llvm::stable_sort(idle, [](const auto &a, const auto &b) { return a.first > b.first; });
    for (auto [own, value] : idle) {
      if (bytes <= liveBytes)
        return;
      spill(value);
      bytes -= own;
    }
  }

  /// A carried value lies in one place before, in and after its repeat.
  void spill(Value value) {
    if (isa_and_present<ConstantOp, SliceOp>(value.getDefiningOp()) || stateRead(value) ||
        !spilled.insert(value).second)
      return;
    auto argument = dyn_cast<BlockArgument>(value);
    auto repeat =
        dyn_cast<RepeatOp>(argument ? argument.getOwner()->getParentOp() : value.getDefiningOp());
    size_t number = argument ? argument.getArgNumber() : cast<OpResult>(value).getResultNumber();
    if (!repeat || number >= repeat.getNumOperands())
      return;
    spill(repeat.getResult(number));
    spill(repeat.getBody()->getArgument(number));
  }

  int64_t liveBytes;
  HostValues &spilled;
  DenseSet<Attribute> stateOnTiles;
};

} // namespace

void chooseSpills(func::FuncOp function, int64_t liveBytes, HostValues &spilled) {
  Chooser(function, liveBytes, spilled).walk(function.front(), {});
}

} // namespace tilec::graph
