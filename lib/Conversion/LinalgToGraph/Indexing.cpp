#include "Importer.h"

using namespace mlir;

namespace tilec::importing {

namespace {

using enum Opcode;
constexpr ScalarType i64 = ScalarType::I64;

std::optional<IndexMap> asView(Expression &e, const Shape &tensor, ArrayRef<Id> subscripts) {
  IndexMap map;
  for (int64_t extent : e.shape)
    map.digits.push_back({extent});
  for (Id subscript : subscripts) {
    std::optional<Linear> index = e.linearOf(subscript);
    if (!index)
      return std::nullopt;
    map.source.push_back(std::move(*index));
  }
  map.simplify();
  return map.fits(tensor) ? std::optional(map) : std::nullopt;
}

/// A tensor as a table whose rows are chosen by data. A subscript that just runs along a whole axis
/// of the expression, on which no other subscript depends, is part of the row.
struct Table {
  Table(Expression &e, const Shape &tensor, ArrayRef<Id> subscripts) {
    for (size_t i = 0; i < subscripts.size(); ++i) {
      std::optional<Linear> index = e.linearOf(subscripts[i]);
      size_t axis = index ? llvm::find(index->steps, 1) - index->steps.begin() : e.shape.size();
      bool runsAlong = axis < e.shape.size() && index->offset == 0 && e.shape[axis] == tensor[i] &&
                       llvm::count(index->steps, 0) + 1 == std::ssize(e.shape);
      for (size_t other = 0; runsAlong && other < subscripts.size(); ++other)
        runsAlong = other == i || !e.varies(subscripts[other], axis);
      (runsAlong ? columns : rows).push_back(int64_t(i));
      if (runsAlong)
        columnAxes.push_back(int64_t(axis));
    }

    Id row = e.integer(i64, 0);
    int64_t count = 1;
    for (int64_t i : rows) {
      Id clamped = e.apply(Min, e.apply(Max, subscripts[i], e.integer(i64, 0)),
                           e.integer(i64, tensor[i] - 1));
      row = e.apply(Add, e.apply(Mul, row, e.integer(i64, tensor[i])), clamped);
      count *= tensor[i];
    }
    if (count > INT32_MAX)
      fail("it indexes {} rows, and the limit is {}", count, INT32_MAX);
    index = e.convert(row, ScalarType::I32);
  }

  /// Axes of the tensor, and the expression's axes for `columns`.
  Shape rows, columns, columnAxes;
  Id index;
};

} // namespace

Id extract(Builder &builder, Expression &e, Value tensor, ArrayRef<Id> subscripts) {
  auto [type, shape] = typeOf(tensor);
  if (graph::isEmpty(tensor) || product(e.shape) == 0)
    return e.bits(type, 0);
  if (std::optional<uint64_t> bits = splatOf(graph::termOf(tensor)))
    return e.bits(type, *bits);
  if (std::optional<IndexMap> map = asView(e, shape, subscripts))
    return e.leaf(builder.view(tensor, *map));

  Table table(e, shape, subscripts);
  Shape indexAxes;
  for (size_t axis = 0; axis < e.shape.size(); ++axis)
    if (e.varies(table.index, axis))
      indexAxes.push_back(int64_t(axis));
  Value rows = builder.group(tensor, {table.rows, table.columns});
  Value indices = builder.group(e.materialize(builder, table.index), {indexAxes});
  Task gather{.kind = TaskKind::Gather,
              .results = {{type, {shapeOf(indices)[0], shapeOf(rows)[1]}}}};
  return e.leaf(builder.ungroup(builder.task(gather, {rows, indices})[0], e.shape,
                                {indexAxes, table.columnAxes}));
}

Value scatter(Builder &builder, Expression &e, Value target, ArrayRef<Id> subscripts, Id update,
              const ScalarProgram &combine) {
  if (graph::isEmpty(target) || product(e.shape) == 0)
    return target;
  Shape shape = shapeOf(target), indexAxes = firstIntegers(e.shape.size());
  Table table(e, shape, subscripts);
  std::erase_if(indexAxes,
                [&](int64_t axis) { return llvm::is_contained(table.columnAxes, axis); });
  Value rows = builder.group(target, {table.rows, table.columns});
  Value indices = builder.group(e.materialize(builder, table.index), {indexAxes});
  Value updates = builder.group(e.materialize(builder, update), {indexAxes, table.columnAxes});
  Task task{.kind = TaskKind::Scatter, .results = {typeOf(rows)}, .program = combine};
  return builder.ungroup(builder.task(task, {rows, indices, updates})[0], shape,
                         {table.rows, table.columns});
}

ScalarProgram overwrite(ScalarType type) {
  ScalarBuilder b;
  return b.finish({b.input(0, type)});
}

} // namespace tilec::importing
