#include "Importer.h"
#include "tilec/Layout/Cut.h"

using namespace mlir;

namespace tilec::importing {

namespace {

using enum Opcode;
using enum ScalarType;

/// A window this small is quicker as one map over shifted views than as a reduction.
constexpr int64_t mostUnrolled = 32;
/// A larger one, up to this size, is taken by its rows.
constexpr int64_t largestWindow = mostUnrolled * mostUnrolled;
constexpr int64_t longRow = 512;

/// One reduction of a loop nest, and the ways to compute it.
struct Reduction {
  Builder &builder;
  Expression &e;
  const Shape &reduced, &kept;
  const Target &target;

  int64_t extentOf(const Shape &axes) const {
    int64_t extent = 1;
    for (int64_t axis : axes)
      extent *= e.shape[axis];
    return extent;
  }

  Shape resultShape() const {
    Shape shape;
    for (int64_t axis : kept)
      shape.push_back(e.shape[axis]);
    return shape;
  }

  /// `id` with the reduced axes as its first.
  Value steps(Id id) const {
    std::vector<Shape> groups = singly(kept);
    groups.insert(groups.begin(), reduced);
    return builder.group(e.materialize(builder, id), groups);
  }

  bool readsWindows(Id id) const {
    return llvm::any_of(e.leavesOf(id), [&](Id leaf) {
      const IndexMap &view = e.termAt(leaf)->view;
      return !view.guards.empty() || !factorOutBroadcasts(view).first.isInjective();
    });
  }

  /// Whether a window of `id` slides along this reduced axis.
  bool slides(Id id, int64_t along) const {
    const graph::Term *term = e.termAt(id);
    return !term || llvm::any_of(term->view.source, [&](const Linear &index) {
      return term->view.varies(index, along) &&
             llvm::any_of(kept, [&](int64_t axis) { return term->view.varies(index, axis); });
    });
  }

  /// The axes along which a window slides come first, so that channels make long runs.
  Shape innerOrder(Id id, int64_t fewestChannels) const {
    Shape order = reduced;
    auto longest = llvm::max_element(order, [&](int64_t a, int64_t b) {
      return std::pair(!slides(id, a), e.shape[a]) < std::pair(!slides(id, b), e.shape[b]);
    });
    if (e.shape[*longest] >= fewestChannels && !slides(id, *longest))
      std::rotate(longest, longest + 1, order.end());
    return order;
  }

  /// Null unless the matrix unit is the better way.
  Value asContraction(Id term) const {
    ScalarType type = e.typeOf(term);
    // bf16 arithmetic is f32 arithmetic, rounded.
    Instruction product = e[type == BF16 && e[term].opcode == Convert ? e[term].args[0] : term];
    if (product.opcode != Mul)
      return nullptr;
    Id a = product.args[0], b = product.args[1];
    std::optional<int64_t> largest = largestIntegerProduct(e, a, b);
    if (!largest && product.type != F16 && product.type != F32)
      return nullptr;
    if (e.looksConstant(a) && !e.looksConstant(b))
      std::swap(a, b);
    Shape batch, rows, columns;
    for (int64_t axis : kept)
      (!e.varies(b, axis) ? rows : !e.varies(a, axis) ? columns : batch).push_back(axis);
    bool isThin = rows.empty() || columns.empty();
    if ((rows.empty() && columns.empty()) || e.valueOf(a) || e.valueOf(b) ||
        (isThin && !batch.empty() && extentOf(reduced) <= largestWindow && readsWindows(term)))
      return nullptr;

    auto narrow = [&](Id id) { return e[id].opcode == Convert && e.typeOf(e[id].args[0]) == F16; };
    if (!largest && narrow(a) && narrow(b)) {
      a = e[a].args[0];
      b = e[b].args[0];
    }
    auto batched = [&](std::vector<Shape> groups) {
      if (!batch.empty())
        groups.insert(groups.begin(), batch);
      return groups;
    };
    // The few channels of an image lie apart, and those of a group side by side.
    Shape inner = innerOrder(a, batch.empty() ? 8 : 2);
    // Channels that end inside a panel would cut every window into slivers, so pad them with zeros.
    int64_t channels = e.shape[inner.back()];
    int64_t padded =
        inner.size() > 1 && channels > 16 && readsWindows(a) && !slides(a, inner.back())
            ? roundUp(channels, 8)
            : channels;
    auto factor = [&](Id id, const Shape &own) {
      return builder.group(builder.sliceAlong(e.materialize(builder, id), inner.back(), 0, padded),
                           batched({own, inner}));
    };
    Value left = factor(a, rows), right = factor(b, columns);
    Value sums = largest ? multiplyIntegers(builder, left, right, *largest)
                         : builder.contract(left, right, product.type);
    Value result = builder.ungroup(sums, e.shape, batched({rows, columns}));
    return builder.select(result, resultShape(), kept);
  }

