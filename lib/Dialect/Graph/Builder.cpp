#include "tilec/Dialect/Graph/Builder.h"

#include "tilec/Dialect/Graph/Expression.h"
#include "tilec/Support/Numbers.h"

using namespace mlir;

namespace tilec::graph {

Value Builder::splat(const TensorType &type, uint64_t bits) {
  ScalarBuilder scalar;
  bool empty = product(type.shape) == 0;
  Value one = task({.results = {{type.element, empty ? type.shape : Shape{}}},
                    .program = scalar.finish({scalar.bits(type.element, bits)})},
                   {})[0];
  if (empty || type.shape.empty())
    return one;
  IndexMap everywhere = IndexMap::select(type.shape, Shape(type.shape.size(), -1), 0);
  return create<ViewOp>(type, one, IndexMapAttr::get(ops.getContext(), everywhere), 0);
}

Value Builder::number(const TensorType &type, double value) {
  return splat(type, isFloat(type.element) ? encodeFloat(type.element, value)
                                           : encodeInteger(type.element, int64_t(value)));
}

Value Builder::iota(const Shape &shape, size_t axis) {
  if (shape[axis] == 1 || product(shape) == 0)
    return splat({ScalarType::I64, shape}, 0);
  Shape axes(shape.size(), -1);
  axes[axis] = 0;
  return select(create<IotaOp>({ScalarType::I64, {shape[axis]}}), shape, axes);
}

Value Builder::view(Value source, const IndexMap &map, uint64_t fill) {
  TensorType type{elementOf(source), map.shape()};
  if (isEmpty(source) || product(type.shape) == 0)
    return splat(type, fill);
  Term term =
      termOf(source).through(map, fill).value_or(Term{source, map, map.guards.empty() ? 0 : fill});
  if (term.view.isIdentity(shapeOf(term.base)))
    return term.base;
  if (std::optional<uint64_t> bits = splatOf(term))
    return splat(type, *bits);
  return create<ViewOp>(type, term.base, IndexMapAttr::get(ops.getContext(), term.view), term.fill);
}

Value Builder::reshape(Value source, const Shape &shape) {
  Shape from = shapeOf(source);
  if (product(from) != product(shape))
    fail("it reshapes {} elements into {}", product(from), product(shape));
  if (isEmpty(source))
    return splat({elementOf(source), shape}, 0);
  if (std::optional<IndexMap> map = IndexMap::reshape(from, shape))
    return view(source, *map);
  return reshape(reshape(source, {product(from)}), shape);
}

Value Builder::select(Value source, const Shape &shape, const Shape &axes) {
  if (product(shape) == 0)
    return splat({elementOf(source), shape}, 0);
  return view(source, IndexMap::select(shape, axes, shapeOf(source).size()));
}

Value Builder::broadcast(Value source, const Shape &shape) {
  Shape from = shapeOf(source), axes(shape.size(), -1);
  if (from == shape)
    return source;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    size_t to = axis + shape.size() - from.size();
    if (from.size() > shape.size() || (from[axis] != 1 && from[axis] != shape[to]))
      fail("it combines {} with {}", typeText(from, elementOf(source)),
           typeText(shape, elementOf(source)));
    axes[to] = from[axis] == 1 ? -1 : int64_t(axis);
  }
  return select(source, shape, axes);
}

Value Builder::slice(Value source, const Shape &offsets, const Shape &shape, const Shape &strides,
                     uint64_t fill) {
  if (isEmpty(source) || product(shape) == 0)
    return splat({elementOf(source), shape}, fill);
  return view(source, IndexMap::slice(shapeOf(source), shape, offsets, strides), fill);
}

Value Builder::sliceAlong(Value source, size_t axis, int64_t first, int64_t count, uint64_t fill) {
  Shape shape = shapeOf(source), offsets(shape.size(), 0);
  shape[axis] = count;
  offsets[axis] = first;
  return slice(source, offsets, shape, {}, fill);
}

Value Builder::group(Value source, const std::vector<Shape> &groups) {
  return view(source, IndexMap::group(shapeOf(source), groups));
}

Value Builder::ungroup(Value source, const Shape &shape, const std::vector<Shape> &groups) {
  IndexMap map = IndexMap::select(shape, Shape(shape.size(), -1), groups.size());
  for (auto [index, axes] : llvm::zip(map.source, groups)) {
    int64_t step = 1;
    for (int64_t axis : llvm::reverse(axes)) {
      if (shape[axis] > 1)
        index.steps[map.firstDigit(axis)] = step;
      step *= shape[axis];
    }
  }
  return view(source, map);
}

Value Builder::concat(ArrayRef<Value> parts, size_t axis) {
  TensorType type = typeOf(parts[0]);
  type.shape[axis] = 0;
  Values kept;
  for (Value part : parts) {
    Shape shape = shapeOf(part);
    shape[axis] = type.shape[axis] += shape[axis];
    if (shape != type.shape)
      fail("its operands differ along another axis than {}", axis);
    if (!isEmpty(part))
      kept.push_back(part);
  }
  if (kept.empty())
    return splat(type, 0);
  return kept.size() == 1 ? kept[0] : create<ConcatOp>(type, kept, axis);
}

Value Builder::stack(ArrayRef<Value> rows) {
  Shape shape = shapeOf(rows[0]);
  shape.insert(shape.begin(), 1);
  Values parts = llvm::map_to_vector(rows, [&](Value row) { return reshape(row, shape); });
  std::optional<Term> whole = joinTerms(llvm::map_to_vector(parts, termOf), 0);
  return whole ? view(*whole) : concat(parts, 0);
}

Value Builder::row(Value source, int64_t position) {
  return reshape(sliceAlong(source, 0, position, 1), ArrayRef(shapeOf(source)).drop_front());
}

Value Builder::store(Value source) { return create<ConcatOp>(typeOf(source), source, 0); }

Values Builder::map(const ScalarProgram &program, ArrayRef<Value> operands, const Shape &shape) {
  Expression expression(shape);
  auto leaves =
      llvm::map_to_vector(operands, [&](Value operand) { return expression.leaf(operand); });
  return expression.materialize(*this, expression.splice(program, leaves));
}

Value Builder::apply(Opcode opcode, Value a, Value b) {
  Expression e(shapeOf(a));
  Expression::Id left = e.leaf(a);
  return e.materialize(*this, e.apply(opcode, left, e.leaf(broadcast(b, e.shape))));
}

Value Builder::convert(Value source, ScalarType type) {
  if (elementOf(source) == type)
    return source;
  Expression e(shapeOf(source));
  return e.materialize(*this, e.convert(e.leaf(source), type));
}

Values Builder::task(const Task &task, ArrayRef<Value> operands) {
  return createTask(ops, location, task, operands)->getResults();
}

Value Builder::sliceOf(Value stack) {
  if (isEmpty(stack) || termOf(stack).view.isBroadcast(0))
    return row(stack, 0);
  return create<SliceOp>({elementOf(stack), ArrayRef(shapeOf(stack)).drop_front()}, stack);
}

Value Builder::contract(Value left, Value right, ScalarType type) {
  Shape shape = shapeOf(left);
  shape.back() = shapeOf(right)[shape.size() - 2];
  return task({.kind = TaskKind::Contract, .results = {{type, shape}}}, {left, right})[0];
}

} // namespace tilec::graph
