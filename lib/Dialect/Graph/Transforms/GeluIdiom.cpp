#include "Idioms.h"

#include <cmath>
#include <numbers>

namespace tilec::graph {

namespace {

using enum Opcode;

/// The coefficients of 1, x, x² and x³.
using Cubic = std::array<double, 4>;

std::optional<Cubic> cubicIn(const Expression &e, Id id, Id x, int depth = 0) {
  if (id == x)
    return Cubic{0, 1, 0, 0};
  if (std::optional<double> constant = e.valueOf(id))
    return Cubic{*constant, 0, 0, 0};
  Opcode opcode = e[id].opcode;
  if (depth > 8 || (opcode != Add && opcode != Mul && (opcode != Div || !e.valueOf(e[id].args[1]))))
    return std::nullopt;
  std::optional<Cubic> a = cubicIn(e, e[id].args[0], x, depth + 1),
                       b = cubicIn(e, e[id].args[1], x, depth + 1);
  if (!a || !b)
    return std::nullopt;
  Cubic result{};
  for (size_t i = 0; i < result.size(); ++i) {
    if (opcode != Mul) {
      result[i] = opcode == Add ? (*a)[i] + (*b)[i] : (*a)[i] / (*b)[0];
      continue;
    }
    for (size_t j = 0; j < result.size(); ++j) {
      if (i + j < result.size())
        result[i + j] += (*a)[i] * (*b)[j];
      else if ((*a)[i] * (*b)[j] != 0)
        return std::nullopt;
    }
  }
  return result;
}

/// Within the rounding of constants written in f16.
bool isClose(const std::optional<Cubic> &actual, const Cubic &wanted) {
  return actual && std::ranges::equal(*actual, wanted, [](double a, double b) {
           return std::abs(a - b) <= 1e-3 * b;
         });
}

/// The x of x × ½ × gate, in any order.
std::optional<Id> halvedFactor(const Expression &e, Id id, Id gate) {
  auto isHalf = [&](Id product, Id other) {
    return e[product].opcode == Mul && e[product].args[0] == other &&
           e.valueOf(e[product].args[1]) == 0.5;
  };
  if (e[id].opcode != Mul)
    return std::nullopt;
  for (auto [a, b] :
       {std::pair(e[id].args[0], e[id].args[1]), std::pair(e[id].args[1], e[id].args[0])}) {
    if (isHalf(b, gate))
      return a;
    if (b == gate && isHalf(a, e[a].args[0]))
      return e[a].args[0];
    if (e.valueOf(b) == 0.5 && e[a].opcode == Mul && (e[a].args[0] == gate || e[a].args[1] == gate))
      return e[a].args[e[a].args[0] == gate];
  }
  return std::nullopt;
}

} // namespace

std::optional<Id> geluArgumentOf(Expression &e, Id id, bool orErf) {
  constexpr double slope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  if (e[id].opcode != Mul)
    return std::nullopt;
  for (Id gate : instructionsOf(e, id)) {
    if (e[gate].opcode != Add || e.valueOf(e[gate].args[1]) != 1)
      continue;
    Instruction curve = e[e[gate].args[0]];
    std::optional<Id> x = curve.opcode == Tanh || (orErf && curve.opcode == Erf)
                              ? halvedFactor(e, id, gate)
                              : std::nullopt;
    Cubic wanted = curve.opcode == Tanh ? Cubic{0, slope, 0, slope * 0.044715}
                                        : Cubic{0, 1 / std::numbers::sqrt2, 0, 0};
    if (x && isClose(cubicIn(e, curve.args[0], *x), wanted))
      return x;
  }
  return std::nullopt;
}

} // namespace tilec::graph
