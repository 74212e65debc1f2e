#include "Spills.h"

using namespace mlir;

namespace tilec::graph {

std::optional<HostPlace> HostPlace::through(const IndexMap &outer) const {
  std::optional<IndexMap> both = compose(outer, view);
  if (!both || !both->guards.empty())
    return std::nullopt;
  return HostPlace{array, *both, advance, occupant};
}

std::optional<HostPlace> HostPlace::rowFor(RepeatOp repeat) const {
  if (view.digits[0].size() != 1)
    return std::nullopt;
  HostPlace row = *this;
  size_t depth = 0;
  for (Operation *op = repeat; (op = op->getParentOfType<RepeatOp>());)
    ++depth;
  Shape &steps = row.view.source[0].steps;
  row.advance.resize(depth);
  row.advance.push_back(steps.front());
  steps.erase(steps.begin());
  row.view.digits.erase(row.view.digits.begin());
  return row;
}

HostPlace rowMajorPlace(int64_t array, const Shape &shape, int64_t first) {
  IndexMap view{.source = {{first, rowMajorStrides(shape)}}};
  for (int64_t extent : shape)
    view.digits.push_back({extent});
  view.simplify();
  return {array, view};
}

/// Where each operand of a concatenation lies. Empty, unless all have a place.
static SmallVector<HostPlace> placesOfParts(ConcatOp concat, const HostPlace &whole) {
  SmallVector<HostPlace> parts;
  Shape shape = shapeOf(concat), offsets(shape.size(), 0);
  for (Value part : concat.getInputs()) {
    std::optional<HostPlace> place = whole.through(IndexMap::slice(shape, shapeOf(part), offsets));
    if (!place)
      return {};
    parts.push_back(*place);
    if (!offsets.empty())
      offsets[concat.getAxis()] += shapeOf(part)[concat.getAxis()];
  }
  return parts;
}

HostPlaces::HostPlaces(func::FuncOp function, HostValues spilled, std::vector<SpillInfo> spills)
    : spilled(std::move(spilled)), spills(std::move(spills)), function(function) {
  Interface interface = interfaceOf(function);
  inputs = std::ssize(interface.inputs);
  ports = inputs + std::ssize(interface.outputs);
  placeArguments();
  placeResults();
  place(function.front());
}

std::optional<HostPlace> HostPlaces::placeOf(Value base) const {
  auto slice = base.getDefiningOp<SliceOp>();
  if (!slice)
    return places.at(base);
  Term stack = termOf(slice.getSource());
  std::optional<HostPlace> place = placeOf(stack.base);
  place = place ? place->through(stack.view) : std::nullopt;
  return place && place->view.isInjective() ? place->rowFor(cast<RepeatOp>(slice->getParentOp()))
                                            : std::nullopt;
}

/// One tensor of state, or the stack of several that follow one another.
std::optional<HostPlace> HostPlaces::placeOfState(ArrayRef<Attribute> names,
                                                  const Shape &shape) const {
  auto isNamed = [](const std::string &name, Attribute symbol) {
    return symbol && cast<FlatSymbolRefAttr>(symbol).getValue() == name;
  };
  for (auto [number, spill] : llvm::enumerate(spills)) {
    auto found = std::ranges::search(spill.state, names, isNamed);
    if (found.empty())
      continue;
    int64_t stride = spill.elements / std::ssize(spill.state);
    HostPlace place = rowMajorPlace(ports + int64_t(number), shape,
                                    (found.begin() - spill.state.begin()) * stride);
    if (names.size() > 1)
      place.view.source[0].steps[0] = stride;
    return place;
  }
  return std::nullopt;
}

void HostPlaces::placeArguments() {
  for (BlockArgument argument : function.getArguments())
    if (std::optional<HostPlace> state =
            placeOfState(Attribute(stateRead(argument)), shapeOf(argument)))
      places[argument] = *state;
    else if (spilled.holds(argument))
      places[argument] = rowMajorPlace(argument.getArgNumber(), shapeOf(argument));
  // The caches of a repeat's layers already lie end to end.
  function.walk([&](SliceOp slice) {
    auto stack = slice.getSource().getDefiningOp<ConcatOp>();
    std::optional<HostPlace> state = placeOfState(stateSlicedBy(slice), shapeOf(slice.getSource()));
    if (!stack || !state)
      return;
    places[stack] = *state;
    for (OpOperand &row : stack->getOpOperands())
      inPlace.insert(&row);
  });
  for (auto &[value, place] : places)
    spilled.insert(value);
}

void HostPlaces::placeResults() {
  Operation *exit = function.front().getTerminator();
  DenseSet<Value> updatesState;
  auto argumentFor = [&](Attribute name) -> Value {
    auto *found =
        llvm::find_if(function.getArguments(), [&](Value a) { return stateRead(a) == name; });
    return found == function.getArguments().end() ? nullptr : *found;
  };
  for (OpOperand &result : exit->getOpOperands()) {
    Term term = termOf(result.get());
    Attribute name = stateWritten(result);
    if (!name && !isEmpty(result.get()) && spilled.holds(term.base))
      offer(result, rowMajorPlace(inputs + result.getOperandNumber(), shapeOf(result.get())));
    std::optional<HostPlace> state = placeOfState(name, shapeOf(result.get()));
    if (!state)
      continue;
    SmallVector<Attribute> names =
        asRowOfStack(term) ? stateUpdatedBy(term.base) : SmallVector<Attribute>();
    std::optional<HostPlace> stack = placeOfState(names, shapeOf(term.base));
    if (stack && llvm::is_contained(names, name) && !places.contains(term.base)) {
      // The rows are free to be written if only the stack of their old values reads those.
      SmallVector<OpOperand *> readers;
      for (Value old : llvm::map_range(names, argumentFor))
        llvm::append_range(readers, old ? usesThroughViews(old) : SmallVector<OpOperand *>());
      auto owners = llvm::map_to_vector(readers, std::mem_fn(&OpOperand::getOwner));
      if (llvm::all_equal(owners) && (readers.empty() || inPlace.contains(readers[0]))) {
        stack->occupant = readers.empty() ? nullptr : owners[0]->getResult(0);
        if (claim(term.base, *stack))
          updatesState.insert(term.base);
      }
    }
    state->occupant = argumentFor(name);
    if (updatesState.contains(term.base) && llvm::is_contained(names, name))
      inPlace.insert(&result);
    else
      offer(result, *state);
  }
}

/// Puts a value there, unless it would be written while the occupant is still needed. A repeat may
/// go through the occupant row by row, and write each row once it has read it.
bool HostPlaces::claim(Value base, HostPlace place) {
  Operation *writer = base.getDefiningOp();
  auto repeat = dyn_cast<RepeatOp>(writer);
  bool isStack = repeat && cast<OpResult>(base).getResultNumber() >= repeat.getNumOperands();
  std::optional<HostPlace> written = isStack ? place.rowFor(repeat) : place;
  if (auto concat = dyn_cast<ConcatOp>(writer);
      !written || (concat && placesOfParts(concat, place).empty()))
    return false;
  // A body may cut what it carries along any axis.
  if (repeat && !isStack &&
      llvm::any_of(place.view.digits, [](const Shape &axis) { return axis.size() > 1; }))
    return false;
  Value row;
  for (OpOperand *use :
       place.occupant ? usesThroughViews(place.occupant) : SmallVector<OpOperand *>()) {
    Operation *reader = writer->getBlock()->findAncestorOpInBlock(*use->getOwner());
    if (reader && (reader->isBeforeInBlock(writer) || (reader == writer && !repeat)))
      continue;
    auto slice = dyn_cast<SliceOp>(use->getOwner());
    if (!isStack || !slice || slice->getParentOp() != writer || row)
      return false;
    std::optional<HostPlace> read = placeOf(row = slice);
    if (!read || read->view != written->view || read->advance != written->advance)
      return false;
  }
  if (isStack)
    place.occupant = row;
  places[base] = place;
  spilled.insert(base);
  return true;
}

void HostPlaces::offer(OpOperand &operand, const HostPlace &destination) {
  Term term = termOf(operand.get());
  Operation *writer = term.base.getDefiningOp();
  std::optional<IndexMap> inverse = invert(term.view, shapeOf(term.base));
  std::optional<HostPlace> own = inverse ? destination.through(*inverse) : std::nullopt;
  if (own && writer && spilled.contains(term.base) && !places.contains(term.base) &&
      writer->getBlock() == operand.getOwner()->getBlock() &&
      usesThroughViews(term.base).size() == 1 && claim(term.base, *own))
    inPlace.insert(&operand);
  else
    stores[&operand] = destination;
}

HostPlaces::Destinations HostPlaces::place(RepeatOp repeat) {
  Destinations yields;
  Block *body = repeat.getBody();
  for (auto [argument, result] : llvm::zip(body->getArguments(), repeat.getResults()))
    if (spilled.holds(result)) {
      places[argument] = HostPlace(places.at(result));
      spilled.insert(argument);
    }
  for (OpResult result : repeat.getResults()) {
    if (!spilled.holds(result))
      continue;
    unsigned number = result.getResultNumber();
    HostPlace own = places.at(result);
    if (number < repeat.getNumOperands()) {
      offer(repeat->getOpOperand(number), own);
      own.occupant = body->getArgument(number);
    } else {
      own = own.rowFor(repeat).value();
    }
    yields.emplace_back(&body->back().getOpOperand(number), own);
  }
  return yields;
}

void HostPlaces::place(Block &block) {
  // Places come from users, so the last op goes first. Whether a place is free depends on those of
  // the values that are read, though, which come from outer blocks, so the bodies go last.
  SmallVector<std::pair<Block *, Destinations>> bodies;
  for (Operation &op : llvm::reverse(block)) {
    for (Value result : op.getResults())
      if (spilled.contains(result) && !places.contains(result)) {
        places[result] = rowMajorPlace(ports + std::ssize(spills), shapeOf(result));
        spills.push_back(
            {fmt::format("spill {}", spills.size()), elementOf(result), product(shapeOf(result))});
      }
    if (auto repeat = dyn_cast<RepeatOp>(op)) {
      bodies.emplace_back(repeat.getBody(), place(repeat));
    } else if (auto concat = dyn_cast<ConcatOp>(op); concat && spilled.holds(concat)) {
      SmallVector<HostPlace> parts = placesOfParts(concat, places.at(concat));
      for (auto [part, place] : llvm::zip(op.getOpOperands(), parts))
        if (!inPlace.contains(&part))
          offer(part, place);
    }
  }
  for (auto &[body, destinations] : bodies) {
    for (auto &[yield, destination] : destinations)
      offer(*yield, destination);
    place(*body);
  }
}

} // namespace tilec::graph
