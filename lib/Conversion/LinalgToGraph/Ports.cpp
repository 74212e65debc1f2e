#include "Importer.h"
#include "tilec/Support/Limits.h"

using namespace mlir;

namespace tilec::importing {

namespace {

[[noreturn]] void misuse(const std::string &flag, const std::string &reason) {
  throw Error(fmt::format("--shape {}: {}", flag, reason), ExitCode::Usage);
}

std::string shapeText(const Shape &shape, std::string_view open = "?") {
  std::string text;
  for (int64_t extent : shape)
    text += (text.empty() ? "" : "x") +
            (ShapedType::isDynamic(extent) ? std::string(open) : std::to_string(extent));
  return text;
}

Port portOf(Type type, DictionaryAttr attrs, const std::string &fallbackName) {
  auto name = attrs ? attrs.getAs<StringAttr>("ml_program.identifier") : nullptr;
  Port port{name ? name.str() : fallbackName};
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor && isa<ShapedType>(type))
    fail("'{}' must be a scalar or a ranked tensor", port.name);
  port.type = scalarTypeOf(getElementTypeOrSelf(type));
  port.shape = tensor ? tensor.getShape().vec() : Shape();
  for (auto [axis, extent] : llvm::enumerate(port.shape))
    if (ShapedType::isDynamic(extent))
      port.dynamicAxes.push_back(int64_t(axis));
  return port;
}

/// Returns whether some size was left to `--dynamic`.
bool applyShape(std::vector<Port> &inputs, const std::string &flag, int64_t size) {
  auto [name, sizes] = StringRef(flag).rsplit('=');
  size_t number =
      llvm::find_if(inputs, [&](const Port &port) { return port.name == name; }) - inputs.begin();
  if (number == inputs.size() && (name.getAsInteger(10, number) || number >= inputs.size())) {
    auto names = llvm::map_range(inputs, [](const Port &port) { return port.name; });
    misuse(flag, fmt::format("expected NAME=4x128, where NAME is a number or one of: {}",
                             llvm::join(names, ", ")));
  }
  Port &port = inputs[number];
  SmallVector<StringRef> words;
  sizes.split(words, 'x');
  if (words.size() != port.shape.size())
    misuse(flag, fmt::format("'{}' has the shape {}", port.name, shapeText(port.shape)));

  bool open = false;
  for (auto [axis, word] : llvm::enumerate(words)) {
    bool follows = word.consume_front("?");
    int64_t value = 0;
    if (follows)
      word.consume_front("+");
    if (!(follows && word.empty()) &&
        (word.getAsInteger(10, value) || std::abs(value) > 1LL << 40 || (!follows && value < 0)))
      misuse(flag, "each size is a whole number, ? or ?+N");
    if (follows && !size)
      misuse(flag, "a ? needs --dynamic to give it a value");
    if (!ShapedType::isDynamic(port.shape[axis]) && (follows || value != port.shape[axis]))
      misuse(flag,
             fmt::format("axis {} of '{}' is fixed at {}", axis, port.name, port.shape[axis]));
    port.shape[axis] = follows ? size + value : value;
    if (!follows)
      std::erase(port.dynamicAxes, axis);
    open |= follows;
  }
  return open;
}

Interface declaredInterface(func::FuncOp entry) {
  Interface interface;
  for (auto [i, type] : llvm::enumerate(entry.getArgumentTypes()))
    interface.inputs.push_back(portOf(type, entry.getArgAttrDict(i), fmt::format("input_{}", i)));
  for (auto [i, type] : llvm::enumerate(entry.getResultTypes()))
    interface.outputs.push_back(
        portOf(type, entry.getResultAttrDict(i), fmt::format("output_{}", i)));

  return interface;
}

Interface resolve(func::FuncOp entry, const ImportOptions &options, int64_t size,
                  ArrayRef<func::FuncOp> entries) {
  Interface interface = declaredInterface(entry);
  bool open = false;
  for (const std::string &flag : options.shapes) {
    auto hasInput = [&](func::FuncOp function) {
      return std::ranges::count(declaredInterface(function).inputs,
                                StringRef(flag).rsplit('=').first.str(), &Port::name) > 0;
    };
    if (hasInput(entry) || llvm::none_of(entries, hasInput))
      open |= applyShape(interface.inputs, flag, size);
  }
  for (Port &port : interface.inputs) {
    bool hasHoles = llvm::any_of(port.shape, ShapedType::isDynamic);
    if (hasHoles && !size)
      fail("the input '{}' has the shape {}, and every size must be known\n  note: fix it with "
           "--shape {}={}, or compile several sizes with --dynamic 128,512",
           port.name, shapeText(port.shape), port.name, shapeText(port.shape, "128"));
    open |= hasHoles;
    llvm::replace(port.shape, ShapedType::kDynamic, size);
    checkShape(port.shape, limits::elements);
  }
  interface.size = open ? size : 0;
  return interface;
}

} // namespace

std::vector<Interface> resolveInputs(func::FuncOp entry, const ImportOptions &options,
                                     const std::set<int64_t, std::greater<>> &sizes,
                                     ArrayRef<func::FuncOp> entries) {
  try {
    std::vector<Interface> interfaces;
    for (int64_t size : sizes.empty() ? std::set<int64_t, std::greater<>>{0} : sizes)
      if (interfaces.empty() || interfaces[0].size)
        interfaces.push_back(resolve(entry, options, size, entries));
    return interfaces;
  } catch (Error &error) {
    error.place = error.code == ExitCode::Usage ? "" : placeOf(entry.getLoc());
    throw;
  }
}

} // namespace tilec::importing
