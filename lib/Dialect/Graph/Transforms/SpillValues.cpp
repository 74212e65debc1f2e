// Writes the loads and stores, and takes the values that lie on the host out of the graph.

#include "Separable.h"
#include "Spills.h"
#include "mlir/IR/Iterators.h"

#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {
namespace {

/// A copy may need another, if it is to take the place of what it copies. So may the loop over its
/// pieces, for ever, so the last rounds copy whole.
constexpr int roundsInPieces = 5, mostRoundsOfCopies = 10;

class Spiller {
public:
  Spiller(func::FuncOp function, const HostPlaces &places, int64_t pieceBytes)
      : function(function), places(places), pieceBytes(pieceBytes) {}

  void run() {
    SmallVector<Operation *> all;
    function.walk([&](Operation *op) { all.push_back(op); });
    for (Operation *op : all)
      if (!isa<ViewOp, SliceOp>(op))
        loadOperands(op);
    for (auto [operand, place] : places.stores)
      store(operand->get(), place, operand->getOwner());
    for (Operation *op : all)
      for (Value result : op->getResults())
        if (isTask(op) && places.spilled.holds(result))
          store(result, places.placeOf(result).value(), op->getNextNode());
    eraseHostValues();
  }

private:
  /// Before the outermost repeat in which the value does not change.
  static Value load(Value base, const HostPlace &place, Operation *user) {
    OpBuilder ops(base.getParentBlock()->findAncestorOpInBlock(*user));
    return Builder(ops, user->getLoc())
        .create<LoadOp>({elementOf(base), place.view.shape()}, place.array,
                        IndexMapAttr::get(ops.getContext(), place.view), place.advance);
  }

  static void store(Value value, const HostPlace &place, Operation *before) {
    OpBuilder ops(before);
    StoreOp::create(ops, before->getLoc(), value, place.array,
                    IndexMapAttr::get(ops.getContext(), place.view), place.advance);
  }

  void loadOperands(Operation *op) {
    llvm::MapVector<Value, SmallVector<OpOperand *>> readers;
    for (OpOperand &operand : op->getOpOperands())
      if (Value base = termOf(operand.get()).base;
          !places.inPlace.contains(&operand) && places.spilled.holds(base))
        readers[base].push_back(&operand);
    OpBuilder ops(op);
    Builder builder(ops, op->getLoc());
    for (auto &[base, operands] : readers) {
      std::optional<HostPlace> known = places.placeOf(base);
      if (!known)
        fail("the host cannot step through the rows of a spilled value");
      const HostPlace &place = *known;
      SmallVector<std::pair<HostPlace, IndexMap>> parts;
      int64_t elements = 0;
      for (OpOperand *operand : operands) {
        auto [distinct, broadcast] = factorOutBroadcasts(termOf(operand->get()).view);
        std::optional<HostPlace> part = place.through(distinct);
        if (part && part->view.isInjective())
          parts.emplace_back(*part, broadcast);
        elements += product(distinct.shape());
      }
      bool loadsParts = parts.size() == operands.size() && elements <= product(shapeOf(base));
      Value whole = loadedRows.lookup(base);
      // A small piece is worth keeping for its other readers.
      if (!whole && base.getDefiningOp<SliceOp>() && elements >= product(shapeOf(base)) &&
          4 * bytesOf(typeOf(base)) <= pieceBytes)
        whole = loadedRows[base] = load(base, place, op);
      else if (!whole && !loadsParts)
        whole = load(base, place, op);
      for (auto [number, operand] : llvm::enumerate(operands)) {
        Term term = termOf(operand->get());
        operand->set(whole
                         ? builder.view(whole, term.view, term.fill)
                         : builder.view(load(base, parts[number].first, op), parts[number].second));
      }
    }
  }

  bool goesToHost(OpOperand &operand) const {
    return places.inPlace.contains(&operand) || places.stores.contains(&operand);
  }

  BitVector operandsForHost(Operation *op) const {
    BitVector mask;
    for (OpOperand &operand : op->getOpOperands())
      mask.push_back(goesToHost(operand));
    return mask;
  }

