#include "Layers.h"

using namespace mlir;

namespace tilec::graph {

namespace {

/// Shorter runs save too little code to pay for the copy of what they carry.
constexpr size_t leastOpsSaved = 4;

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
    bool isConstant = term.base.getDefiningOp<ConstantOp>();
    parts.push_back(IndexMapAttr::get(op->getContext(), isConstant ? term.view : flattened(term)));
    parts.push_back(TypeAttr::get(isConstant ? term.base.getType() : operand.getType()));
    parts.push_back(
        ops.getDenseI64ArrayAttr({isConstant, int64_t(term.fill), product(shapeOf(term.base))}));
  }
  return ops.getArrayAttr(parts);
}

int64_t carriedElements(const LayerFinder::Run &run) {
  int64_t elements = 0;
  for (const LayerFinder::Carried &carried : run.carried)
    elements += product(shapeOf(carried.initial));
  return elements;
}

} // namespace

LayerFinder::LayerFinder(std::vector<Operation *> all) : ops(std::move(all)) {
  DenseMap<Attribute, size_t> numbers;
  for (auto [position, op] : llvm::enumerate(ops)) {
    positions[op] = position;
    shapes.push_back(numbers.try_emplace(describe(op), numbers.size()).first->second);
    bases.push_back(
        llvm::map_to_vector(op->getOperands(), [](Value operand) { return termOf(operand).base; }));
    lastUses.emplace_back(op->getNumResults(), position);
  }
  auto noteUse = [&](Value base, size_t user) {
    if (positionOf(base) >= 0)
      lastUses[positionOf(base)][cast<OpResult>(base).getResultNumber()] = user;
  };
  for (auto [position, operands] : llvm::enumerate(bases))
    for (Value base : operands)
      noteUse(base, position);
  for (Value result : ops.empty() ? ValueRange() : ops[0]->getBlock()->back().getOperands())
    noteUse(termOf(result).base, ops.size());
}

int64_t LayerFinder::positionOf(Value value) const {
  auto found = positions.find(value.getDefiningOp());
  return found == positions.end() ? -1 : int64_t(found->second);
}

bool LayerFinder::followOperand(Run &run, size_t offset, size_t operand) const {
  auto baseIn = [&](size_t layer) {
    return bases[run.start + layer * run.period + offset][operand];
  };
  auto start = int64_t(run.start), period = int64_t(run.period);
  Value second = baseIn(1);
  if (second.getDefiningOp<ConstantOp>())
    return true;
  int64_t position = positionOf(second);
  if (position < start)
    return llvm::all_of(llvm::seq(run.count),
                        [&](size_t layer) { return baseIn(layer) == second; });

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
    for (size_t operand = 0; operand < bases[run.start + offset].size(); ++operand)
      if (!followOperand(run, offset, operand))
        return false;
  // Only what the last layer carries on is left when the repeat ends.
  for (size_t position = run.start; position < run.end(); ++position)
    for (auto [result, lastUse] : llvm::enumerate(lastUses[position])) {
      auto isThis = [&](const Carried &carried) {
        return run.end() - run.period + carried.offset == position && carried.result == result;
      };
      if (lastUse >= run.end() && llvm::none_of(run.carried, isThis))
        return false;
    }
  return !run.carried.empty();
}

std::optional<LayerFinder::Run> LayerFinder::bestRunIn(size_t begin, size_t end,
                                                       size_t period) const {
  size_t most = (end - begin) / period;
  for (size_t count = most;
       count + 2 >= most && count >= 2 && (count - 1) * period >= leastOpsSaved; --count) {
    std::optional<Run> best;
    for (size_t start = begin; start + count * period <= end; ++start)
      if (Run run{start, period, count};
          followData(run) && (!best || carriedElements(run) < carriedElements(*best)))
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
