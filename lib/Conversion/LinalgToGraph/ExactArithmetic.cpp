#include "Importer.h"

using namespace mlir;

namespace tilec::importing {

using enum Opcode;
using enum ScalarType;

Id fusedMultiplyAdd(Expression &e, Id a, Id b, Id addend) {
  // A reduction may be summed in any order and width, and must stay one that the matrix unit knows.
  if (e[addend].opcode == Input && !e.termAt(addend))
    return e.apply(Add, e.apply(Mul, a, b), addend);
  ScalarType type = e.typeOf(a);
  for (Id *operand : {&a, &b, &addend})
    *operand = e.convert(*operand, F32);
  Id product = e.apply(Mul, a, b), sum = e.apply(Add, product, addend);
  // The product of two narrow floats is exact in f32.
  if (type != F32)
    return e.convert(sum, type);

  // Halves of 12 bits multiply exactly, which gives what the product's rounding lost (Dekker).
  auto halvesOf = [&](Id x) {
    Id high =
        e.convert(e.apply(And, e.convert(x, I32, Bitcast), e.integer(I32, -4096)), F32, Bitcast);
    return std::array{high, e.apply(Sub, x, high)};
  };
  Id lost = e.apply(Neg, product);
  for (Id left : halvesOf(a))
    for (Id right : halvesOf(b))
      lost = e.apply(Add, lost, e.apply(Mul, left, right));
  // The same for the sum (Knuth).
  Id added = e.apply(Sub, sum, product);
  lost = e.apply(
      Add, lost,
      e.apply(Add, e.apply(Sub, product, e.apply(Sub, sum, added)), e.apply(Sub, addend, added)));
  // With an infinity that is NaN, and adding a zero could change the sign of one.
  return e.select(e.compare(Less | Greater, lost, e.number(F32, 0)), e.apply(Add, sum, lost), sum);
}

Id narrowWithRounding(Expression &e, Id x, ScalarType type, arith::RoundingMode mode) {
  using enum arith::RoundingMode;
  Id nearest = e.convert(x, type);
  if (mode == to_nearest_even)
    return nearest;
  if (sizeOf(type) != 2 || e.typeOf(x) != F32)
    fail("it can round in that way only from f32 to f16 or bf16");

  // The neighbours of a float have the bits before and after its own.
  Id bits = e.convert(nearest, I16, Bitcast), size = e.apply(Abs, x);
  auto neighbour = [&](int64_t step) {
    return e.convert(e.apply(Add, bits, e.integer(I16, step)), type, Bitcast);
  };
  auto gapTo = [&](Id narrow) { return e.apply(Sub, e.apply(Abs, e.convert(narrow, F32)), size); };
  Id zero = e.number(F32, 0), gap = gapTo(nearest);
  if (mode == to_nearest_away)
    return e.select(e.apply(And, e.compare(Less, gap, zero),
                            e.compare(Equal, gapTo(neighbour(1)), e.apply(Neg, gap))),
                    neighbour(1), nearest);
  Id inward = e.select(e.compare(Greater, gap, zero), neighbour(-1), nearest);
  Id outward = e.select(e.compare(Less, gap, zero), neighbour(1), nearest);
  return mode == toward_zero
             ? inward
             : e.select(e.compare(mode == upward ? Greater : Less, x, zero), outward, inward);
}

Id integerPower(Expression &e, Id x, Id exponent) {
  ScalarType type = e.typeOf(x), integer = e.typeOf(exponent);
  // Every float type holds a small exponent exactly.
  if (std::optional<double> known = e.valueOf(exponent); known && std::abs(*known) <= 256)
    return e.apply(Pow, x, e.convert(exponent, type));
  x = e.convert(x, F32);
  Id size = e.apply(Pow, e.apply(Abs, x), e.convert(exponent, F32));
  Id isOdd = e.compare(Less | Greater, e.apply(And, exponent, e.integer(integer, 1)),
                       e.integer(integer, 0));
  return e.convert(e.select(isOdd, e.apply(CopySign, size, x), size), type);
}

} // namespace tilec::importing
