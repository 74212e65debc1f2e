#include "Layers.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/IR/IRMapping.h"
#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {

namespace {

using Run = LayerFinder::Run;

/// Exports compute a mask where the first layer needs it, which makes that layer look different.
/// So all that depends on no product goes first. Returns the computing ops in their new order.
std::vector<Operation *> hoistPreamble(Block &body) {
  DenseSet<Operation *> late;
  std::vector<Operation *> ops;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(body.without_terminator()))) {
    if (!isa<ContractOp, AttentionOp, NormOp>(op) &&
        llvm::none_of(op->getOperands(),
                      [&](Value operand) { return late.contains(operand.getDefiningOp()); }))
      continue;
    late.insert(op);
    op->moveBefore(body.getTerminator());
  }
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
  Outliner(ArrayRef<Operation *> all, const Run &run, ArrayRef<StringRef> names)
      : all(all), run(run), names(names), ops(all[run.end() - 1]),
        builder(ops, all[run.start]->getLoc()) {}

  /// `replaced` holds the results of earlier repeats, by the values that they stand for.
  void outline(IRMapping &replaced) {
    Values initial;
    for (const LayerFinder::Carried &carried : run.carried) {
      Value start = replaced.lookupOrDefault(carried.initial);
      initial.push_back(builder.reshape(start, shapeOf(resultIn(0, carried))));
      if (termOf(initial.back()).base.getDefiningOp<ViewOp>())
        initial.back() =
            builder.reshape(builder.store(termOf(initial.back()).base), shapeOf(initial.back()));
    }
    auto repeat =
        RepeatOp::create(ops, builder.location, ValueRange(initial).getTypes(), run.count, initial);
    Block *body = ops.createBlock(&repeat.getRegion());
    for (const LayerFinder::Carried &carried : run.carried)
      copies.map(resultIn(0, carried),
                 body->addArgument(resultIn(0, carried).getType(), builder.location));
    for (size_t offset = 0; offset < run.period; ++offset)
      copyOp(offset);
    YieldOp::create(ops, builder.location,
                    llvm::map_to_vector(run.carried, [&](const LayerFinder::Carried &carried) {
                      return copies.lookup(resultIn(1, carried));
                    }));
    for (auto [carried, result] : llvm::zip(run.carried, repeat.getResults())) {
      replaced.map(resultIn(run.count - 1, carried), result);
      resultIn(run.count - 1, carried).replaceAllUsesWith(result);
    }
  }

private:
  Operation *opIn(size_t layer, size_t offset) const {
    return all[run.start + layer * run.period + offset];
  }
  Value resultIn(size_t layer, const LayerFinder::Carried &carried) const {
    return opIn(layer, carried.offset)->getResult(carried.result);
  }

  Value stackConstants(size_t offset, size_t operand, Type type) {
    SmallVector<Attribute> layers;
    for (size_t layer = 0; layer < run.count; ++layer)
      layers.push_back(termOf(opIn(layer, offset)->getOperand(operand))
                           .base.getDefiningOp<ConstantOp>()
                           .getLayers()[0]);
    if (llvm::all_equal(layers))
      layers.resize(1);
    return ConstantOp::create(ops, builder.location, type, ops.getArrayAttr(layers));
  }

  void copyOp(size_t offset) {
    Operation *model = opIn(1, offset);
    builder.location = opIn(0, offset)->getLoc();
    Values operands;
    for (auto [i, operand] : llvm::enumerate(model->getOperands())) {
      Term term = termOf(operand);
      term.base = term.base.getDefiningOp<ConstantOp>()
                      ? stackConstants(offset, i, term.base.getType())
                      : copies.lookupOrDefault(term.base);
      operands.push_back(builder.view(term));
    }
    Operation *copy = ops.clone(*model, copies);
    copy->setOperands(operands);
    copy->setLoc(builder.location);
    auto own = llvm::map_to_vector(llvm::seq(run.count),
                                   [&](size_t layer) { return nameOf(opIn(layer, offset)); });
    setName(copy, own[0].empty() ? "" : patternFor(own, names));
  }

  ArrayRef<Operation *> all;
  const Run &run;
  ArrayRef<StringRef> names;
  OpBuilder ops;
  Builder builder;
  IRMapping copies;
};

} // namespace

void outlineRepeats(func::FuncOp function) {
  if (!function.getOps<RepeatOp>().empty())
    return;
  LayerFinder finder(hoistPreamble(function.front()));
  auto names = llvm::map_to_vector(finder.ops, [](Operation *op) { return nameOf(op); });
  IRMapping replaced;
  for (const Run &run : finder.find())
    Outliner(finder.ops, run, names).outline(replaced);
  // A view of what the last layer carries may have stood before that layer's end.
  sortTopologically(&function.front());
  tidy(function);
}

} // namespace tilec::graph
