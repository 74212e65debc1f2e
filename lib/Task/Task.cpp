#include "tilec/Task/Task.h"

#include "tilec/Support/Numbers.h"

#include <cmath>

namespace tilec {

std::span<const std::string_view> enumNames(TaskKind) {
  static constexpr std::string_view names[] = {
#define TILEC_OP(Name, mnemonic) #mnemonic,
#include "tilec/Task/Kinds.def"
  };
  return names;
}

uint64_t identityOf(Combine combine, ScalarType type) {
  auto number = [&](double real, int64_t integer) {
    return isFloat(type) ? encodeFloat(type, real) : encodeInteger(type, integer);
  };
  int64_t greatest = INT64_MAX >> (64 - 8 * sizeOf(type));
  switch (combine) {
  case Combine::Max:
    return number(-INFINITY, ~greatest);
  case Combine::Min:
    return number(INFINITY, greatest);
  case Combine::Product:
    return number(1, 1);
  case Combine::And:
    return encodeInteger(type, -1);
  default:
    return 0;
  }
}

Opcode opcodeOf(Combine combine) {
  using enum Opcode;
  constexpr Opcode opcodes[] = {Add, Max, Min, Mul, And, Or};
  return opcodes[size_t(combine)];
}

} // namespace tilec
