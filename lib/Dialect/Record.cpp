#include "tilec/Dialect/Record.h"

using namespace mlir;

namespace tilec {

namespace {

constexpr int64_t untimedColumns = 6;

template <typename Kind> Kind expect(Attribute attr, std::string_view what) {
  if (auto typed = dyn_cast_or_null<Kind>(attr))
    return typed;
  std::string text;
  llvm::raw_string_ostream(text) << attr;
  fail("expected {}, not {}", what, text.substr(0, 80));
}

} // namespace

Attribute records::write(MLIRContext *context, const std::vector<Transfer> &transfers) {
  bool hasStarts = llvm::any_of(transfers, [](const Transfer &t) { return t.start != -1; });
  int64_t columns = untimedColumns + hasStarts;
  std::vector<int32_t> table;
  table.reserve(transfers.size() * columns);
  for (const Transfer &t : transfers) {
    table.insert(table.end(), {t.sender, t.source, t.destination, t.bytes, t.receivers, t.paired});
    if (hasStarts)
      table.push_back(t.start);
  }
  auto type =
      RankedTensorType::get({std::ssize(transfers), columns}, IntegerType::get(context, 32));
  return DenseIntElementsAttr::get(type, table);
}

void records::read(Attribute attr, std::vector<Transfer> &transfers) {
  auto table = expect<DenseIntElementsAttr>(attr, "a table of transfers");
  int64_t columns = table.getType().getRank() == 2 ? table.getType().getDimSize(1) : 0;
  bool hasStarts = columns == untimedColumns + 1;
  if (!table.getElementType().isSignlessInteger(32) || columns != untimedColumns + hasStarts)
    fail("a table of transfers has six columns of i32, or seven with the starts");
  for (auto cell = table.value_begin<int32_t>(); cell != table.value_end<int32_t>();
       cell += columns) {
    transfers.push_back({*cell, *(cell + 1), *(cell + 2), *(cell + 3), *(cell + 4),
                         *(cell + 5) != 0, hasStarts ? *(cell + 6) : -1});
    if (hasStarts && transfers.back().start < 0)
      fail("a transfer starts in cycle {}, and cycles are counted from 0", transfers.back().start);
  }
}

int64_t records::readInteger(Attribute attr, int64_t least, int64_t most) {
  APInt bits = expect<IntegerAttr>(attr, "an integer").getValue();
  std::optional<int64_t> value =
      bits.getBitWidth() == 1 ? int64_t(bits.getBoolValue()) : bits.trySExtValue();
  if (!value || *value < least || *value > most)
    fail("expected an integer from {} to {}", least, most);
  return *value;
}

double records::readReal(Attribute attr) {
  return expect<FloatAttr>(attr, "a float").getValueAsDouble();
}

std::string records::readText(Attribute attr) { return expect<StringAttr>(attr, "a string").str(); }

ArrayRef<Attribute> records::readList(Attribute attr) {
  return expect<ArrayAttr>(attr, "a list").getValue();
}

DictionaryAttr records::readFields(Attribute attr, StringRef names) {
  auto fields = expect<DictionaryAttr>(attr, "{field = value, …}");
  for (NamedAttribute field : fields)
    if (llvm::none_of(llvm::split(names, ','),
                      [&](StringRef name) { return name.trim() == field.getName(); }))
      fail("unknown field '{}'; the fields are {}", field.getName().str(), names.str());
  return fields;
}

void records::print(AsmPrinter &printer, Attribute attr) {
  if (auto fields = dyn_cast<DictionaryAttr>(attr)) {
    printer << '{';
    llvm::interleaveComma(fields, printer, [&](NamedAttribute field) {
      printer << field.getName().getValue() << " = ";
      print(printer, field.getValue());
    });
    printer << '}';
  } else if (auto list = dyn_cast<ArrayAttr>(attr)) {
    printer << '[';
    llvm::interleaveComma(list, printer, [&](Attribute element) { print(printer, element); });
    printer << ']';
  } else if (isa<IntegerAttr>(attr)) {
    printer.printAttributeWithoutType(attr);
  } else {
    printer << attr;
  }
}

LogicalResult diagnose(function_ref<InFlightDiagnostic()> emitError, function_ref<void()> check) {
  try {
    check();
    return success();
  } catch (const Error &error) {
    return emitError() << error.what();
  }
}

LogicalResult diagnose(Operation *op, function_ref<void()> check) {
  return diagnose([&] { return op->emitOpError(); }, check);
}

} // namespace tilec
