#include "mlir/Transforms/RegionUtils.h"
#include "tilec/Dialect/Mid/Transforms.h"

using namespace mlir;

namespace tilec::mid {

namespace {

/// Ops that must share a chip: an operation, with the moves that feed it and the step that finishes
/// it, or else one iteration of a repeat.
struct Turn {
  SmallVector<Operation *> ops;
  int64_t iteration = 0;
  /// What its weights take of a tile, and the expression of the largest.
  double bytes = 0;
  Attribute largestWeight = {};
  int64_t chip = 0;
};

/// The chip of a turn, by its largest weight and how many turns have read that before. The programs
/// of a package must agree, to share it.
using Homes = DenseMap<std::pair<Attribute, int64_t>, int64_t>;

void weigh(Turn &turn, const Target &target) {
  llvm::SetVector<Operation *> constants;
  for (Operation *op : turn.ops)
    op->walk([&](Operation *user) {
      for (Value operand : user->getOperands())
        if (auto constant = operand.getDefiningOp<ConstantOp>())
          constants.insert(constant);
    });

  auto repeat = dyn_cast<RepeatOp>(turn.ops[0]);
  int64_t mostElements = 0;
  for (Operation *op : constants) {
    auto constant = cast<ConstantOp>(op);
    const Layout &layout = layoutOf(constant);
    ArrayAttr layers = constant.getLayers();
    double share = constant.getResidence() == Residence::Pinned
                       ? 1
                       : double(layout.shardCount()) / double(target.tiles);
    bool servesAllIterations = repeat && layers.size() == 1;
    turn.bytes += share * double(layout.storage().chunkBytes * layout.chunks()) /
                  double(servesAllIterations ? repeat.getCount() : 1);
    // One that other turns read too, such as a tied embedding, says nothing of where this one is.
    if (!servesAllIterations && constant->hasOneUse() && product(layout.shape()) > mostElements) {
      mostElements = product(layout.shape());
      turn.largestWeight = layers[repeat ? turn.iteration : 0];
    }
  }
}

std::vector<Turn> turnsOf(Block &body, const Target &target) {
  std::vector<Turn> turns;
  SmallVector<Operation *> waiting;
  auto endTurn = [&] {
    if (!waiting.empty())
      turns.push_back({std::exchange(waiting, {})});
  };
  for (Operation &op : body.without_terminator()) {
    if (auto repeat = dyn_cast<RepeatOp>(op)) {
      endTurn();
      for (int64_t iteration : llvm::seq(int64_t(repeat.getCount())))
        turns.push_back({{&op}, iteration});
      continue;
    }
    waiting.push_back(&op);
    if (auto compute = dyn_cast<ComputeOp>(op))
      if (const Choice &choice = compute.getChoice();
          !layoutsFor(ruleFor(compute.getSignature(), choice), choice).partials)
        endTurn();
  }
  endTurn();
  for (Turn &turn : turns)
    weigh(turn, target);
  return turns;
}

void chooseChips(std::vector<Turn> &turns, const Target &target, Homes &homes) {
  double total = 0, before = 0;
  for (const Turn &turn : turns)
    total += turn.bytes;
  int64_t chip = 0;
  DenseMap<Attribute, int64_t> reads;
  for (Turn &turn : turns) {
    // A turn without weights stays with the values that it reads.
    if (turn.bytes > 0)
      chip = std::max(chip, int64_t((before + turn.bytes / 2) / total * double(target.chips)));
    chip = std::min(chip, target.chips - 1);
    if (Attribute weight = turn.largestWeight)
      chip = homes.try_emplace({weight, reads[weight]++}, chip).first->second;
    turn.chip = chip;
    before += turn.bytes;
  }
}

/// Writes a function's ops again, each on the chip of its turn.
class Mover {
public:
  explicit Mover(func::FuncOp function) : body(function.front()), ops(body.getTerminator()) {}

  void move(ArrayRef<Turn> turns) {
    auto old = llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
    while (!turns.empty()) {
      const Turn &turn = turns.front();
      size_t count = turns
                         .take_while([&](const Turn &next) {
                           return next.ops[0] == turn.ops[0] && next.chip == turn.chip;
                         })
                         .size();
      chip = turn.chip;
      if (auto repeat = dyn_cast<RepeatOp>(turn.ops[0]))
        moveIterations(repeat, turn.iteration, count);
      else
        for (Operation *op : turn.ops)
          moveOp(op);
      turns = turns.drop_front(count);
    }
    for (Operation *op : llvm::reverse(old))
      op->erase();
  }

private:
  RankedTensorType typeHere(Value value) const {
    Layout layout = layoutOf(value);
    layout.chip = chip;
    return placedType(value.getContext(), layout);
  }

