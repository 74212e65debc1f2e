// Sorting, on a machine where no data can choose which tile it goes to. Three methods serve, and an
// estimate of their cycles picks one:
//
// - ranking compares all pairs in one step, and suits short rows;
// - Batcher's bitonic network takes n log² n comparisons, in one map for each stage;
// - if only the first k are wanted, they lie in the k blocks whose own first elements come first.

#include "Importer.h"

#include <bit>

namespace tilec::importing {

namespace {

using enum Opcode;
using enum ScalarType;

/// Tensors of one shape whose elements move together.
using Fields = Values;
using Ids = std::vector<Id>;

// Rough cycles: of an op with its exchange, of one comparison, and of moving one element.
constexpr double cyclesPerOp = 2200, cyclesPerComparison = 60, cyclesPerElement = 20;

struct Method {
  enum : uint8_t { Ranks, Network, Blocks } kind;
  double cycles;
  int64_t block = 0;
};

class Sorter {
public:
  Sorter(Builder &builder, Precedes precedes, int64_t rows, int64_t wanted, int64_t tiles)
      : builder(builder), precedes(precedes), rows(rows), wanted(wanted),
        rowsPerTile(double(rows) / double(tiles)) {}

  /// [rows, n] to [rows, wanted].
  Fields sort(const Fields &fields) {
    Method method = methodFor(lengthOf(fields));
    return method.kind == Method::Ranks     ? byRanks(fields)
           : method.kind == Method::Network ? byNetwork(fields)
                                            : byBlocks(fields, method.block);
  }

private:
  static int64_t lengthOf(const Fields &fields) { return shapeOf(fields[0]).back(); }

  template <typename Change> static Fields each(const Fields &fields, Change change) {
    return llvm::map_to_vector(fields, change);
  }

  static Ids leaves(Expression &e, const Fields &fields) {
    Ids ids;
    for (Value field : fields)
      ids.push_back(e.leaf(field));
    return ids;
  }

  Fields slice(const Fields &fields, int64_t first, int64_t count) {
    return each(fields, [&](Value field) {
      return builder.sliceAlong(field, shapeOf(field).size() - 1, first, count);
    });
  }

  Fields reshape(const Fields &fields, const Shape &shape) {
    return each(fields, [&](Value field) { return builder.reshape(field, shape); });
  }

  Fields choose(Expression &e, Id condition, const Ids &ifTrue, const Ids &ifFalse) {
    Ids chosen;
    for (auto [a, b] : llvm::zip(ifTrue, ifFalse))
      chosen.push_back(e.select(condition, a, b));
    return e.materialize(builder, chosen);
  }

  Method methodFor(int64_t n) {
    if (auto known = methods.find(n); known != methods.end())
      return known->second;
    double elements = rowsPerTile * double(n);
    Method best{Method::Ranks, 5 * cyclesPerOp + elements * (double(n) * cyclesPerComparison +
                                                             double(wanted) * cyclesPerElement)};
    auto consider = [&](Method method) { best = method.cycles < best.cycles ? method : best; };

    uint64_t padded = std::bit_ceil(uint64_t(n));
    int levels = std::countr_zero(padded), stages = levels * (levels + 1) / 2;
    consider(
        {Method::Network, stages * (cyclesPerOp + rowsPerTile * double(padded) *
                                                      (cyclesPerComparison + cyclesPerElement))});
    for (int64_t block = 2, halvings = 1; 2 * wanted * block <= n; block *= 2, ++halvings)
      consider({Method::Blocks,
                double(halvings + 4) * cyclesPerOp +
                    elements * (cyclesPerComparison + cyclesPerElement) +
                    methodFor(n / block).cycles + methodFor(wanted * block + n % block).cycles,
                block});
    return methods[n] = best;
  }

  /// Of a tensor [n, rows, wanted].
  Value reduceAll(Expression &e, Combine combine, Id term) {
    Task task{.kind = TaskKind::Reduce,
              .results = {{e.typeOf(term), {e.shape[1], e.shape[2]}}},
              .combine = combine};
    return builder.task(task, e.materialize(builder, term))[0];
  }

