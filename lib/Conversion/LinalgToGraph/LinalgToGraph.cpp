#include "Importer.h"
#include "tilec/Support/Log.h"

using namespace mlir;

namespace tilec {

namespace {

std::string fileOf(ModuleOp module) {
  auto place = module.getLoc()->findInstanceOf<FileLineColLoc>();
  return place ? place.getFilename().str() : "model";
}

func::FuncOp findEntry(ModuleOp module, const std::string &name) {
  SmallVector<func::FuncOp> all, exported;
  module.walk([&](func::FuncOp function) {
    if (!function.isExternal())
      all.push_back(function);
  });
  llvm::copy_if(all, std::back_inserter(exported), [](func::FuncOp f) { return f.isPublic(); });
  if (name.empty() && exported.size() == 1)
    return exported[0];
  std::string names;
  for (func::FuncOp function : all) {
    if (function.getName() == (name.empty() ? "main" : name))
      return function;
    names += (names.empty() ? "" : ", ") + function.getName().str();
  }
  if (all.empty())
    throw Error("the file has no function", ExitCode::BadInput, fileOf(module));
  fail("there is no function '{}'\n  note: choose one with --entry: {}",
       name.empty() ? "main" : name, names);
}

[[noreturn]] void refuse(const std::vector<std::pair<Location, std::string>> &refusals,
                         ModuleOp module) {
  auto placeFor = [&](Location location) {
    std::string place = placeOf(location);
    return place.empty() ? fileOf(module) : place;
  };
  std::string text;
  std::set<std::string> said;
  for (const auto &[location, cause] : refusals) {
    StringRef owner = ownerOf(location);
    std::string reason =
        owner.empty() ? cause : fmt::format("in '{}', {}", printable(owner), cause);
    std::string line = fmt::format("\n{}: error: {}", placeFor(location), reason);
    if (said.insert(line).second)
      text += text.empty() ? reason : line;
  }
  throw Error(text, ExitCode::BadInput, placeFor(refusals[0].first));
}

func::FuncOp importProgram(func::FuncOp entry, const ImportOptions &options, int64_t size) {
  MLIRContext *context = entry.getContext();
  Interface interface = importing::resolveInputs(entry, options, size);
  OpBuilder ops(context);
  OwningOpRef function =
      func::FuncOp::create(ops, entry.getLoc(), programName(size), ops.getFunctionType({}, {}));
  Block *body = function->addEntryBlock();
  ops.setInsertionPointToEnd(body);
  for (const Port &port : interface.inputs) {
    ScalarType type = port.type == ScalarType::F64 ? ScalarType::F32 : port.type;
    body->addArgument(mlirTypeOf(context, {type, port.shape}), entry.getLoc());
  }

  importing::Importer importer(ops, interface.inputs, options);
  graph::Values results;
  try {
    results = importer.importBlock(entry.front(), graph::Values(body->getArguments()));
  } catch (const importing::AlreadyRefused &) {
    assert(!importer.refusals.empty());
  }
  func::ReturnOp::create(ops, entry.front().back().getLoc(), results);
  if (!importer.refusals.empty())
    refuse(importer.refusals, entry->getParentOfType<ModuleOp>());

  for (auto [port, result] : llvm::zip(interface.outputs, results)) {
    port.shape = shapeOf(result);
    std::erase_if(port.dynamicAxes, [&](int64_t) { return size == 0; });
  }
  function->setType(ops.getFunctionType(body->getArgumentTypes(), ValueRange(results).getTypes()));
  setInterface(*function, interface);
  graph::tidy(*function);
  return function.release();
}

void warnOfF64(ModuleOp module, func::FuncOp entry) {
  auto isF64 = [](Type type) { return getElementTypeOrSelf(type).isF64(); };
  bool found =
      llvm::any_of(entry.getArgumentTypes(), isF64) || llvm::any_of(entry.getResultTypes(), isF64);
  module.walk([&](Operation *op) {
    auto dense = op->getAttrOfType<ElementsAttr>("value");
    bool isWeight = op->getName().getDialectNamespace() == "ml_program" ||
                    (dense && dense.getNumElements() > 1);
    found |= isWeight && llvm::any_of(op->getResultTypes(), isF64);
  });
  if (found)
    logWarning("the machine has no f64, so it is computed as f32");
}

} // namespace

void convertLinalgToGraph(ModuleOp module, const ImportOptions &options) {
  module.getContext()->loadDialect<graph::GraphDialect>();
  importing::lowerWithUpstream(module);
  func::FuncOp entry = findEntry(module, options.entry);
  if (!entry.getBody().hasOneBlock())
    throw Error("the function has branches; only 'scf' with constant bounds is supported",
                ExitCode::BadInput, placeOf(entry.getLoc()));
  warnOfF64(module, entry);

  std::set<int64_t, std::greater<>> sizes(options.dynamicSizes.begin(), options.dynamicSizes.end());
  SmallVector<OwningOpRef<func::FuncOp>> programs;
  for (int64_t size : sizes.empty() ? decltype(sizes){0} : sizes)
    programs.push_back(importProgram(entry, options, size));

  module.getBody()->clear();
  module->setDiscardableAttrs(
      llvm::filter_to_vector(module->getDiscardableAttrs(), [](NamedAttribute attr) {
        return attr.getName().strref().starts_with("tilec.");
      }));
  for (OwningOpRef<func::FuncOp> &program : programs)
    module.push_back(program.release());
}

} // namespace tilec
