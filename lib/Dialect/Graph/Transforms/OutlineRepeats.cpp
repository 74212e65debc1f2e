#include "Layers.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/IR/IRMapping.h"
#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {

namespace {

using Run = LayerFinder::Run;

/// What only leads up to the first product may be the start of the first layer, so it goes last in
/// the preamble.
void sinkTowards(Operation *product, DenseSet<Operation *> late) {
  DenseSet<Operation *> leading = {product};
  Operation *front = product;
  for (Operation *op = product->getPrevNode(), *previous; op; op = previous) {
    previous = op->getPrevNode();
    auto users = op->getUsers();
    if (llvm::any_of(users, [&](Operation *user) { return leading.contains(user); }) &&
        llvm::all_of(users, [&](Operation *user) { return late.contains(user); })) {
      op->moveBefore(front);
      front = op;
      leading.insert(op);
      late.insert(op);
    }
  }
}

/// Exports compute a mask where the first layer needs it, which makes that layer look different.
/// So all that depends on no product goes first. Returns the computing ops in their new order.
std::vector<Operation *> hoistPreamble(Block &body) {
  DenseSet<Operation *> late;
  std::vector<Operation *> ops;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(body.without_terminator()))) {
    if (!isa<ContractOp, AttentionOp, NormOp, RepeatOp>(op) &&
        llvm::none_of(op->getOperands(),
                      [&](Value operand) { return late.contains(operand.getDefiningOp()); }))
      continue;
    late.insert(op);
    op->moveBefore(body.getTerminator());
  }
  auto first = llvm::find_if(body, [&](Operation &op) { return late.contains(&op); });
  if (first != body.end())
    sinkTowards(&*first, std::move(late));
  for (Operation &op : body)
    if (isa<ConcatOp, RepeatOp>(op) || (isTask(&op) && op.getNumOperands()))
      ops.push_back(&op);
  return ops;
}

/// One pattern for the names that an op has in each layer, which matches no name in `all` besides.
std::string patternFor(ArrayRef<StringRef> names, ArrayRef<StringRef> all) {
  StringRef first = names.front(), last = names.back();
  size_t prefix = std::ranges::mismatch(first, last).in1 - first.begin();
  prefix = first.take_front(prefix).rtrim("0123456789").size();
  StringRef from = first.drop_front(prefix).take_while(llvm::isDigit);
  StringRef to = last.drop_front(prefix).take_while(llvm::isDigit);
  for (const std::string &middle :
       {std::string("*"), fmt::format("{{{}..{}}}", from.str(), to.str())}) {
    if (from.empty())
      break;
    std::string pattern =
        (first.take_front(prefix) + middle + first.drop_front(prefix + from.size())).str();
    auto matches = [&](StringRef name) { return matchesPattern(pattern, name); };
    if (llvm::all_of(names, matches) && llvm::count_if(all, matches) == std::ssize(names))
      return pattern;
  }
  // The first of several ops of one name has no number.
  if (names.size() > 2 && from.empty())
    return (first + "|" + patternFor(names.drop_front(), all)).str();
  return llvm::join(names, "|");
}

/// Builds the repeat from the second layer, the first whose inputs have the shapes of its results.
class Outliner {
public:
  /// `replaced` holds the results of earlier repeats, by the values that they stand for.
  Outliner(const LayerFinder &finder, const Run &run, ArrayRef<StringRef> names,
           IRMapping &replaced)
      : finder(finder), run(run), names(names), replaced(replaced), ops(finder.ops[run.end() - 1]),
        builder(ops, finder.ops[run.start]->getLoc()) {}

  void outline() {
    Values initial;
    for (const LayerFinder::Carried &carried : run.carried)
      initial.push_back(builder.reshape(replaced.lookupOrDefault(carried.initial),
                                        shapeOf(resultIn(0, carried))));
    for (auto [offset, operand] : run.sliced)
      stacks[{offset, operand}] = stackOperands(offset, operand);

    RepeatOp repeat = builder.repeat(int64_t(run.count), initial, [&](Values arguments) {
      for (auto [carried, argument] : llvm::zip(run.carried, arguments))
        copies.map(resultIn(0, carried), argument);
      for (size_t offset = 0; offset < run.period; ++offset)
        copyOp(offset);
      Values yields;
      for (const LayerFinder::Carried &carried : run.carried)
        yields.push_back(copies.lookup(resultIn(1, carried)));
      for (const LayerFinder::Produced &stacked : run.stacked)
        yields.push_back(copies.lookup(resultIn(1, stacked)));
      return yields;
    });

    for (auto [stacked, stack] :
         llvm::zip(run.stacked, repeat.getResults().drop_front(initial.size())))
      for (size_t layer = 0; layer < run.count; ++layer)
        replaced.map(resultIn(layer, stacked), builder.row(stack, int64_t(layer)));
    for (auto [carried, result] : llvm::zip(run.carried, repeat.getResults()))
      replaced.map(resultIn(run.count - 1, carried), result);
  }

private:
  size_t positionOf(size_t layer, size_t offset) const {
    return run.start + layer * run.period + offset;
  }
  Operation *opIn(size_t layer, size_t offset) const {
    return finder.ops[positionOf(layer, offset)];
  }
  template <typename Result> Value resultIn(size_t layer, const Result &which) const {
    return opIn(layer, which.offset)->getResult(which.result);
  }
  const LayerFinder::Read &readIn(size_t layer, size_t offset, size_t operand) const {
    return finder.operands[positionOf(layer, offset)][operand];
  }

