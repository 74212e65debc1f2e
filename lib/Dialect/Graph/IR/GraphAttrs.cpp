#include "mlir/IR/DialectImplementation.h"
#include "tilec/Dialect/Graph/IR/GraphOps.h"

using namespace mlir;

namespace tilec {

llvm::hash_code hash_value(const ScalarProgram &program) {
  llvm::hash_code hash = llvm::hash_combine_range(program.results);
  for (const Instruction &i : program.instructions)
    hash = llvm::hash_combine(hash, i.opcode, i.type, i.args[0], i.args[1], i.immediate);
  return hash;
}

llvm::hash_code hash_value(const IndexMap &map) {
  llvm::hash_code hash = llvm::hash_combine_range(map.extents());
  for (const Linear &index : map.source)
    hash = llvm::hash_combine(hash, index.offset, llvm::hash_combine_range(index.steps));
  return hash;
}

} // namespace tilec

namespace tilec::graph {

namespace {

std::string toText(const Linear &value) {
  std::string text;
  auto addTerm = [&](int64_t factor, const std::string &digit) {
    text += text.empty() ? (factor < 0 ? "0 - " : "") : factor < 0 ? " - " : " + ";
    if (digit.empty() || std::abs(factor) != 1)
      text += std::to_string(std::abs(factor)) + (digit.empty() ? "" : " * ");
    text += digit;
  };
  for (auto [digit, step] : llvm::enumerate(value.steps))
    if (step)
      addTerm(step, fmt::format("d{}", digit));
  if (value.offset || text.empty())
    addTerm(value.offset, "");
  return text;
}

ParseResult parseLinear(AsmParser &parser, size_t digits, Linear &value) {
  value.steps.assign(digits, 0);
  for (int64_t sign = 1; sign;) {
    int64_t factor = 1;
    OptionalParseResult number = parser.parseOptionalInteger(factor);
    if (number.has_value() && failed(*number))
      return failure();
    if (number.has_value() && parser.parseOptionalStar()) {
      value.offset += sign * factor;
    } else {
      StringRef name;
      size_t digit = 0;
      if (parser.parseKeyword(&name))
        return failure();
      if (!name.consume_front("d") || name.getAsInteger(10, digit) || digit >= digits)
        return parser.emitError(parser.getCurrentLocation())
               << "expected one of " << digits << " digits";
      value.steps[digit] += sign * factor;
    }
    sign = !parser.parseOptionalPlus() ? 1 : !parser.parseOptionalMinus() ? -1 : 0;
  }
  return success();
}

} // namespace

void ProgramAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printer.printString(toString(getValue()));
  printer << '>';
}

Attribute ProgramAttr::parse(AsmParser &parser, Type) {
  ScalarProgram program;
  if (parser.parseLess() || parseRecord(parser, program) || parser.parseGreater())
    return {};
  return get(parser.getContext(), program);
}

void IndexMapAttr::print(AsmPrinter &printer) const {
  const IndexMap &map = getValue();
  printer << "<[";
  llvm::interleaveComma(map.digits, printer, [&](const Shape &axis) {
    if (axis.size() < 2)
      printer << product(axis);
    else
      llvm::interleaveComma(axis, printer << '('), printer << ')';
  });
  printer << "] -> [";
  llvm::interleaveComma(map.source, printer,
                        [&](const Linear &index) { printer << toText(index); });
  printer << ']' << (map.guards.empty() ? "" : " where [");
  llvm::interleaveComma(map.guards, printer, [&](const Guard &guard) {
    printer << toText(guard.value) << " in " << guard.limit;
  });
  printer << (map.guards.empty() ? ">" : "]>");
}

Attribute IndexMapAttr::parse(AsmParser &parser, Type) {
  IndexMap map;
  auto parseDigit = [&] { return parser.parseInteger(map.digits.back().emplace_back()); };
  auto parseAxis = [&]() -> ParseResult {
    map.digits.emplace_back();
    if (parser.parseOptionalLParen()
            ? failed(parseDigit())
            : parser.parseCommaSeparatedList(parseDigit) || parser.parseRParen())
      return failure();
    std::erase(map.digits.back(), 1);
    return success();
  };
  auto parseIndex = [&] {
    return parseLinear(parser, map.extents().size(), map.source.emplace_back());
  };
  auto parseGuard = [&]() -> ParseResult {
    Guard &guard = map.guards.emplace_back();
    return failure(parseLinear(parser, map.extents().size(), guard.value) ||
                   parser.parseKeyword("in") || parser.parseInteger(guard.limit));
  };
  constexpr auto square = AsmParser::Delimiter::Square;
  if (parser.parseLess() || parser.parseCommaSeparatedList(square, parseAxis) ||
      parser.parseArrow() || parser.parseCommaSeparatedList(square, parseIndex) ||
      (!parser.parseOptionalKeyword("where") &&
       parser.parseCommaSeparatedList(square, parseGuard)) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), map);
}

} // namespace tilec::graph
