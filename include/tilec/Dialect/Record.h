#ifndef TILEC_DIALECT_RECORD_H
#define TILEC_DIALECT_RECORD_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "tilec/Package/Program.h"
#include "tilec/Support/Text.h"

/// The algorithms work on plain structs, and ops hold the same structs as properties, so a table of
/// a million transfers is one array and not a million attributes. A struct that lists its fields
/// with TILEC_RECORD prints as `{field = value, …}`, without the fields that have their defaults.
namespace tilec {

template <typename T> struct Fields;

#define TILEC_RECORD(Type, ...)                                                                    \
  template <> struct Fields<Type> {                                                                \
    static constexpr llvm::StringLiteral names = #__VA_ARGS__;                                     \
    template <typename Self> static auto of(Self &self) {                                          \
      auto &[__VA_ARGS__] = self;                                                                  \
      return std::tie(__VA_ARGS__);                                                                \
    }                                                                                              \
  }

/// Ops that hold records are never merged, so two records are equal only if they are one.
template <typename T> struct Record {
  T value{};

  bool operator==(const Record &other) const { return this == &other; }
};

template <typename T> const T &unwrap(const T &value) { return value; }
template <typename T> const T &unwrap(const Record<T> &record) { return record.value; }

/// Calls visit(name, field) for each field of a record.
template <typename T, typename Visit> void forEachField(T &record, Visit &&visit) {
  llvm::StringRef rest = Fields<std::remove_const_t<T>>::names;
  auto next = [&] {
    auto [name, after] = rest.split(',');
    rest = after;
    return name.trim();
  };
  std::apply([&](auto &...field) { (visit(next(), field), ...); },
             Fields<std::remove_const_t<T>>::of(record));
}

/// The kinds of value without fields. Each reader throws if the attribute is of another kind.
namespace records {
mlir::Attribute write(mlir::MLIRContext *context, const std::vector<Transfer> &transfers);
void read(mlir::Attribute attr, std::vector<Transfer> &transfers);
int64_t readInteger(mlir::Attribute attr, int64_t least, int64_t most);
double readReal(mlir::Attribute attr);
std::string readText(mlir::Attribute attr);
llvm::ArrayRef<mlir::Attribute> readList(mlir::Attribute attr);
mlir::DictionaryAttr readFields(mlir::Attribute attr, llvm::StringRef names);
/// Prints without the types that the parser assumes anyway.
void print(mlir::AsmPrinter &printer, mlir::Attribute attr);
} // namespace records

template <typename T> mlir::Attribute toAttribute(mlir::MLIRContext *context, const T &value) {
  mlir::Builder builder(context);
  if constexpr (std::is_same_v<T, bool>) {
    return builder.getBoolAttr(value);
  } else if constexpr (std::is_integral_v<T>) {
    return builder.getI64IntegerAttr(int64_t(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    return builder.getF64FloatAttr(value);
  } else if constexpr (std::is_enum_v<T>) {
    return builder.getStringAttr(nameOf(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    return builder.getStringAttr(value);
  } else if constexpr (std::is_same_v<T, ScalarProgram>) {
    return builder.getStringAttr(value.results.empty() ? "" : toString(value));
  } else if constexpr (std::is_same_v<T, std::vector<Transfer>>) {
    return records::write(context, value);
  } else if constexpr (std::ranges::range<T>) {
    llvm::SmallVector<mlir::Attribute> elements;
    for (const auto &element : value)
      elements.push_back(toAttribute(context, element));
    return builder.getArrayAttr(elements);
  } else {
    static const T blank{};
    llvm::SmallVector<mlir::Attribute> defaults;
    forEachField(blank, [&](llvm::StringRef, const auto &field) {
      defaults.push_back(toAttribute(context, field));
    });
    mlir::NamedAttrList fields;
    size_t position = 0;
    forEachField(value, [&](llvm::StringRef name, const auto &field) {
      if (mlir::Attribute attr = toAttribute(context, field); attr != defaults[position++])
        fields.append(name, attr);
    });
    return fields.getDictionary(context);
  }
}

/// Throws if the attribute does not describe a T.
template <typename T> T fromAttribute(mlir::Attribute attr) {
  T value{};
  if constexpr (std::is_same_v<T, uint64_t>) {
    value = T(records::readInteger(attr, INT64_MIN, INT64_MAX));
  } else if constexpr (std::is_integral_v<T>) {
    value =
        T(records::readInteger(attr, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
  } else if constexpr (std::is_floating_point_v<T>) {
    value = records::readReal(attr);
  } else if constexpr (std::is_enum_v<T>) {
    std::optional<T> known = parseEnum<T>(records::readText(attr));
    if (!known)
      fail("unknown name '{}'", records::readText(attr));
    value = *known;
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = records::readText(attr);
  } else if constexpr (std::is_same_v<T, ScalarProgram>) {
    value = parseScalarProgram(records::readText(attr));
  } else if constexpr (std::is_same_v<T, std::vector<Transfer>>) {
    records::read(attr, value);
  } else if constexpr (std::ranges::range<T>) {
    for (mlir::Attribute element : records::readList(attr))
      value.push_back(fromAttribute<typename T::value_type>(element));
  } else {
    mlir::DictionaryAttr fields = records::readFields(attr, Fields<T>::names);
    forEachField(value, [&]<typename Field>(llvm::StringRef name, Field &field) {
      if (mlir::Attribute given = fields.get(name))
        field = fromAttribute<Field>(given);
    });
  }
  return value;
}

/// Runs a check that throws, and reports its error as a diagnostic.
mlir::LogicalResult diagnose(llvm::function_ref<mlir::InFlightDiagnostic()> emitError,
                             llvm::function_ref<void()> check);
mlir::LogicalResult diagnose(mlir::Operation *op, llvm::function_ref<void()> check);

template <typename T>
mlir::LogicalResult readRecord(mlir::Attribute attr, T &value,
                               llvm::function_ref<mlir::InFlightDiagnostic()> emitError) {
  return diagnose(emitError, [&] { value = fromAttribute<T>(attr); });
}

template <typename T> mlir::ParseResult parseRecord(mlir::AsmParser &parser, T &value) {
  llvm::SMLoc start = parser.getCurrentLocation();
  mlir::Attribute attr;
  if (parser.parseAttribute(attr))
    return mlir::failure();
  return readRecord(attr, value, [&] { return parser.emitError(start); });
}

template <typename T>
void printRecord(mlir::OpAsmPrinter &printer, mlir::MLIRContext *context, const T &value) {
  mlir::Attribute attr = toAttribute(context, value);
  auto list = llvm::dyn_cast<mlir::ArrayAttr>(attr);
  if (!list || list.empty())
    return records::print(printer, attr);
  printer << '[';
  for (auto [position, element] : llvm::enumerate(list)) {
    printer << (position ? "," : "");
    printer.printNewline();
    records::print(printer << "  ", element);
  }
  printer << ']';
}

} // namespace tilec

#endif // TILEC_DIALECT_RECORD_H