  /// A stack, and the operand as a view of one of its rows. If all layers look at their values in
  /// the same way those are stacked whole, and else the parts that they look at.
  Term stackOperands(size_t offset, size_t operand) {
    const auto &[model, first] = readIn(1, offset, operand);
    bool isWhole = llvm::all_of(llvm::seq(run.count), [&](size_t layer) {
      return readIn(layer, offset, operand).first == first;
    });
    Values rows;
    for (size_t layer = 0; layer < run.count; ++layer) {
      const Term &term = readIn(layer, offset, operand).term;
      Value base = replaced.lookupOrDefault(term.base);
      rows.push_back(isWhole ? builder.reshape(base, shapeOf(model.base))
                             : builder.view(base, term.view.withoutBroadcasts()));
    }
    if (isWhole)
      return {builder.stack(rows), model.view, model.fill};
    Shape shape = model.view.shape(), axes = firstIntegers(shape.size());
    for (int64_t &axis : axes)
      axis = model.view.isBroadcast(axis) ? -1 : axis;
    return {builder.stack(rows), IndexMap::select(shape, axes, shape.size())};
  }

  Value stackConstants(size_t offset, size_t operand, Type type) {
    SmallVector<Attribute> layers;
    for (size_t layer = 0; layer < run.count; ++layer)
      layers.push_back(
          readIn(layer, offset, operand).term.base.getDefiningOp<ConstantOp>().getLayers()[0]);
    if (llvm::all_equal(layers))
      layers.resize(1);
    return ConstantOp::create(ops, builder.location, type, ops.getArrayAttr(layers));
  }

  Value copyOperand(size_t offset, size_t operand) {
    Term term = readIn(1, offset, operand).term;
    if (auto stack = stacks.find({offset, operand}); stack != stacks.end())
      return builder.view(builder.sliceOf(stack->second.base), stack->second.view,
                          stack->second.fill);
    term.base = isPlainConstant(term.base)   ? stackConstants(offset, operand, term.base.getType())
                : copies.contains(term.base) ? copies.lookup(term.base)
                                             : replaced.lookupOrDefault(term.base);
    return builder.view(term.base, term.view, term.fill);
  }

  void copyOp(size_t offset) {
    Operation *model = opIn(1, offset);
    builder.location = opIn(0, offset)->getLoc();
    Values operands;
    for (size_t operand = 0; operand < model->getNumOperands(); ++operand)
      operands.push_back(copyOperand(offset, operand));
    Operation *copy = ops.clone(*model, copies);
    copy->setOperands(operands);
    copy->setLoc(builder.location);
    auto own = llvm::map_to_vector(llvm::seq(run.count),
                                   [&](size_t layer) { return nameOf(opIn(layer, offset)); });
    setName(copy, own[0].empty() ? "" : patternFor(own, names));
  }

  const LayerFinder &finder;
  const Run &run;
  ArrayRef<StringRef> names;
  IRMapping &replaced;
  OpBuilder ops;
  Builder builder;
  IRMapping copies;
  std::map<std::pair<size_t, size_t>, Term> stacks;
};

/// A model that puts its steps' results together gets the stack itself, not a copy of each row.
Values joinRows(Operation *op, Builder &builder) {
  auto concat = dyn_cast<ConcatOp>(op);
  if (!concat)
    return {};
  auto terms = llvm::map_to_vector(concat.getInputs(), termOf);
  Values parts;
  for (ArrayRef<Term> rest = terms; !rest.empty();) {
    ArrayRef<Term> rows = rest.take_while(
        [&](const Term &term) { return term.base == rest[0].base && asRowOfStack(term); });
    std::optional<Term> joined = rows.empty() ? std::nullopt : joinTerms(rows, concat.getAxis());
    parts.push_back(builder.view(joined.value_or(rest[0])));
    rest = rest.drop_front(joined ? rows.size() : 1);
  }
  return parts.size() < terms.size() ? Values{builder.concat(parts, concat.getAxis())} : Values();
}

void outlineRepeats(Block &block, ArrayRef<StringRef> names) {
  for (auto repeat : block.getOps<RepeatOp>())
    outlineRepeats(*repeat.getBody(), names);
  LayerFinder finder(hoistPreamble(block));
  IRMapping replaced;
  for (const Run &run : finder.find())
    Outliner(finder, run, names, replaced).outline();
  for (Operation *op : finder.ops)
    for (Value result : op->getResults())
      if (replaced.contains(result))
        result.replaceAllUsesWith(replaced.lookup(result));
  // Views may have stood before the repeat whose results they now show. The layers themselves may
  // read those too, and are unused.
  sortTopologically(&block);
}

} // namespace

void outlineRepeats(func::FuncOp function) {
  SmallVector<StringRef> names;
  function.walk([&](Operation *op) {
    if (!nameOf(op).empty())
      names.push_back(nameOf(op));
  });
  outlineRepeats(function.front(), names);
  tidy(function);
  rewrite(function, joinRows);
}

} // namespace tilec::graph