  static bool isPinned(Operation *op) {
    auto constant = dyn_cast_or_null<ConstantOp>(op);
    return constant && constant.getResidence() == Residence::Pinned;
  }

  Operation *copy(Operation *op) {
    Operation *twin = ops.clone(*op, moved);
    for (Value result : twin->getResults())
      result.setType(typeHere(result));
    if (auto constant = dyn_cast<ConstantOp>(twin))
      constant.setPerChip(!isPinned(op));
    return twin;
  }

  /// The value on the present chip. Later users start from there, so that the old one can die.
  Value bringHere(Value old) {
    Value now = moved.lookupOrNull(old);
    if (now && layoutOf(now).chip == chip)
      return now;
    if (isPinned(old.getDefiningOp()))
      return copy(old.getDefiningOp())->getResult(0);
    auto whole = graph::IndexMapAttr::get(old.getContext(), IndexMap::identity(shapeOf(old)));
    auto move = RedistributeOp::create(ops, old.getLoc(), typeHere(old), Reason::Layout, now,
                                       ops.getArrayAttr(whole), 0, 0);
    if (Operation *producer = now.getDefiningOp())
      setOrigin(move, originOf(producer));
    moved.map(old, move.getResult());
    return move;
  }

  void moveOp(Operation *op) {
    // Each chip that reads a pinned weight gets its own, when it first does.
    if (isPinned(op))
      return;
    for (Value operand : op->getOperands())
      if (isa<ComputeOp>(op) || isPinned(operand.getDefiningOp()))
        bringHere(operand);
    copy(op);
  }

  void moveIterations(RepeatOp repeat, int64_t first, size_t count) {
    llvm::SetVector<Value> invariants;
    getUsedValuesDefinedAbove(repeat.getRegion(), invariants);
    for (Value invariant : invariants)
      bringHere(invariant);
    ValueRange start = first ? ValueRange(repeat.getResults()) : ValueRange(repeat.getInputs());
    auto carried = llvm::map_to_vector(start, [&](Value value) { return bringHere(value); });

    RepeatOp shorter;
    if (count > 1) {
      shorter =
          RepeatOp::create(ops, repeat.getLoc(), ValueRange(carried).getTypes(), count, carried);
      Block *block = ops.createBlock(&shorter.getRegion());
      for (Value &value : carried)
        value = block->addArgument(value.getType(), repeat.getLoc());
    }
    moved.map(repeat.getBody()->getArguments(), carried);
    for (Operation &op : repeat.getBody()->without_terminator())
      if (auto constant = dyn_cast<ConstantOp>(copy(&op));
          constant && constant.getLayers().size() > 1)
        constant.setLayersAttr(
            ops.getArrayAttr(constant.getLayers().getValue().slice(first, count)));

    Operation *yield = repeat.getBody()->getTerminator();
    if (!shorter) {
      for (auto [result, next] : llvm::zip(repeat.getResults(), yield->getOperands()))
        moved.map(result, moved.lookup(next));
      return;
    }
    copy(yield);
    ops.setInsertionPointAfter(shorter);
    moved.map(repeat.getResults(), shorter.getResults());
  }

  Block &body;
  OpBuilder ops;
  IRMapping moved;
  int64_t chip = 0;
};

} // namespace

void dealLayers(ModuleOp module) {
  Target target = targetOf(module);
  module.walk([](Operation *op) {
    auto repeat = dyn_cast<RepeatOp>(op);
    if (isa<LoadOp, StoreOp, SliceOp>(op) ||
        (repeat &&
         (op->getNumResults() > op->getNumOperands() || isa<RepeatOp>(op->getParentOp()))))
      fail("chips cannot take turns at state, or at a repeat that slices, stacks or nests");
  });
  Homes homes;
  for (func::FuncOp function : programsOf(module)) {
    std::vector<Turn> turns = turnsOf(function.front(), target);
    chooseChips(turns, target, homes);
    Mover(function).move(turns);
  }
}

} // namespace tilec::mid
