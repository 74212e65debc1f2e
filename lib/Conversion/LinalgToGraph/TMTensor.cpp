#include "Importer.h"
#include "tilec/Dialect/TMTensor/IR/TMTensorOps.h"

#include <cmath>

using namespace mlir;

namespace tilec::importing {

namespace {

using enum Opcode;
using enum ScalarType;

/// A region's scalar code, checked against the types that its op gives it.
ScalarProgram programOf(Importer &importer, Region &region, ArrayRef<ScalarType> inputs,
                        ScalarType result) {
  Block &block = region.front();
  if (!llvm::equal(llvm::map_range(block.getArgumentTypes(), machineTypeOf), inputs) ||
      !block.mightHaveTerminator())
    fail("its region's arguments do not have its operands' types");
  Expression e({});
  auto arguments =
      llvm::map_to_vector(inputs, [&](ScalarType type) { return e.placeholder(type); });
  std::vector<Id> yielded = ScalarImporter(importer, e).importBlock(block, arguments);
  if (yielded.size() != 1 || e.typeOf(yielded[0]) != result)
    fail("its region must yield one {}", nameOf(result));
  if (llvm::any_of(e.leavesOf(yielded[0]), [&](Id leaf) { return e.termAt(leaf); }))
    fail("its region reads a value from outside that is no constant");
  return e.programOf(yielded, arguments);
}

/// One axis, then all the others as one.
std::vector<Shape> axisFirst(Value value, uint64_t axis) {
  Shape rest = firstIntegers(shapeOf(value).size());
  if (!std::erase(rest, axis))
    fail("it has no dimension {}", axis);
  return {{int64_t(axis)}, rest};
}

Value importAttention(Importer &importer, tm_tensor::AttentionOp op) {
  Builder &builder = importer.builder;
  Values operands = importer[op.getInputs()];
  if (operands.size() < 3 || operands.size() > 4 || op.getOutputs().size() != 1 ||
      shapeOf(operands[0]).size() < 2)
    fail("it needs a query, a key, a value and at most a mask");
  TensorType result = typeOf(importer[op.getOutputs()[0]]);
  if (llvm::any_of(operands, graph::isEmpty))
    return builder.splat(result, 0);

  ScalarType type = result.element == F16 ? F16 : F32;
  size_t rank = shapeOf(operands[0]).size();
  for (Value &operand : operands) {
    if (shapeOf(operand).size() != rank)
      fail("its operands differ in rank");
    operand =
        builder.group(operand, {firstIntegers(rank - 2), {int64_t(rank) - 2}, {int64_t(rank) - 1}});
    if (elementOf(operand) == I1) {
      Expression e(shapeOf(operand));
      operand = e.materialize(
          builder, e.select(e.leaf(operand), e.number(type, 0), e.number(type, -INFINITY)));
    }
    operand = builder.convert(operand, type);
  }
  Shape q = shapeOf(operands[0]), v = shapeOf(operands[2]);
  if (operands.size() == 4)
    operands[3] = builder.broadcast(operands[3], {q[0], q[1], v[1]});
  Task task{.kind = TaskKind::Attention,
            .results = {{type, {q[0], q[1], v[2]}}},
            .factor =
                op.getScale() ? op.getScale()->convertToDouble() : 1 / std::sqrt(double(q[2])),
            .causal = op.getIsCausal().value_or(false),
            .guarded = true};
  llvm::transform(operands, std::back_inserter(task.operands), typeOf);
  verify(task);
  return builder.convert(builder.reshape(builder.task(task, operands)[0], result.shape),
                         result.element);
}

/// The running values after each row of `x`. `step` takes an element and the running value.
Value scanRows(Builder &builder, Value x, Value initial, const ScalarProgram &step,
               std::optional<Combine> combine) {
  constexpr int64_t block = 512;
  auto [type, shape] = typeOf(x);
  if (graph::isEmpty(x))
    return x;
  if (!combine || shape[0] <= 2 * block)
    return builder.task({.kind = TaskKind::Scan, .results = {typeOf(x)}, .program = step},
                        {x, initial})[0];

  // Scan blocks side by side, then their totals, and add to each block what came before it.
  int64_t blocks = ceilDiv(shape[0], block), width = shape[1];
  uint64_t identity = identityOf(*combine, type);
  Shape cut = {blocks, block, width};
  Value rows = builder.reshape(builder.sliceAlong(x, 0, 0, blocks * block, identity), cut);
  Value local = scanRows(builder, builder.group(rows, {{1}, {0, 2}}),
                         builder.splat({type, {blocks * width}}, identity), step, {});
  local = builder.ungroup(local, cut, {{1}, {0, 2}});
  Value totals =
      builder.group(builder.slice(local, {0, block - 1, 0}, {blocks - 1, 1, width}), {{0}, {2}});
  Value before = builder.concat(
      {builder.reshape(initial, {1, width}), scanRows(builder, totals, initial, step, combine)}, 0);
  Value whole = builder.map(step, {local, builder.select(before, cut, {0, -1, 1})}, cut)[0];
  return builder.sliceAlong(builder.group(whole, {{0, 1}, {2}}), 0, 0, shape[0]);
}

Values importScan(Importer &importer, tm_tensor::ScanOp op) {
  Builder &builder = importer.builder;
  if (op.getInputs().size() != 1 || op.getOutputs().size() != 2)
    fail("it needs one input, an output and an accumulator");
  Value input = importer[op.getInputs()[0]], accumulator = importer[op.getOutputs()[1]];
  ScalarType type = elementOf(input);
  std::vector<Shape> groups = axisFirst(input, op.getDimension());
  if (graph::isEmpty(input))
    return {input, accumulator};

  Expression e({});
  Id element = e.leaf(builder.create<graph::WeightOp>({type, {}}, "")),
     running = e.placeholder(type);
  Id updated = e.splice(programOf(importer, op.getRegion(), {type, type}, type),
                        std::array{running, element})[0];
  auto combination = combinationOf(e, running, updated);
  std::optional<Combine> combine = combination && combination->second == element
                                       ? std::optional(combination->first)
                                       : std::nullopt;
  ScalarProgram step = e.programOf(updated, {element, running});

  Value x = builder.group(input, groups), result;
  int64_t length = shapeOf(x)[0], width = shapeOf(x)[1];
  if (op.getInclusive() && combine) {
    result = scanRows(builder, x, builder.splat({type, {width}}, identityOf(*combine, type)), step,
                      combine);
  } else {
    Value first = op.getInclusive() ? builder.sliceAlong(x, 0, 0, 1)
                                    : builder.reshape(accumulator, {1, width});
    Value rest = builder.sliceAlong(x, 0, op.getInclusive(), length - 1);
    result = builder.concat(
        {first, scanRows(builder, rest, builder.reshape(first, {width}), step, combine)}, 0);
  }
  return {builder.ungroup(result, shapeOf(input), groups),
          builder.reshape(builder.sliceAlong(result, 0, length - 1, 1), shapeOf(accumulator))};
}

Value importScatter(Importer &importer, tm_tensor::ScatterOp op) {
  Builder &builder = importer.builder;
  if (op.getInputs().size() != 2 || op.getOutputs().size() != 1)
    fail("it needs updates, indices and a target");
  Value updates = importer[op.getInputs()[0]], indices = importer[op.getInputs()[1]],
        target = importer[op.getOutputs()[0]];
  Expression e(shapeOf(updates));
  ScalarType type = elementOf(target);
  size_t rank = shapeOf(target).size();
  ArrayRef<int64_t> indexed = op.getDimensionMap();
  if (e.shape.empty() || e.shape.size() > rank + 1 ||
      shapeOf(indices) != Shape{e.shape[0], std::ssize(indexed)} || elementOf(updates) != type ||
      isFloat(elementOf(indices)) ||
      llvm::any_of(indexed, [&](size_t axis) { return axis >= rank; }))
    fail("its updates, indices and dimension map do not agree");

  std::vector<Id> subscripts(rank + 1 - e.shape.size(), e.integer(I64, 0));
  for (size_t axis = 1; axis < e.shape.size(); ++axis)
    subscripts.push_back(e.leaf(builder.iota(e.shape, axis)));
  for (auto [column, axis] : llvm::enumerate(indexed)) {
    Id start = extract(builder, e, indices,
                       {e.leaf(builder.iota(e.shape, 0)), e.integer(I64, int64_t(column))});
    size_t window = axis + e.shape.size() - rank;
    int64_t span = window >= 1 && window < e.shape.size() ? e.shape[window] : 1;
    restrictSubscript(importer, e, start, shapeOf(target)[axis] - span + 1);
    subscripts[axis] = e.apply(Add, e.convert(start, I64), subscripts[axis]);
  }
  return scatter(builder, e, target, subscripts, e.leaf(updates),
                 programOf(importer, op.getRegion(), {type, type}, type));
}

/// How many of the first sorted elements the model reads.
int64_t wantedOf(tm_tensor::SortOp op, int64_t length) {
  uint64_t axis = op.getDimension();
  int64_t wanted = 1;
  for (Operation *user : op->getUsers()) {
    auto slice = dyn_cast<tensor::ExtractSliceOp>(user);
    if (!slice || slice.isDynamicOffset(axis) || slice.isDynamicSize(axis) ||
        slice.isDynamicStride(axis) || slice.getStaticStride(axis) != 1)
      return length;
    wanted = std::max(wanted, std::min(slice.getStaticOffset(axis), length) +
                                  std::min(slice.getStaticSize(axis), length));
  }
  return std::min(wanted, length);
}

/// Whether each element is its own position along the axis.
bool countsAlong(Value value, size_t axis) {
  Expression e(shapeOf(value));
  Linear position{0, Shape(e.shape.size(), 0)};
  position.steps[axis] = 1;
  return e.linearOf(e.leaf(value)) == position;
}

/// What the comparison leaves open is decided so: a NaN goes last, and then the earlier first.
Id goesBefore(Expression &e, const ScalarProgram &inOrder, ArrayRef<Id> a, ArrayRef<Id> b,
              Id isEarlier) {
  auto compare = [&](ArrayRef<Id> first, ArrayRef<Id> second) {
    std::vector<Id> arguments;
    for (auto [x, y] : llvm::zip(first, second))
      arguments.insert(arguments.end(), {x, y});
    return e.splice(inOrder, arguments)[0];
  };
  auto decide = [&](Id forward, Id backward, Id otherwise) {
    return e.select(e.apply(Xor, forward, backward), forward, otherwise);
  };
  auto isNaN = [&](Id id) { return e.compare(Unordered, id, id); };
  return decide(compare(a, b), compare(b, a),
                isFloat(e.typeOf(a[0])) ? decide(isNaN(b[0]), isNaN(a[0]), isEarlier) : isEarlier);
}

Values importSort(Importer &importer, tm_tensor::SortOp op) {
  Builder &builder = importer.builder;
  Values operands = importer[op.getOutputs()];
  if (operands.empty() || !llvm::all_equal(llvm::map_range(operands, shapeOf)))
    fail("it needs operands of one shape");
  Shape shape = shapeOf(operands[0]);
  size_t axis = op.getDimension();
  std::vector<Shape> groups = axisFirst(operands[0], axis);
  std::swap(groups[0], groups[1]);
  if (product(shape) == 0 || shape[axis] == 1)
    return operands;
  if (shape[axis] > INT32_MAX / 2)
    fail("it sorts {} elements, and the limit is {}", shape[axis], INT32_MAX / 2);

  // The positions travel anyway, to keep the sort stable, and an operand often is just those.
  Values fields = {builder.group(builder.convert(builder.iota(shape, axis), I32), groups)};
  std::vector<size_t> fieldOf;
  std::vector<ScalarType> types;
  for (Value operand : operands) {
    types.insert(types.end(), 2, elementOf(operand));
    fieldOf.push_back(countsAlong(operand, axis) ? 0 : fields.size());
    if (fieldOf.back())
      fields.push_back(builder.group(operand, groups));
  }
  ScalarProgram inOrder = programOf(importer, op.getRegion(), types, I1);
  auto precedes = [&](Expression &e, ArrayRef<Id> a, ArrayRef<Id> b) {
    auto operandsOf = [&](ArrayRef<Id> element) {
      std::vector<Id> ids;
      for (auto [field, operand] : llvm::zip(fieldOf, operands))
        ids.push_back(e.convert(element[field], elementOf(operand)));
      return ids;
    };
    return goesBefore(e, inOrder, operandsOf(a), operandsOf(b), e.compare(Less, a[0], b[0]));
  };
  int64_t tiles = tilesAround(op);
  fields = sortRows(builder, fields, precedes, wantedOf(op, shape[axis]), tiles);

  Shape sorted = shape;
  sorted[axis] = shapeOf(fields[0])[1];
  for (auto [field, operand] : llvm::zip(fieldOf, operands)) {
    Value values = builder.convert(fields[field], elementOf(operand));
    operand = builder.sliceAlong(builder.ungroup(values, sorted, groups), axis, 0, shape[axis]);
  }
  return operands;
}

} // namespace

Values importTMTensorOp(Importer &importer, Operation *op) {
  Values results;
  if (auto attention = dyn_cast<tm_tensor::AttentionOp>(op))
    results = {importAttention(importer, attention)};
  else if (auto scan = dyn_cast<tm_tensor::ScanOp>(op))
    results = importScan(importer, scan);
  else if (auto update = dyn_cast<tm_tensor::ScatterOp>(op))
    results = {importScatter(importer, update)};
  else if (auto sort = dyn_cast<tm_tensor::SortOp>(op))
    results = importSort(importer, sort);
  else
    return {};

  auto agree = [](Value result, Type type) {
    return elementOf(result) == machineTypeOf(type) &&
           succeeded(verifyCompatibleShape(shapeOf(result), cast<ShapedType>(type).getShape()));
  };
  if (!std::ranges::equal(results, llvm::to_vector(op->getResultTypes()), agree))
    fail("its results do not have the types of its outputs");
  return results;
}

} // namespace tilec::importing