  /// Counts the elements that precede each, and picks for each place the one with that count.
  Fields byRanks(const Fields &fields) {
    int64_t n = lengthOf(fields);
    Expression pairs({n, rows, n});
    auto along = [&](const Shape &axes) {
      return leaves(pairs,
                    each(fields, [&](Value v) { return builder.select(v, pairs.shape, axes); }));
    };
    Ids other = along({1, 0, -1}), own = along({-1, 0, 1});
    Value ranks =
        reduceAll(pairs, Combine::Sum, pairs.convert(precedes(pairs, other, own), I32, ConvertU));

    return each(fields, [&](Value field) {
      ScalarType type = elementOf(field), wide = isFloat(type) ? F32 : type;
      Combine combine = type == I1 ? Combine::Or : Combine::Max;
      Expression e({n, rows, wanted});
      auto spread = [&](Value v) { return e.leaf(builder.select(v, e.shape, {1, 0, -1})); };
      Id place = e.leaf(builder.convert(builder.iota(e.shape, 2), I32));
      Id picked =
          e.select(e.compare(Equal, spread(ranks), place), spread(builder.convert(field, wide)),
                   e.bits(wide, identityOf(combine, wide)));
      return builder.convert(reduceAll(e, combine, picked), type);
    });
  }

  /// Orders each pair of slots whose numbers differ by `mask`: one bit, or all bits up to one.
  Fields exchange(const Fields &fields, int64_t mask, int64_t n) {
    Expression e(shapeOf(fields[0]));
    auto half = int64_t(std::bit_floor(uint64_t(mask)));
    int64_t low = mask - half;
    Shape pairs = {rows, e.shape[1] / (2 * half), 2, half};
    Ids own = leaves(e, fields);
    Ids partner = leaves(e, reshape(each(reshape(fields, pairs),
                                         [&](Value v) {
                                           return builder.slice(v, {0, 0, 1, low}, pairs,
                                                                {1, 1, -1, low ? -1 : 1});
                                         }),
                                    e.shape));
    Id slot = e.leaf(builder.convert(builder.iota(e.shape, 1), I32));
    Id partnerSlot = e.apply(Xor, slot, e.integer(I32, mask));
    Id keeps = e.apply(Xor, precedes(e, own, partner), e.compare(Less, partnerSlot, slot));
    // The padding stands for elements that go last, so it is in place from the start.
    if (n < e.shape[1])
      keeps = e.apply(Or, keeps, e.compare(Greater, partnerSlot, e.integer(I32, n - 1)));
    return choose(e, keeps, own, partner);
  }

  Fields byNetwork(Fields fields) {
    int64_t n = lengthOf(fields);
    auto padded = int64_t(std::bit_ceil(uint64_t(n)));
    fields = slice(fields, 0, padded);
    for (int64_t run = 2; run <= padded; run *= 2) {
      fields = exchange(fields, run - 1, n);
      for (int64_t distance = run / 4; distance > 0; distance /= 2)
        fields = exchange(fields, distance, n);
    }
    return slice(fields, 0, wanted);
  }

  /// The element of each row that precedes the others. A row's length is a power of two.
  Fields firstOfRows(Fields fields) {
    for (int64_t half = lengthOf(fields) / 2; half > 0; half /= 2) {
      Fields left = slice(fields, 0, half);
      Expression e(shapeOf(left[0]));
      Ids a = leaves(e, left), b = leaves(e, slice(fields, half, half));
      fields = choose(e, precedes(e, a, b), a, b);
    }
    return fields;
  }

  Fields byBlocks(const Fields &fields, int64_t block) {
    int64_t n = lengthOf(fields), blocks = n / block;
    Fields tables = reshape(slice(fields, 0, blocks * block), {rows * blocks, block});
    Fields leaders = firstOfRows(tables);
    leaders.push_back(builder.convert(builder.iota({rows * blocks}, 0), I32));
    Value chosen = builder.reshape(sort(reshape(leaders, {rows, blocks})).back(), {rows * wanted});

    Fields candidates;
    for (auto [table, rest] : llvm::zip(tables, slice(fields, blocks * block, n % block))) {
      Task gather{.kind = TaskKind::Gather,
                  .results = {{elementOf(table), {rows * wanted, block}}}};
      Value found = builder.task(gather, {table, chosen})[0];
      candidates.push_back(
          builder.concat({builder.reshape(found, {rows, wanted * block}), rest}, 1));
    }
    return sort(candidates);
  }

  Builder &builder;
  Precedes precedes;
  int64_t rows, wanted;
  double rowsPerTile;
  std::map<int64_t, Method> methods;
};

} // namespace

Values sortRows(Builder &builder, llvm::ArrayRef<Value> fields, Precedes precedes, int64_t wanted,
                int64_t tiles) {
  return Sorter(builder, precedes, shapeOf(fields[0])[0], wanted, tiles).sort(Fields(fields));
}

} // namespace tilec::importing
