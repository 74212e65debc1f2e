//   program   = { name "=" value ";" } "yield" [ arg { "," arg } ] [ "at" arg ]
//   value     = literal | "in"N [ "[" arg "]" ] ":" type | "index"N ":" type
//             | operation "(" arg { "," arg } ")" [ ":" type ]
//   arg       = name | literal
//   literal   = ( number | "0x" bits ) ":" type

#include "tilec/Scalar/ScalarProgram.h"
#include "tilec/Support/Error.h"
#include "tilec/Support/Limits.h"
#include "tilec/Support/Numbers.h"
#include "tilec/Support/Text.h"

#include <charconv>
#include <cmath>
#include <unordered_map>

namespace tilec {
namespace {

/// Indexed by the set of outcomes.
constexpr std::string_view comparisons[] = {"never",     "lt",        "eq",        "le",
                                            "gt",        "ne",        "ge",        "ordered",
                                            "unordered", "lt_or_nan", "eq_or_nan", "le_or_nan",
                                            "gt_or_nan", "ne_or_nan", "ge_or_nan", "always"};

std::string comparisonName(uint64_t outcomes) {
  return std::string(comparisons[outcomes % AsUnsigned]) + (outcomes & AsUnsigned ? "_u" : "");
}

/// The type that an operation has unless its text gives one.
std::optional<ScalarType> impliedType(const Instruction &instruction,
                                      const ScalarProgram &program) {
  if (instruction.opcode == Opcode::Compare)
    return ScalarType::I1;
  if (arityOf(instruction.opcode) == 0 || instruction.opcode >= Opcode::Convert)
    return std::nullopt;
  return program.instructions[instruction.args[instruction.opcode == Opcode::Select]].type;
}

template <typename T, typename... Base>
std::optional<T> parseNumber(std::string_view text, Base... base) {
  T value = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

std::optional<uint64_t> parseLiteral(std::string_view text, ScalarType type) {
  if (text.starts_with("0x"))
    return parseNumber<uint64_t>(text.substr(2), 16);
  if (isFloat(type)) {
    std::optional<double> value = parseNumber<double>(text);
    return value ? std::optional(encodeFloat(type, *value)) : std::nullopt;
  }
  std::optional<int64_t> value = parseNumber<int64_t>(text);
  if (!value || decodeInteger(type, *value) != *value)
    return std::nullopt;
  return encodeInteger(type, *value);
}

/// The shortest decimal that gives these bits back, or else the bits.
std::string literalText(ScalarType type, uint64_t bits) {
  if (isFloat(type)) {
    double value = decodeFloat(type, bits);
    bool whole = std::abs(value) < 1e7 && value == std::trunc(value);
    for (int digits = whole ? 7 : 1; digits <= 17; ++digits)
      if (std::string text = fmt::format("{:.{}g}", value, digits);
          parseLiteral(text, type) == bits)
        return text;
  } else if (bits <= encodeInteger(type, -1)) {
    return std::to_string(decodeInteger(type, bits));
  }
  return fmt::format("{:#x}", bits);
}

class Printer {
public:
  explicit Printer(const ScalarProgram &program)
      : program(program), names(program.instructions.size()) {
    inlineConstants();
  }

  std::string print() {
    std::string text;
    size_t named = 0;
    for (size_t index = 0; index < names.size(); ++index) {
      if (!names[index].empty())
        continue;
      std::string value = valueText(program.instructions[index]);
      names[index] = char('a' + named % 26) + (named < 26 ? "" : std::to_string(named / 26));
      ++named;
      text += fmt::format("{} = {}; ", names[index], value);
    }
    text += program.results.empty() ? "yield" : "yield " + listText(program.results);
    return program.storePosition < 0 ? text : text + " at " + names.at(program.storePosition);
  }

private:
  /// Only where the parser would put them back: just before their one use, in order.
  void inlineConstants() {
    std::vector<int> uses(names.size());
    auto use = [&](std::span<const int32_t> values) {
      for (int32_t value : values)
        if (value >= 0)
          ++uses.at(value);
    };
    for (const Instruction &instruction : program.instructions)
      use(instruction.args);
    use(program.results);
    use({&program.storePosition, 1});

    for (int32_t index = 0; index < std::ssize(names); ++index) {
      int32_t previous = index - 1;
      for (int slot = 2; slot >= 0 && previous >= 0; --slot)
        if (const Instruction &arg = program.instructions[previous];
            program.instructions[index].args[slot] == previous && arg.opcode == Opcode::Constant &&
            uses[previous] == 1)
          names[previous--] = valueText(arg);
    }
  }

  std::string listText(std::span<const int32_t> values) const {
    std::string text;
    for (int32_t value : values)
      if (value >= 0)
        text += (text.empty() ? "" : ", ") + names[value];
    return text;
  }

  std::string valueText(const Instruction &instruction) const {
    Opcode opcode = instruction.opcode;
    std::string text, args = listText(instruction.args);
    if (opcode == Opcode::Constant)
      text = literalText(instruction.type, instruction.immediate);
    else if (opcode == Opcode::Input || opcode == Opcode::Index)
      text = fmt::format("{}{}{}", nameOf(opcode), instruction.immediate,
                         args.empty() ? "" : '[' + args + ']');
    else if (opcode == Opcode::Compare)
      text = fmt::format("{}({})", comparisonName(instruction.immediate), args);
    else
      text = fmt::format("{}({})", nameOf(opcode), args);
    if (impliedType(instruction, program) != instruction.type)
      text += fmt::format(":{}", nameOf(instruction.type));
    return text;
  }

  const ScalarProgram &program;
  std::vector<std::string> names;
};

class Parser {
public:
  explicit Parser(std::string_view text) : text(text) {}

  ScalarProgram parse() {
    for (std::string_view name; (name = word()) != "yield"; expect(';')) {
      expect('=');
      if (!values.emplace(name, value()).second)
        reject("is defined twice", name);
    }
    if (!atEnd())
      do
        program.results.push_back(arg());
      while (accept(','));
    if (!atEnd()) {
      if (std::string_view keyword = word(); keyword != "at")
        reject("cannot follow the results", keyword);
      program.storePosition = arg();
    }
    if (!atEnd())
      expected("the end");
    return std::move(program);
  }

private:
  [[noreturn]] void expected(std::string_view what) const {
    fail("expected {} at character {} of the scalar program", what, at + 1);
  }

  [[noreturn]] void reject(std::string_view reason, std::string_view token) const {
    fail("'{}' {}, at character {} of the scalar program", token, reason,
         token.data() - text.data() + 1);
  }

  bool atEnd() {
    at = std::min(text.find_first_not_of(" \t\r\n", at), text.size());
    return at == text.size();
  }

  bool accept(char symbol) {
    bool found = !atEnd() && text[at] == symbol;
    at += found;
    return found;
  }

  void expect(char symbol) {
    if (!accept(symbol))
      expected(fmt::format("'{}'", symbol));
  }

  std::string_view word() {
    size_t end = atEnd() ? at : std::min(text.find_first_of(" \t\r\n=;:,()[]", at), text.size());
    if (end == at)
      expected("a name or a number");
    std::string_view result = text.substr(at, end - at);
    at = end;
    return result;
  }

  ScalarType type() {
    std::string_view name = word();
    if (std::optional<ScalarType> known = parseEnum<ScalarType>(name))
      return *known;
    reject("is not a type", name);
  }

  int32_t append(const Instruction &instruction) {
    if (std::ssize(program.instructions) == limits::scalarInstructions)
      fail("a scalar program is past the limit of {} instructions", limits::scalarInstructions);
    program.instructions.push_back(instruction);
    return static_cast<int32_t>(program.instructions.size() - 1);
  }

  int32_t literal(std::string_view number) {
    ScalarType literalType = type();
    if (std::optional<uint64_t> bits = parseLiteral(number, literalType))
      return append({.opcode = Opcode::Constant, .type = literalType, .immediate = *bits});
    reject(fmt::format("is not a value of {}", nameOf(literalType)), number);
  }

  int32_t arg() {
    std::string_view name = word();
    if (accept(':'))
      return literal(name);
    if (auto found = values.find(name); found != values.end())
      return found->second;
    reject("is not defined", name);
  }

  int32_t value() {
    std::string_view head = word();
    if (accept('('))
      return operation(head);
    for (Opcode opcode : {Opcode::Input, Opcode::Index})
      if (head.starts_with(nameOf(opcode)))
        if (auto number = parseNumber<uint64_t>(head.substr(nameOf(opcode).size())))
          return source({.opcode = opcode, .immediate = *number});
    expect(':');
    return literal(head);
  }

  int32_t source(Instruction instruction) {
    if (instruction.opcode == Opcode::Input && accept('[')) {
      instruction.args[0] = arg();
      expect(']');
    }
    expect(':');
    instruction.type = type();
    return append(instruction);
  }

  Instruction lookUp(std::string_view name) const {
    if (auto opcode = parseEnum<Opcode>(name); opcode && arityOf(*opcode) > 0)
      return {.opcode = *opcode};
    for (uint64_t outcomes = 0; outcomes < uint64_t{2} * AsUnsigned; ++outcomes)
      if (comparisonName(outcomes) == name)
        return {.opcode = Opcode::Compare, .immediate = outcomes};
    reject("is not an operation", name);
  }

  int32_t operation(std::string_view name) {
    Instruction instruction = lookUp(name);
    for (int slot = 0, arity = arityOf(instruction.opcode); slot < arity; ++slot) {
      instruction.args[slot] = arg();
      expect(slot + 1 < arity ? ',' : ')');
    }
    if (accept(':'))
      instruction.type = type();
    else if (std::optional<ScalarType> implied = impliedType(instruction, program))
      instruction.type = *implied;
    else
      expected("':' and the result's type");
    return append(instruction);
  }

  std::string_view text;
  size_t at = 0;
  ScalarProgram program;
  std::unordered_map<std::string_view, int32_t> values;
};

} // namespace

std::string toString(const ScalarProgram &program) { return Printer(program).print(); }

ScalarProgram parseScalarProgram(std::string_view text) { return Parser(text).parse(); }

} // namespace tilec
