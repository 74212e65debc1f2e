#include "Layers.h"

using namespace mlir;

namespace tilec::graph {

namespace {

/// Shorter runs save too little code to pay for the copy of what they carry.
constexpr size_t leastOpsSaved = 4;
/// Layers that pass nothing on gain only code space from a repeat, so they must save much of it.
constexpr size_t leastIndependentOpsSaved = 64;

/// The view as one of its source's elements in a row, so that the source's shape does not matter.
IndexMap flattened(const Term &term) {
  IndexMap map = term.view;
  Linear flat{0, Shape(map.extents().size(), 0)};
  for (auto [index, stride] : llvm::zip(map.source, rowMajorStrides(shapeOf(term.base)))) {
    flat.offset += index.offset * stride;
    for (auto [step, own] : llvm::zip(flat.steps, index.steps))
      step += own * stride;
  }
  map.source = {flat};
  map.simplify();
  return map;
}

Attribute describe(Operation *op) {
  OpBuilder ops(op->getContext());
  NamedAttrList attrs(op->getAttrDictionary());
  attrs.erase("tilec.name");
  SmallVector<Attribute> parts = {op->getName().getIdentifier(),
                                  attrs.getDictionary(op->getContext()),
                                  ops.getTypeArrayAttr(op->getResultTypes())};
  for (Value operand : op->getOperands()) {
    Term term = termOf(operand);
    bool isConstant = isPlainConstant(term.base);
    IndexMap view = isConstant ? term.view : flattened(term);
    for (Linear &index : view.source)
      index.offset = view.guards.empty() ? 0 : index.offset;
    parts.push_back(IndexMapAttr::get(op->getContext(), view));
    parts.push_back(TypeAttr::get(isConstant ? term.base.getType() : operand.getType()));
    parts.push_back(
        ops.getDenseI64ArrayAttr({isConstant, int64_t(term.fill), product(shapeOf(term.base))}));
  }
  return ops.getArrayAttr(parts);
}

} // namespace

bool isPlainConstant(Value value) {
  auto constant = value.getDefiningOp<ConstantOp>();
  return constant && constant.getLayers().size() == 1;
}

LayerFinder::LayerFinder(std::vector<Operation *> all) : ops(std::move(all)) {
  DenseMap<Attribute, size_t> numbers;
  for (auto [position, op] : llvm::enumerate(ops)) {
    positions[op] = position;
    // No two repeats count as alike.
    shapes.push_back(isa<RepeatOp>(op)
                         ? ops.size() + position
                         : numbers.try_emplace(describe(op), numbers.size()).first->second);
    operands.emplace_back();
    for (const Term &term : llvm::map_to_vector(valuesReadBy(op), termOf))
      operands.back().push_back({term, isEmpty(term.base) ? 0 : flattened(term).source[0].offset});
    lastUses.emplace_back(op->getNumResults(), position);
  }
  auto noteUse = [&](Value base, size_t user) {
    if (positionOf(base) >= 0)
      lastUses[positionOf(base)][cast<OpResult>(base).getResultNumber()] = user;
  };
  for (auto [position, reads] : llvm::enumerate(operands))
    for (const Read &read : reads)
      noteUse(read.term.base, position);
  for (Value result : ops.empty() ? ValueRange() : ops[0]->getBlock()->back().getOperands())
    noteUse(termOf(result).base, ops.size());
}

int64_t LayerFinder::positionOf(Value value) const {
  auto found = positions.find(value.getDefiningOp());
  return found == positions.end() ? -1 : int64_t(found->second);
}

bool LayerFinder::followOperand(Run &run, size_t offset, size_t operand) const {
  auto termIn = [&](size_t layer) -> const Read & {
    return operands[run.start + layer * run.period + offset][operand];
  };
  auto baseIn = [&](size_t layer) { return termIn(layer).term.base; };
  auto inAllLayers = [&](auto holds) { return llvm::all_of(llvm::seq(run.count), holds); };
  auto start = int64_t(run.start), period = int64_t(run.period);
  Value second = baseIn(1);
  int64_t position = positionOf(second);
  bool startsAlike =
      inAllLayers([&](size_t layer) { return termIn(layer).first == termIn(1).first; });
  if (position < start) {
    if (startsAlike && (isPlainConstant(second) ||
                        inAllLayers([&](size_t layer) { return baseIn(layer) == second; })))
      return true;
    run.sliced.emplace(offset, operand);
    return (startsAlike || termIn(1).term.view.guards.empty()) &&
           inAllLayers([&](size_t layer) { return positionOf(baseIn(layer)) < start; });
  }
  if (!startsAlike)
    return false;

  size_t result = cast<OpResult>(second).getResultNumber();
  bool isCarried = position < start + period;
  for (size_t layer = isCarried; layer < run.count; ++layer)
    if (baseIn(layer) != ops[position + (int64_t(layer) - 1) * period]->getResult(result))
      return false;
  if (!isCarried)
    return true;

  Carried carried{size_t(position - start), result, baseIn(0)};
  for (const Carried &known : run.carried)
    if (known.offset == carried.offset && known.result == result)
      return known.initial == carried.initial;
  run.carried.push_back(carried);
  return positionOf(carried.initial) < start;
}

bool LayerFinder::followData(Run &run) const {
  for (size_t offset = 0; offset < run.period; ++offset)
    for (size_t operand = 0; operand < operands[run.start + offset].size(); ++operand)
      if (!followOperand(run, offset, operand))
        return false;
  return findStacked(run) &&
         (!run.carried.empty() || (run.count - 1) * run.period >= leastIndependentOpsSaved);
}

bool LayerFinder::findStacked(Run &run) const {
  for (size_t offset = 0; offset < run.period; ++offset)
    for (size_t result = 0; result < lastUses[run.start + offset].size(); ++result) {
      auto escapes = [&](size_t layer) {
        return lastUses[run.start + layer * run.period + offset][result] >= run.end();
      };
      bool isCarried = llvm::any_of(run.carried, [&](const Carried &carried) {
        return carried.offset == offset && carried.result == result;
      });
      size_t escaping = llvm::count_if(llvm::seq(run.count - isCarried), escapes);
      // A stack has a row for every layer, which one or two would not be worth.
      if (escaping && 2 * (escaping + isCarried) <= run.count)
        return false;
      if (escaping)
        run.stacked.push_back({offset, result});
    }
  return true;
}

int64_t LayerFinder::elementsHeldBy(const Run &run) const {
  int64_t carried = 0, rows = 0;
  for (const Carried &value : run.carried)
    carried += product(shapeOf(value.initial));
  for (auto [offset, result] : run.stacked)
    rows += product(shapeOf(ops[run.start + offset]->getResult(result)));
  for (auto [offset, operand] : run.sliced)
    rows += product(operands[run.start + offset][operand].term.view.withoutBroadcasts().shape());
  return carried + rows * int64_t(run.count);
}

std::optional<LayerFinder::Run> LayerFinder::bestRunIn(size_t begin, size_t end,
                                                       size_t period) const {
  size_t most = (end - begin) / period;
  for (size_t count = most;
       count + 2 >= most && count >= 2 && (count - 1) * period >= leastOpsSaved; --count) {
    std::optional<Run> best;
    for (size_t start = begin; start + count * period <= end; ++start)
      if (Run run{start, period, count};
          followData(run) && (!best || elementsHeldBy(run) < elementsHeldBy(*best)))
        best = std::move(run);
    if (best)
      return best;
  }
  return std::nullopt;
}

std::vector<LayerFinder::Run> LayerFinder::find() {
  struct Stretch {
    size_t begin, end, period;
    size_t saved() const { return ((end - begin) / period - 1) * period; }
  };
  std::vector<Stretch> stretches;
  for (size_t period = 1; 2 * period <= ops.size(); ++period)
    for (size_t begin = 0, end = 0; begin + 2 * period <= ops.size(); begin = end + 1) {
      for (end = begin; end + period < ops.size() && shapes[end] == shapes[end + period];)
        ++end;
      if (end - begin >= std::max(period, leastOpsSaved))
        stretches.push_back({begin, end + period, period});
    }
  std::ranges::stable_sort(stretches, std::greater(), &Stretch::saved);

  // Layers that look alike and are wired apart could make this search cubic.
  int64_t failuresLeft = 64;
  std::vector<Run> runs;
  for (auto [begin, end, period] : stretches) {
    for (const Run &taken : runs)
      if (taken.start < end && begin < taken.end()) {
        if (taken.start - std::min(begin, taken.start) >= end - std::min(end, taken.end()))
          end = std::max(begin, taken.start);
        else
          begin = taken.end();
      }
    if (end - begin < 2 * period)
      continue;
    if (std::optional<Run> run = bestRunIn(begin, end, period))
      runs.push_back(std::move(*run));
    else if (--failuresLeft == 0)
      break;
  }
  std::ranges::sort(runs, {}, &Run::start);
  return runs;
}

} // namespace tilec::graph
