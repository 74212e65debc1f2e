// The importer gives a loop's `x[i]` as a gather and its `y[i] = …` as a scatter, which is right
// for any index. Where the indices of all iterations are known beforehand, one gather goes before
// the loop and one scatter after it. Those are mostly views, and the loop only advances an address.

#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/Interpreter.h"
#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {

namespace {

/// Each row of a stack takes a word on some tile, however many tiles there are. The stacks of one
/// repeat may waste this share of a tile on that, and further ones stay gathers and scatters.
constexpr double wasteShare = 0.55;

std::optional<std::vector<int32_t>> knownIndices(Value indices) {
  std::optional<Tensor> known = tryToEvaluate(indices);
  if (!known)
    return std::nullopt;
  return std::vector(known->as<int32_t>(), known->as<int32_t>() + known->elements());
}

Value gatherRows(Builder &builder, Value table, Value indices) {
  auto [type, shape] = typeOf(table);
  if (std::optional<std::vector<int32_t>> rows = knownIndices(indices))
    if (std::optional<IndexMap> view = viewOfRows(*rows, shape[1]); view && view->fits(shape))
      return builder.view(table, *view);
  return builder.task(
      {.kind = TaskKind::Gather, .results = {{type, {shapeOf(indices)[0], shape[1]}}}},
      {table, indices})[0];
}

/// Null unless the rows cover a stretch of the target in a regular order.
Value overwriteRows(Builder &builder, Value target, ArrayRef<int32_t> rows, Value updates) {
  Shape shape = shapeOf(target);
  auto [low, high] = std::ranges::minmax(rows);
  if (low < 0 || high >= shape[0])
    return nullptr;
  std::vector<int32_t> writers(high - low + 1, -1);
  for (auto [update, row] : llvm::enumerate(rows))
    writers[row - low] = int32_t(update);
  std::optional<IndexMap> view =
      llvm::is_contained(writers, -1) ? std::nullopt : viewOfRows(writers, shape[1]);
  if (!view)
    return nullptr;
  return builder.concat({builder.sliceAlong(target, 0, 0, low), builder.view(updates, *view),
                         builder.sliceAlong(target, 0, high + 1, shape[0] - high - 1)},
                        0);
}

Value scatterRows(Builder &builder, const Task &task, Value target, Value indices, Value updates) {
  if (auto rows = overwrites(task) ? knownIndices(indices) : std::nullopt)
    if (Value result = overwriteRows(builder, target, *rows, updates))
      return result;
  return builder.task(task, {target, indices, updates})[0];
}

class Slicer {
public:
  Slicer(RepeatOp repeat, const Target &target)
      : repeat(repeat), count(int64_t(repeat.getCount())), target(target), ops(repeat),
        builder(ops, repeat.getLoc()) {}

  void run() {
    for (auto gather : llvm::to_vector(repeat.getOps<GatherOp>()))
      hoist(gather);
    for (unsigned carried = 0; carried < repeat.getNumOperands(); ++carried)
      sinkScatterInto(carried);
  }

  /// The number of the iteration is counted, if the list of all numbers is too long to hold.
  void countIterations() {
    for (Value stack : repeat.getBody()->back().getOperands().drop_front(repeat.getNumOperands()))
      admitsStackOf(stack);
    for (auto slice : repeat.getOps<SliceOp>())
      if (!slice.getSource().getDefiningOp<IotaOp>())
        admitsStackOf(slice);
    for (auto slice : llvm::to_vector(repeat.getOps<SliceOp>())) {
      if (!slice.getSource().getDefiningOp<IotaOp>() || admitsStackOf(slice))
        continue;
      ops.setInsertionPoint(repeat);
      Values initial = repeat.getInputs(), yields = repeat.getBody()->back().getOperands();
      size_t position = initial.size();
      initial.push_back(builder.number(typeOf(slice), 0));
      Value counter = repeat.getBody()->addArgument(slice.getType(), slice.getLoc());
      slice.replaceAllUsesWith(counter);
      llvm::replace(yields, Value(slice), counter);
      ops.setInsertionPoint(repeat.getBody()->getTerminator());
      yields.insert(yields.begin() + position,
                    builder.apply(Opcode::Add, counter, builder.number(typeOf(slice), 1)));
      extend(initial, yields, position);
    }
  }

private:
  bool isInside(Value value) { return value.getParentBlock() == repeat.getBody(); }

  bool admitsStackOf(Value row) {
    int64_t bytes = product(shapeOf(row)) * sizeOf(elementOf(row));
    int64_t more = std::max<int64_t>(0, count * 8 - count * bytes / target.totalTiles());
    if (double(waste + more) > wasteShare * double(target.tileMemoryBytes()))
      return false;
    waste += more;
    return true;
  }

  /// Whether all iterations' rows together are not much more than the table that they belong to.
  bool isProportionate(Value rows, Value table) const {
    constexpr int64_t small = 1 << 16;
    return product(shapeOf(rows)) <= std::max(2 * product(shapeOf(table)), small) / count;
  }