  /// `program` of the operands, combined along their first axis, as one map.
  Value unrolled(Combine combine, const ScalarProgram &program, ArrayRef<Value> operands,
                 ScalarType type) const {
    Shape shape = shapeOf(operands[0]);
    Expression sum(ArrayRef(shape).drop_front());
    Id total = -1;
    for (int64_t step = 0; step < shape[0]; ++step) {
      std::vector<Id> args;
      for (Value operand : operands)
        args.push_back(sum.leaf(builder.row(operand, step)));
      Id next = sum.convert(sum.splice(program, args)[0], type);
      total = step ? sum.apply(opcodeOf(combine), total, next) : next;
    }
    return sum.materialize(builder, total);
  }

  /// Reduces a window by maps over shifted views. The rows of a large one are reduced side by side,
  /// as many at a time as leave room for their shifted copies. Null if that takes too many turns.
  Value overWindow(Combine combine, Id term, ScalarType type) const {
    std::vector<Id> leaves = e.leavesOf(term);
    ScalarProgram program = e.programOf(term, leaves);
    Values operands = llvm::map_to_vector(leaves, [&](Id leaf) { return steps(leaf); });
    int64_t count = extentOf(reduced), width = 1;
    if (count <= mostUnrolled)
      return unrolled(combine, program, operands, type);
    for (int64_t axis : reduced)
      width = e.shape[axis] > 1 ? std::min(e.shape[axis], mostUnrolled) : width;

    int64_t room = target.totalTiles() * (target.memoryLimit - target.memoryBase) / 4;
    int64_t mostRows =
        std::clamp<int64_t>(room / (width * extentOf(kept) * sizeOf(type)), 1, mostUnrolled);
    if (count > mostUnrolled * mostRows * width)
      return nullptr;
    Value total;
    for (int64_t first = 0, rows = 0; first < count; first += rows * width) {
      width = std::min(width, count - first);
      rows = std::min(mostRows, (count - first) / width);
      Shape shape = resultShape();
      shape.insert(shape.begin(), {rows, width});
      std::vector<Shape> columnsFirst = singly(firstIntegers(shape.size()));
      std::swap(columnsFirst[0], columnsFirst[1]);
      Values block = llvm::map_to_vector(operands, [&](Value operand) {
        Value part = builder.sliceAlong(operand, 0, first, rows * width);
        return builder.group(builder.reshape(part, shape), columnsFirst);
      });
      Value part =
          unrolled(combine, overwrite(type), unrolled(combine, program, block, type), type);
      total = total ? builder.apply(opcodeOf(combine), total, part) : part;
    }
    return total;
  }

  /// Null if computing `term` at every point would take far more memory than its operands do.
  Value associative(Combine combine, Id term) const {
    if (Value product = combine == Combine::Sum ? asContraction(term) : nullptr)
      return product;
    ScalarType type = e.typeOf(term);
    if (isFloat(type) && (type != F16 || combine == Combine::Sum))
      type = F32;

    int64_t points = product(e.shape), largest = 1;
    for (Id leaf : e.leavesOf(term))
      largest = std::max(largest, product(shapeOf(e.termAt(leaf)->base)));
    bool isBloated = points > 8 * largest && points > 1 << 16 && extentOf(kept) > 1;
    if (extentOf(reduced) <= (isBloated ? largestWindow : mostUnrolled) && readsWindows(term))
      return overWindow(combine, term, type);
    if (isBloated)
      return nullptr;
    Task task{.kind = TaskKind::Reduce, .results = {{type, resultShape()}}, .combine = combine};
    return builder.task(task, steps(e.convert(term, type)))[0];
  }

