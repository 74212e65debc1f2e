#include "tilec/Task/ScalarBuilder.h"

#include "tilec/Support/Numbers.h"

#include <algorithm>
#include <cmath>

namespace tilec {

using Id = ScalarBuilder::Id;

namespace {

bool isStoredOnly(ScalarType type) { return isF8(type) || type == ScalarType::BF16; }

bool commutes(Opcode opcode) {
  using enum Opcode;
  return opcode == Add || opcode == Mul || opcode == And || opcode == Or || opcode == Xor ||
         opcode == Max || opcode == Min;
}

} // namespace

Id ScalarBuilder::input(size_t operand, ScalarType type) {
  return add({.opcode = Opcode::Input, .type = type, .immediate = operand});
}

Id ScalarBuilder::index(size_t loop, ScalarType type) {
  return add({.opcode = Opcode::Index, .type = type, .immediate = loop});
}

Id ScalarBuilder::bits(ScalarType type, uint64_t bits) {
  return add({.opcode = Opcode::Constant, .type = type, .immediate = bits});
}

Id ScalarBuilder::number(ScalarType type, double value) {
  return isFloat(type) ? bits(type, encodeFloat(type, value)) : integer(type, int64_t(value));
}

Id ScalarBuilder::integer(ScalarType type, int64_t value) {
  return bits(type, encodeInteger(type, value));
}

Id ScalarBuilder::apply(Opcode opcode, Id a, Id b) {
  ScalarType type = typeOf(a);
  if (!isStoredOnly(type))
    return add({opcode, type, {a, b, -1}});
  Id wideA = convert(a, ScalarType::F32), wideB = b < 0 ? b : convert(b, ScalarType::F32);
  return convert(apply(opcode, wideA, wideB), type);
}

Id ScalarBuilder::compare(unsigned outcomes, Id a, Id b) {
  if (isStoredOnly(typeOf(a))) {
    a = convert(a, ScalarType::F32);
    b = convert(b, ScalarType::F32);
  }
  return add({Opcode::Compare, ScalarType::I1, {a, b, -1}, outcomes});
}

Id ScalarBuilder::select(Id condition, Id ifTrue, Id ifFalse) {
  return add({Opcode::Select, typeOf(ifTrue), {condition, ifTrue, ifFalse}});
}

Id ScalarBuilder::convert(Id value, ScalarType type, Opcode how) {
  return add({how, type, {value, -1, -1}});
}

std::optional<double> ScalarBuilder::valueOf(Id id) const {
  const Instruction &constant = instructions[id];
  if (constant.opcode != Opcode::Constant)
    return std::nullopt;
  return isFloat(constant.type) ? decodeFloat(constant.type, constant.immediate)
                                : double(decodeInteger(constant.type, constant.immediate));
}

/// A choice between x and a constant, by their order, as a maximum or a minimum. That is how ReLU
/// is exported, and the machine compares and selects seven times more slowly.
std::optional<Id> ScalarBuilder::asExtreme(const Instruction &select) {
  using enum Opcode;
  auto [condition, ifTrue, ifFalse] = select.args;
  Instruction test = instructions[condition];
  if (test.opcode != Compare || (select.type != ScalarType::F16 && select.type != ScalarType::F32))
    return std::nullopt;
  auto [x, bound, none] = test.args;
  std::optional<double> value = valueOf(bound);
  if (!value || std::isnan(*value) || std::minmax(x, bound) != std::minmax(ifTrue, ifFalse))
    return std::nullopt;

  auto keepsX = [&](unsigned outcome) { return bool(test.immediate & outcome) == (ifTrue == x); };
  if (keepsX(Less) == keepsX(Greater))
    return std::nullopt;
  // Zeros of both signs compare equal, but a maximum prefers +0, and a minimum −0.
  bool isMaximum = keepsX(Greater), boundWinsTies = std::signbit(*value) != isMaximum;
  if (*value == 0 && keepsX(Equal) == boundWinsTies)
    return std::nullopt;
  if (keepsX(Unordered))
    return apply(isMaximum ? Max : Min, x, bound);
  return apply(isMaximum ? MaxNum : MinNum, x, bound);
}

/// Only identities that hold for every value, NaN and −0 included.
std::optional<Id> ScalarBuilder::simplify(const Instruction &instruction) {
  using enum Opcode;
  auto [a, b, c] = instruction.args;
  ScalarType type = instruction.type;
  std::optional<double> right = b < 0 ? std::nullopt : valueOf(b);
  switch (instruction.opcode) {
  case Add:
  case Sub:
  case Xor:
    return !isFloat(type) && right == 0 ? std::optional(a) : std::nullopt;
  case Mul:
  case Div:
    return right == 1 ? std::optional(a) : std::nullopt;
  case And:
  case Or:
    if (type != ScalarType::I1 || !right)
      return std::nullopt;
    return (right == 1) == (instruction.opcode == And) ? a : b;
  case Pow:
    if (right == 2)
      return apply(Mul, a, a);
    return right == 3 ? std::optional(apply(Mul, apply(Mul, a, a), a)) : std::nullopt;
  case Select:
    if (std::optional<double> condition = valueOf(a))
      return *condition != 0 ? b : c;
    return b == c ? std::optional(b) : asExtreme(instruction);
  case Convert:
  case ConvertU:
  case Bitcast:
    if (typeOf(a) == type)
      return a;
    if (Instruction inner = instructions[a]; instruction.opcode == Convert &&
                                             inner.opcode == Convert &&
                                             widens(typeOf(inner.args[0]), inner.type))
      return convert(inner.args[0], type);
    return std::nullopt;
  default:
    return std::nullopt;
  }
}

Id ScalarBuilder::add(Instruction instruction) {
  auto &args = instruction.args;
  if (commutes(instruction.opcode) && valueOf(args[0]))
    std::swap(args[0], args[1]);
  if (instruction.opcode > Opcode::Index) {
    std::array<ScalarType, 3> types{};
    std::array<uint64_t, 3> values{};
    bool isConstant = true;
    for (size_t i = 0; i < args.size() && args[i] >= 0; ++i) {
      types[i] = typeOf(args[i]);
      values[i] = instructions[args[i]].immediate;
      isConstant &= instructions[args[i]].opcode == Opcode::Constant;
    }
    if (isConstant)
      return bits(instruction.type, evaluate(instruction, types, values));
    if (std::optional<Id> simpler = simplify(instruction))
      return *simpler;
  }
  auto [entry, isNew] = known.try_emplace(instruction, Id(instructions.size()));
  if (isNew)
    instructions.push_back(instruction);
  return entry->second;
}

std::vector<Id> ScalarBuilder::splice(const ScalarProgram &program, std::span<const Id> arguments) {
  std::vector<Id> copies;
  for (Instruction instruction : program.instructions) {
    for (Id &arg : instruction.args)
      arg = arg < 0 ? arg : copies[arg];
    copies.push_back(instruction.opcode == Opcode::Input ? arguments[instruction.immediate]
                                                         : add(instruction));
  }
  std::vector<Id> results;
  for (Id result : program.results)
    results.push_back(copies[result]);
  return results;
}

ScalarProgram ScalarBuilder::finish(std::vector<Id> results, Id storePosition) const {
  ScalarProgram program;
  std::map<Id, Id> renumbered = {{-1, -1}};
  auto emit = [&](Id root) {
    for (std::vector<Id> stack = {root}; !stack.empty();) {
      Instruction instruction = stack.back() < 0 ? Instruction{} : instructions[stack.back()];
      auto missing =
          std::ranges::find_if(instruction.args, [&](Id arg) { return !renumbered.contains(arg); });
      if (missing != instruction.args.end()) {
        stack.push_back(*missing);
        continue;
      }
      for (Id &arg : instruction.args)
        arg = renumbered[arg];
      if (renumbered.try_emplace(stack.back(), Id(program.instructions.size())).second)
        program.instructions.push_back(instruction);
      stack.pop_back();
    }
    return renumbered[root];
  };
  for (Id &result : results)
    result = emit(result);
  program.results = std::move(results);
  program.storePosition = emit(storePosition);
  return program;
}

bool widens(ScalarType from, ScalarType to) {
  return isFloat(from) ? to == ScalarType::F32 : !isFloat(to) && to > from;
}

} // namespace tilec