  void eraseHostValues() {
    Operation *exit = function.front().getTerminator();
    BitVector results = operandsForHost(exit), arguments;
    for (Value argument : function.getArguments())
      arguments.push_back(stateRead(argument) && places.spilled.holds(argument));
    OpBuilder ops(exit);
    for (OpOperand &result : exit->getOpOperands())
      if (results[result.getOperandNumber()] && !stateWritten(result)) {
        results.reset(result.getOperandNumber());
        result.set(Builder(ops, exit->getLoc()).splat({elementOf(result.get()), {0}}, 0));
      }
    SmallVector<std::pair<RepeatOp, BitVector>> repeats;
    function.walk([&](RepeatOp repeat) {
      repeats.emplace_back(repeat, operandsForHost(&repeat.getBody()->back()));
    });
    updateType(function);
    exit->eraseOperands(results);
    (void)function.eraseResults(results);
    for (auto [repeat, mask] : repeats) {
      repeat.getBody()->back().eraseOperands(mask);
      mask.resize(repeat.getNumOperands());
      repeat->eraseOperands(mask);
    }

    function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (isa<ViewOp, SliceOp, ConcatOp>(op) && op->use_empty())
        op->erase();
    });
    (void)function.eraseArguments(arguments);
    for (auto [repeat, mask] : repeats) {
      Values kept;
      for (OpResult result : repeat.getResults())
        if (!mask[result.getResultNumber()])
          kept.push_back(result);
      Block *body = repeat.getBody();
      mask.resize(body->getNumArguments());
      body->eraseArguments(mask);
      RepeatOp shorter =
          restate(repeat, Values(repeat.getInputs()), Values(body->back().getOperands()));
      for (auto [old, now] : llvm::zip(kept, shorter.getResults()))
        old.replaceAllUsesWith(now);
      repeat.erase();
    }
  }

  func::FuncOp function;
  const HostPlaces &places;
  int64_t pieceBytes;
  DenseMap<Value, Value> loadedRows;
};

/// The largest groups of state, until the rest leave half the room.
std::vector<SpillInfo> spilledState(ModuleOp module, int64_t liveBytes) {
  std::vector<SpillInfo> groups;
  int64_t bytes = 0;
  for (const auto &group : StateGroups(module).groups) {
    TensorType type = typeOf(ExpressionOp(group[0]).getValue());
    int64_t own = roundUp(bytesOf(type), 8) * std::ssize(group);
    SpillInfo &spill = groups.emplace_back("", type.element, own / sizeOf(type.element));
    for (ExpressionOp state : group)
      spill.state.push_back(state.getName().str());
    spill.name = spill.state.front() + (group.size() > 1 ? " to " + spill.state.back() : "");
    bytes += own;
  }
  auto bytesIn = [](const SpillInfo &spill) { return spill.elements * sizeOf(spill.type); };
  std::ranges::stable_sort(groups, std::greater(), bytesIn);
  size_t count = 0;
  while (count < groups.size() && bytes > liveBytes / 2)
    bytes -= bytesIn(groups[count++]);
  groups.resize(count);
  return groups;
}

} // namespace

void spillValues(ModuleOp module, int64_t liveBytes, int64_t pieceBytes) {
  if (liveBytes < 1 || touchesHost(module))
    return;
  pieceBytes = pieceBytes < 1 ? liveBytes : pieceBytes;
  std::vector<SpillInfo> spills = spilledState(module, liveBytes);
  for (func::FuncOp function : programsOf(module)) {
    setInterface(function, interfaceOf(function));
    for (int round = 0;; ++round) {
      HostValues spilled = HostPlaces(function, {}, spills).spilled;
      chooseSpills(function, liveBytes, spilled);
      HostPlaces places(function, std::move(spilled), spills);
      // What goes from one place on the host to another passes through the tiles.
      auto copied =
          llvm::filter_to_vector(llvm::make_first_range(places.stores), [&](OpOperand *operand) {
            return round < roundsInPieces && places.spilled.holds(termOf(operand->get()).base) &&
                   bytesOf(typeOf(operand->get())) > pieceBytes;
          });
      // So does what the host cannot step through, to lie in rows.
      function.walk([&](SliceOp slice) {
        if (places.spilled.holds(slice) && !places.placeOf(slice) &&
            places.placeOf(termOf(slice.getSource()).base))
          copied.push_back(&slice->getOpOperand(0));
      });
      if (copied.empty() || round == mostRoundsOfCopies) {
        Spiller(function, places, pieceBytes).run();
        spills = places.spills;
        break;
      }
      // The host steps evenly along each digit of a place.
      auto shapes = llvm::map_to_vector(copied, [&](OpOperand *operand) {
        Term term = termOf(operand->get());
        std::optional<HostPlace> place = places.placeOf(term.base);
        place = place ? place->through(term.view) : std::nullopt;
        return place ? place->view.extents() : shapeOf(operand->get());
      });
      for (auto [operand, shape] : llvm::zip(copied, shapes))
        copyInPieces(*operand, shape, round < roundsInPieces ? pieceBytes : INT64_MAX);
      storeHardViews(function);
    }
    storeHardViews(function);
  }
  setSpills(module, spills);
}

} // namespace tilec::graph
