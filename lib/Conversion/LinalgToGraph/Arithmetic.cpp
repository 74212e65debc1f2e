#include "Importer.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;

namespace tilec::importing {

namespace {

using enum Opcode;

/// The ops of `arith`, `math` and `index` that are one instruction, by their name in the dialect.
const llvm::StringMap<Opcode> &directOps() {
  // clang-format off
  static const llvm::StringMap<Opcode> table = {
      {"addf", Add}, {"addi", Add}, {"add", Add}, {"subf", Sub}, {"subi", Sub}, {"sub", Sub},
      {"mulf", Mul}, {"muli", Mul}, {"mul", Mul}, {"divf", Div}, {"divsi", Div}, {"divs", Div},
      {"divui", DivU}, {"divu", DivU}, {"remf", Rem}, {"remsi", Rem}, {"rems", Rem},
      {"remui", RemU}, {"remu", RemU}, {"negf", Neg}, {"absf", Abs}, {"absi", Abs},
      {"maximumf", Max}, {"maxsi", Max}, {"maxs", Max}, {"maxui", MaxU}, {"maxu", MaxU},
      {"minimumf", Min}, {"minsi", Min}, {"mins", Min}, {"minui", MinU}, {"minu", MinU},
      {"maxnumf", MaxNum}, {"minnumf", MinNum}, {"andi", And}, {"ori", Or}, {"xori", Xor},
      {"and", And}, {"or", Or}, {"xor", Xor}, {"shl", Shl}, {"shrs", Shr}, {"shru", ShrU},
      {"shli", Shl}, {"shrsi", Shr}, {"shrui", ShrU}, {"ctpop", PopCount}, {"ctlz", LeadingZeros},
      {"cttz", TrailingZeros}, {"powf", Pow}, {"ipowi", Pow}, {"copysign", CopySign},
      {"floor", Floor}, {"ceil", Ceil}, {"trunc", Trunc}, {"round", Round}, {"roundeven", RoundEven},
      {"exp", Exp}, {"exp2", Exp2}, {"expm1", ExpM1}, {"log", Log}, {"log2", Log2}, {"log10", Log10},
      {"log1p", Log1p}, {"tanh", Tanh}, {"sqrt", Sqrt}, {"rsqrt", Rsqrt}, {"cbrt", Cbrt},
      {"erf", Erf}, {"erfc", Erfc}, {"sin", Sin}, {"cos", Cos}, {"tan", Tan}, {"asin", Asin},
      {"acos", Acos}, {"atan", Atan}, {"atan2", Atan2}, {"sinh", Sinh}, {"cosh", Cosh},
      {"asinh", Asinh}, {"acosh", Acosh}, {"atanh", Atanh},
      {"extf", Convert}, {"truncf", Convert}, {"extsi", Convert}, {"trunci", Convert},
      {"sitofp", Convert}, {"fptosi", Convert}, {"index_cast", Convert}, {"casts", Convert},
      {"extui", ConvertU}, {"uitofp", ConvertU}, {"fptoui", ConvertU}, {"index_castui", ConvertU},
      {"castu", ConvertU}, {"bitcast", Bitcast}};
  // clang-format on
  return table;
}

unsigned outcomesOf(arith::CmpIPredicate predicate) {
  constexpr unsigned outcomes[] = {Equal,        Less | Greater, Less,
                                   Less | Equal, Greater,        Greater | Equal};
  auto number = size_t(predicate);
  return number < 6 ? outcomes[number] : outcomes[number - 4] | AsUnsigned;
}

unsigned outcomesOf(arith::CmpFPredicate predicate) {
  constexpr unsigned all = Less | Equal | Greater;
  constexpr unsigned ordered[] = {0,    Equal,        Greater,        Greater | Equal,
                                  Less, Less | Equal, Less | Greater, all};
  auto number = size_t(predicate);
  return number < 8     ? ordered[number]
         : number < 14  ? ordered[number - 7] | Unordered
         : number == 14 ? Unordered
                        : all | Unordered;
}

} // namespace

/// Comparisons of positions are often decided by the loop bounds, which turns gathers into views.
Id ScalarImporter::compare(unsigned outcomes, Id a, Id b) {
  if (!(outcomes & AsUnsigned) && e.linearOf(a) && e.linearOf(b))
    if (std::optional<Linear> gap = e.linearOf(e.apply(Sub, a, b))) {
      auto [low, high] = gap->range(e.shape);
      unsigned possible =
          (low < 0 ? Less : 0) | (low <= 0 && high >= 0 ? Equal : 0) | (high > 0 ? Greater : 0);
      if ((possible & outcomes) == 0 || (possible & ~outcomes) == 0)
        return e.integer(ScalarType::I1, (possible & outcomes) != 0);
    }
  return e.compare(outcomes, a, b);
}

Id ScalarImporter::roundedDivision(Id a, Id b, bool up) {
  ScalarType type = e.typeOf(a);
  Id zero = e.integer(type, 0), quotient = e.apply(Div, a, b);
  Id inexact = e.compare(Less | Greater, e.apply(Rem, a, b), zero);
  Id wrongWay = e.compare(up ? Greater | Equal : Less, e.apply(Xor, a, b), zero);
  return e.apply(up ? Add : Sub, quotient,
                 e.convert(e.apply(And, inexact, wrongWay), type, ConvertU));
}

std::optional<Id> ScalarImporter::importArithmetic(Operation *op, const std::vector<Id> &args) {
  ScalarType type = machineTypeOf(op->getResult(0).getType());
  StringRef name = op->getName().stripDialect();
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op); narrowing && narrowing.getRoundingmode())
    return narrowWithRounding(e, args[0], type, *narrowing.getRoundingmode());
  auto real = [&](double value) { return e.number(e.typeOf(args[0]), value); };
  if (auto direct = directOps().find(name); direct != directOps().end()) {
    if (direct->second == Bitcast && tilec::sizeOf(type) != tilec::sizeOf(e.typeOf(args[0])))
      fail("it needs the bits of an f64, which the machine lacks");
    if (direct->second >= Convert)
      return e.convert(args[0], type, direct->second);
    return e.apply(direct->second, args[0], args.size() > 1 ? args[1] : -1);
  }
  if (auto cmp = dyn_cast<arith::CmpIOp>(op))
    return compare(outcomesOf(cmp.getPredicate()), args[0], args[1]);
  // The two dialects number their predicates alike.
  if (auto cmp = dyn_cast<index::CmpOp>(op))
    return compare(outcomesOf(arith::CmpIPredicate(cmp.getPred())), args[0], args[1]);
  if (isa<index::SizeOfOp>(op))
    return e.integer(type, 64);
  if (auto cmp = dyn_cast<arith::CmpFOp>(op))
    return e.compare(outcomesOf(cmp.getPredicate()), args[0], args[1]);
  if (name == "select")
    return e.select(args[0], args[1], args[2]);
  if (name == "fma")
    return fusedMultiplyAdd(e, args[0], args[1], args[2]);
  if (name == "fpowi")
    return integerPower(e, args[0], args[1]);
  if (name == "clampf")
    return e.apply(Max, e.apply(Min, args[0], args[2]), args[1]);
  if (name.starts_with("ceildivs") || name.starts_with("floordivs"))
    return roundedDivision(args[0], args[1], name.starts_with("ceil"));
  if (name.starts_with("ceildivu")) {
    Id inexact = e.compare(Less | Greater, e.apply(RemU, args[0], args[1]), real(0));
    return e.apply(Add, e.apply(DivU, args[0], args[1]), e.convert(inexact, type, ConvertU));
  }
  if (name == "isnan")
    return e.compare(Unordered, args[0], args[0]);
  if (name == "isinf" || name == "isfinite")
    return e.compare(name == "isinf" ? Equal : Less, e.apply(Abs, args[0]), real(INFINITY));
  if (name == "isnormal") {
    Id size = e.apply(Abs, args[0]),
       least = real(e.typeOf(args[0]) == ScalarType::F16 ? 0x1p-14 : 0x1p-126);
    return e.apply(And, e.compare(Greater | Equal, size, least),
                   e.compare(Less, size, real(INFINITY)));
  }
  return std::nullopt;
}

} // namespace tilec::importing