  /// A search for the first greatest or least value, as three reductions that can be sharded. Null
  /// for anything else. Like the fold, it ignores whatever follows a NaN.
  Value asArgExtreme(Id best, Id nextBest, Id place, Id nextPlace, Value firstBest,
                     Value firstPlace) const {
    std::optional<std::pair<Combine, Id>> extreme = combinationOf(e, best, nextBest);
    auto [isBetter, position, otherwise] = e[nextPlace].args;
    ScalarType type = e.typeOf(best);
    if (!extreme || (extreme->first != Combine::Max && extreme->first != Combine::Min) ||
        reduced.size() != 1 || e[nextPlace].opcode != Select || otherwise != place || type == BF16)
      return nullptr;
    auto [combine, x] = *extreme;
    unsigned better = combine == Combine::Max ? Greater : Less;
    std::optional<Linear> index = e.linearOf(position);
    if (!index || index->steps[reduced[0]] != 1 ||
        (isBetter != e.compare(better, x, best) &&
         isBetter != e.compare(better ^ (Less | Greater), best, x)))
      return nullptr;

    std::vector<Shape> groups = singly(kept);
    auto spread = [&](Value value) { return e.leaf(builder.ungroup(value, e.shape, groups)); };
    auto over = [&](Combine how, Id id) {
      return spread(builder.task(
          {.kind = TaskKind::Reduce, .results = {{e.typeOf(id), resultShape()}}, .combine = how},
          steps(id))[0]);
    };
    Id at = e.leaf(e.materialize(builder, e.convert(position, I32))),
       nowhere = e.integer(I32, INT32_MAX);
    if (isFloat(type)) {
      Id firstNaN = over(Combine::Min, e.select(e.compare(Unordered, x, x), at, nowhere));
      x = e.leaf(e.materialize(builder, e.select(e.compare(Less, at, firstNaN), x,
                                                 e.bits(type, identityOf(combine, type)))));
    }
    Id peak = over(combine, x),
       found = over(Combine::Min, e.select(e.compare(Equal, x, peak), at, nowhere));
    Id result = e.select(e.compare(better, peak, spread(firstBest)),
                         e.convert(found, e.typeOf(place)), spread(firstPlace));
    return builder.group(e.materialize(builder, result), groups);
  }

  Values asFold(ArrayRef<Id> running, ArrayRef<Id> updated, ArrayRef<Value> initial) const {
    std::vector<Id> inputs;
    Values operands;
    for (Id id : updated)
      for (Id leaf : e.leavesOf(id))
        if (e.termAt(leaf) && !llvm::is_contained(inputs, leaf)) {
          inputs.push_back(leaf);
          operands.push_back(steps(leaf));
        }
    // The first operand gives the number of steps, even if nothing reads it.
    if (inputs.empty()) {
      inputs = {e.integer(I8, 0)};
      operands = {steps(inputs[0])};
    }
    llvm::append_range(inputs, running);
    llvm::append_range(operands, initial);
    Task task{.kind = TaskKind::Fold, .program = e.programOf(updated, inputs)};
    llvm::transform(initial, std::back_inserter(task.results), typeOf);
    return builder.task(task, operands);
  }
};

} // namespace

Values reduce(Builder &builder, Expression &e, ArrayRef<Id> running, ArrayRef<Id> updated,
              ArrayRef<Value> initial, const Shape &reduced, const Shape &kept,
              const Target &target) {
  Reduction reduction{builder, e, reduced, kept, target};
  std::optional<std::pair<Combine, Id>> combination =
      running.size() == 1 ? combinationOf(e, running[0], updated[0]) : std::nullopt;
  Value total =
      combination ? reduction.associative(combination->first, combination->second) : nullptr;
  if (!total) {
    Values results = reduction.asFold(running, updated, initial);
    // A fold gives each result to one worker, which is slow if there are few results and long rows.
    for (size_t place = 0;
         running.size() == 2 && reduction.extentOf(reduced) >= longRow && place < 2; ++place)
      if (Value found = reduction.asArgExtreme(running[!place], updated[!place], running[place],
                                               updated[place], initial[!place], initial[place]))
        results[place] = found;
    return results;
  }

  ScalarType type = elementOf(initial[0]);
  if (splatOf(graph::termOf(initial[0])) != identityOf(combination->first, type))
    total = builder.apply(opcodeOf(combination->first), total,
                          builder.convert(initial[0], elementOf(total)));
  return {builder.convert(total, type)};
}

} // namespace tilec::importing