  /// The value in all iterations, computed before the repeat, or null if it cannot be.
  Value lift(Value value) {
    Shape shape = shapeOf(value);
    shape.insert(shape.begin(), count);
    if (!isInside(value))
      return builder.broadcast(value, shape);
    Operation *op = value.getDefiningOp();
    if (auto slice = dyn_cast_or_null<SliceOp>(op))
      return slice.getSource();
    if (!isa_and_present<ViewOp, MapOp, ConcatOp>(op))
      return nullptr;
    if (auto known = lifted.find(value); known != lifted.end())
      return known->second;
    Values operands = llvm::map_to_vector(op->getOperands(), [&](Value v) { return lift(v); });
    if (llvm::is_contained(operands, nullptr))
      return lifted[value] = nullptr;
    if (auto view = dyn_cast<ViewOp>(op))
      return lifted[value] = builder.view(operands[0], view.getIndex().getValue().stacked(count),
                                          view.getFill());
    if (auto concat = dyn_cast<ConcatOp>(op))
      return lifted[value] = builder.concat(operands, concat.getAxis() + 1);
    return lifted[value] = builder.map(cast<MapOp>(op).getProgram().getValue(), operands,
                                       shape)[cast<OpResult>(value).getResultNumber()];
  }

  /// The indices of all iterations in a row, or null.
  Value allIndices(Operation *op, Value rows) {
    ops.setInsertionPoint(repeat);
    builder.location = op->getLoc();
    Value all = isProportionate(rows, op->getOperand(0)) ? lift(op->getOperand(1)) : nullptr;
    return all && admitsStackOf(rows) ? builder.reshape(all, {product(shapeOf(all))}) : nullptr;
  }

  void hoist(GatherOp gather) {
    Value table = gather.getInputs()[0], rows = gather.getResult(0);
    Value indices = isInside(table) ? nullptr : allIndices(gather, rows);
    if (!indices)
      return;
    Shape shape = shapeOf(rows);
    Value stack = builder.reshape(gatherRows(builder, table, indices), {count, shape[0], shape[1]});
    ops.setInsertionPoint(gather);
    rows.replaceAllUsesWith(builder.sliceOf(stack));
  }

  /// Gives the repeat one more result, at `position`, and returns that.
  Value extend(ArrayRef<Value> initial, ArrayRef<Value> yields, size_t position) {
    RepeatOp longer = restate(repeat, initial, yields);
    Values results = longer.getResults();
    results.erase(results.begin() + position);
    repeat.replaceAllUsesWith(results);
    std::exchange(repeat, longer).erase();
    return longer.getResult(position);
  }

  /// If nothing but one scatter touches a carried value, its updates are stacked instead.
  void sinkScatterInto(unsigned carried) {
    Operation *yield = repeat.getBody()->getTerminator();
    Value argument = repeat.getBody()->getArgument(carried);
    Term after = termOf(yield->getOperand(carried));
    auto scatter = after.base.getDefiningOp<ScatterOp>();
    auto reads = [](Operation *op, Value base) {
      return llvm::count_if(op->getOperands(), [&](Value v) { return termOf(v).base == base; });
    };
    if (!scatter || soleUserOf(argument) != scatter || soleUserOf(after.base) != yield ||
        reads(scatter, argument) != 1 || reads(yield, after.base) != 1)
      return;
    Term before = termOf(scatter.getInputs()[0]);
    Value updates = scatter.getInputs()[2];
    if (before.base != argument || invert(before.view, shapeOf(argument)) != after.view)
      return;
    Value indices = allIndices(scatter, updates);
    if (!indices)
      return;

    Values yields = yield->getOperands();
    yields[carried] = argument;
    yields.push_back(updates);
    Value stack = extend(Values(repeat.getInputs()), yields, yields.size() - 1);
    ops.setInsertionPointAfter(repeat);
    Value result =
        scatterRows(builder, taskOf(scatter), builder.view(repeat.getOperand(carried), before.view),
                    indices, builder.group(stack, {{0, 1}, {2}}));
    repeat.getResult(carried).replaceAllUsesWith(builder.view(result, after.view));
  }

  RepeatOp repeat;
  int64_t count, waste = 0;
  const Target &target;
  OpBuilder ops;
  Builder builder;
  DenseMap<Value, Value> lifted;
};

/// Repeats with this many around them.
SmallVector<RepeatOp> repeatsAt(func::FuncOp function, int64_t depth) {
  SmallVector<RepeatOp> repeats = llvm::to_vector(function.getOps<RepeatOp>());
  for (; depth > 0; --depth)
    for (RepeatOp outer : std::exchange(repeats, {}))
      llvm::append_range(repeats, outer.getOps<RepeatOp>());
  return repeats;
}

} // namespace

void sliceRepeats(func::FuncOp function) {
  Target target = targetOf(function->getParentOfType<ModuleOp>());
  int64_t depths = 0;
  while (!repeatsAt(function, depths).empty())
    ++depths;
  // What leaves an inner repeat can then leave the one around it.
  for (int64_t depth = depths; depth-- > 0; tidy(function))
    for (RepeatOp repeat : repeatsAt(function, depth))
      Slicer(repeat, target).run();
  for (int64_t depth = depths; depth-- > 0; tidy(function))
    for (RepeatOp repeat : repeatsAt(function, depth))
      Slicer(repeat, target).countIterations();
}

} // namespace tilec::graph
