// The matrix unit has no integers. But f16 holds each up to 2^11 and f32 each up to 2^24, so a
// product of small integers is exact there if its sums are taken in pieces.

#include "Importer.h"
#include "tilec/Support/Numbers.h"

namespace tilec::importing {

namespace {

using enum Opcode;
using enum ScalarType;

constexpr int64_t exactInF16 = 1 << 11, exactInF32 = 1 << 24;
constexpr int64_t depth = panelOf(GemmMode::F16F32).depth;
/// How many instructions back a range is followed.
constexpr int farthest = 8;

struct Range {
  int64_t low, high;

  int64_t magnitude() const { return std::max(-low, high); }
  bool holds(const Range &other) const { return low <= other.low && other.high <= high; }
};

/// As signed numbers. Those of i64 stop at 2^32, so that sums of ranges cannot overflow.
Range rangeOf(ScalarType type) {
  int64_t half = type == I1 ? 1 : int64_t{1} << std::min<int64_t>(8 * sizeOf(type) - 1, 32);
  return {-half, half - 1};
}

Range rangeOf(Expression &e, Id id, int distance);

Range rangeOf(const graph::Term &term, int distance) {
  ScalarType type = elementOf(term.base);
  auto map = term.base.getDefiningOp<graph::MapOp>();
  if (!map || type == I1)
    return rangeOf(type);
  graph::OpenMap e(map);
  Range range =
      rangeOf(e, e.results[cast<mlir::OpResult>(term.base).getResultNumber()], distance + 1);
  int64_t fill = term.view.guards.empty() ? range.low : decodeInteger(type, term.fill);
  range = {std::min(range.low, fill), std::max(range.high, fill)};
  return rangeOf(type).holds(range) ? range : rangeOf(type);
}

/// Of an integer. If nothing is known, that of its type.
Range rangeOf(Expression &e, Id id, int distance) {
  Instruction instruction = e[id];
  Range any = rangeOf(instruction.type), range = any;
  if (const graph::Term *term = e.termAt(id); term && distance < farthest)
    return rangeOf(*term, distance);
  auto [a, b, none] = instruction.args;
  auto of = [&](Id argument) { return rangeOf(e, argument, distance + 1); };
  if (instruction.opcode == Constant) {
    range.low = range.high = decodeInteger(instruction.type, instruction.immediate);
  } else if (distance >= farthest || a < 0 || isFloat(e.typeOf(a))) {
    return any;
  } else if (instruction.opcode == Convert) {
    range = of(a);
  } else if (instruction.opcode == ConvertU) {
    range = of(a).low >= 0 ? of(a) : Range{0, 2 * rangeOf(e.typeOf(a)).high + 1};
  } else if (instruction.opcode == Add || instruction.opcode == Sub) {
    Range x = of(a), y = of(b);
    // A wide i64 has a range that is too narrow, and must stay unknown.
    if (std::max(x.magnitude(), y.magnitude()) <= exactInF32)
      range = instruction.opcode == Add ? Range{x.low + y.low, x.high + y.high}
                                        : Range{x.low - y.high, x.high - y.low};
  }
  return instruction.type != I1 && any.holds(range) ? range : any;
}

/// Converts before a window multiplies the elements.
Value toF16(Builder &builder, Value value) {
  graph::Term term = graph::termOf(value);
  if (product(shapeOf(term.base)) > product(shapeOf(value)))
    return builder.convert(value, F16);
  auto fill = double(decodeInteger(elementOf(value), term.fill));
  return builder.view(builder.convert(term.base, F16), term.view, encodeFloat(F16, fill));
}

} // namespace

std::optional<int64_t> largestIntegerProduct(Expression &e, Id a, Id b) {
  if (isFloat(e.typeOf(a)) || e.typeOf(a) == I1)
    return std::nullopt;
  int64_t x = rangeOf(e, a, 0).magnitude(), y = rangeOf(e, b, 0).magnitude();
  if (std::max(x, y) > exactInF16 || x * y * depth > exactInF32)
    return std::nullopt;
  return std::max<int64_t>(x * y, 1);
}

Value multiplyIntegers(Builder &builder, Value left, Value right, int64_t largestProduct) {
  auto [type, shape] = typeOf(left);
  int64_t inner = shape.back(), rows = shape.end()[-2], columns = shapeOf(right).end()[-2];
  int64_t batch = shape.size() == 3 ? shape[0] : 1;
  int64_t pieces = ceilDiv(inner, exactInF32 / largestProduct / depth * depth);
  int64_t piece = pieces > 1 ? roundUp(ceilDiv(inner, pieces), depth) : inner;

  auto cut = [&](Value factor, int64_t own) {
    factor = builder.sliceAlong(toF16(builder, factor), shape.size() - 1, 0, pieces * piece);
    return builder.group(builder.reshape(factor, {batch, own, pieces, piece}), {{2, 0}, {1}, {3}});
  };
  Task multiply{.kind = TaskKind::ExactContract,
                .results = {{F32, {pieces * batch, rows, columns}}}};
  Value sums = builder.task(multiply, {cut(left, rows), cut(right, columns)})[0];
  // From a float, a narrow type would saturate where the model wraps.
  sums = builder.convert(builder.convert(sums, I32), type);
  shape.back() = columns;
  if (pieces == 1)
    return builder.reshape(sums, shape);
  Shape parts = shape;
  parts.insert(parts.begin(), pieces);
  return builder.task({.kind = TaskKind::Reduce, .results = {{type, shape}}},
                      builder.reshape(sums, parts))[0];
}

} // namespace tilec::importing
