#include "Importer.h"
#include "tilec/Dialect/Graph/State.h"
#include "tilec/Support/Log.h"
#include "llvm/ADT/StringSet.h"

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

[[noreturn]] void refuse(const importing::Refusals &refusals, ModuleOp module) {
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

/// The graph module as it is being put together.
class Translation {
public:
  Translation(ModuleOp source, ArrayRef<func::FuncOp> entries, const ImportOptions &options)
      : source(source), entries(entries), options(options),
        result(ModuleOp::create(source.getLoc())), ops(OpBuilder::atBlockEnd(result->getBody())) {}

  /// Returns whether all could be compiled.
  bool run() {
    std::set<int64_t, std::greater<>> sizes(options.dynamicSizes.begin(),
                                            options.dynamicSizes.end());
    std::vector<std::pair<func::FuncOp, Interface>> programs;
    for (func::FuncOp entry : entries)
      for (Interface &interface : importing::resolveInputs(entry, options, sizes, entries)) {
        interface.entry = entry.getName();
        names.insert(programName(interface.entry, interface.size, entries.size() == 1));
        programs.emplace_back(entry, std::move(interface));
      }
    if (names.size() < programs.size())
      throw Error("an entry is named twice, or like another at one of its sizes", ExitCode::Usage);
    if (!sizes.empty() &&
        llvm::none_of(programs, [](auto &program) { return program.second.size; }))
      throw Error("--dynamic was given, but no input has a ? left", ExitCode::Usage);
    for (auto &[entry, interface] : programs)
      if (refusals.empty())
        importProgram(entry, std::move(interface));
    return refusals.empty();
  }

  ModuleOp source;
  ArrayRef<func::FuncOp> entries;
  ImportOptions options;
  OwningOpRef<ModuleOp> result;
  importing::Refusals refusals;
  bool keptLoop = false;

private:
  graph::ExpressionOp declare(ml_program::GlobalOp global) {
    graph::ExpressionOp &state = states[global];
    if (state)
      return state;
    std::string name = global.getName().str();
    while (!names.insert(name).second)
      name += "#";
    state = graph::ExpressionOp::create(ops, global.getLoc(), name, nullptr);
    OpBuilder body = OpBuilder::atBlockEnd(&state.getRegion().emplaceBlock());
    std::vector<Port> none;
    importing::Importer importer(body, none, options, elidedState);
    importer.builder.location = global.getLoc();
    try {
      Value first = importer.importGlobal(global);
      graph::YieldOp::create(body, global.getLoc(), first);
      Port port{global.getName().str(), scalarTypeOf(getElementTypeOrSelf(global.getType())),
                shapeOf(first)};
      graph::setStateInfo(
          state, {port, graph::isEmpty(first) ? IndexMap{} : IndexMap::identity(port.shape)});
    } catch (const Error &error) {
      throw Error(
          fmt::format("the state '{}' cannot be compiled: {}", printable(name), error.what()),
          ExitCode::BadInput, placeOf(global.getLoc()));
    }
    return state;
  }

  void importProgram(func::FuncOp entry, Interface interface) {
    MLIRContext *context = ops.getContext();
    llvm::SetVector<Operation *> globals = importing::globalsAccessedBy(entry, false);
    for (Operation *global : globals)
      declare(cast<ml_program::GlobalOp>(global));
    auto function = func::FuncOp::create(
        ops, entry.getLoc(), programName(interface.entry, interface.size, entries.size() == 1),
        ops.getFunctionType({}, {}));
    Block *body = function.addEntryBlock();
    OpBuilder inside = OpBuilder::atBlockEnd(body);
    for (const Port &port : interface.inputs) {
      ScalarType type = port.type == ScalarType::F64 ? ScalarType::F32 : port.type;
      body->addArgument(mlirTypeOf(context, {type, port.shape}), entry.getLoc());
    }
    graph::Values inputs(body->getArguments()), results;

    // Each size of an entry names the constants without data alike, so that they share them.
    int64_t elided = (llvm::find(entries, entry) - entries.begin()) << 20;
    importing::Importer importer(inside, interface.inputs, options, elided);
    for (Operation *global : globals)
      importer.state[global] =
          body->addArgument(states[global].getValue().getType(), global->getLoc());
    try {
      results = importer.importBlock(entry.front(), inputs);
    } catch (const importing::AlreadyRefused &) {
      assert(!importer.refusals.empty());
    }
    refusals = importer.refusals;
    keptLoop |= importer.keptLoop;
    if (!refusals.empty())
      return;
    for (auto [port, value] : llvm::zip(interface.outputs, results)) {
      port.shape = shapeOf(value);
      std::erase_if(port.dynamicAxes, [&](int64_t) { return interface.size == 0; });
    }

    SmallVector<DictionaryAttr> read(inputs.size()), written(results.size());
    for (auto [global, argument] :
         llvm::zip(globals, body->getArguments().drop_front(inputs.size()))) {
      read.push_back(ops.getDictionaryAttr(
          ops.getNamedAttr(graph::stateAttr, FlatSymbolRefAttr::get(states[global]))));
      if (Value last = importer.state[global]; last != argument && !graph::isEmpty(last)) {
        results.push_back(last);
        written.push_back(read.back());
      }
    }
    func::ReturnOp::create(inside, entry.front().back().getLoc(), results);
    graph::updateType(function);
    function.setAllArgAttrs(read);
    function.setAllResultAttrs(written);
    setInterface(function, interface);
    graph::tidy(function);
  }

  OpBuilder ops;
  llvm::StringSet<> names;
  DenseMap<Operation *, graph::ExpressionOp> states;
  /// Starts far above the numbers that the programs give out.
  int64_t elidedState = int64_t{1} << 32;
};

void warnOfF64(ModuleOp module, ArrayRef<func::FuncOp> entries) {
  auto isF64 = [](Type type) { return getElementTypeOrSelf(type).isF64(); };
  bool found = llvm::any_of(entries, [&](func::FuncOp entry) {
    return llvm::any_of(entry.getArgumentTypes(), isF64) ||
           llvm::any_of(entry.getResultTypes(), isF64);
  });
  module.walk([&](Operation *op) {
    auto dense = op->getAttrOfType<ElementsAttr>("value");
    bool isWeight = op->getName().getDialectNamespace() == "ml_program" ||
                    (dense && dense.getNumElements() > 1);
    found |= isWeight && llvm::any_of(op->getResultTypes(), isF64);
  });
  if (found)
    logWarning("the machine has no f64, so it is computed as f32");
}

OwningOpRef<ModuleOp> translate(ModuleOp module, ArrayRef<func::FuncOp> entries,
                                ImportOptions options) {
  Translation withLoops(module, entries, options);
  if (withLoops.run())
    return std::move(withLoops.result);
  // A loop may have counted something that is needed as a size after it.
  options.unrollsLoops = true;
  if (Translation unrolled(module, entries, options); withLoops.keptLoop && unrolled.run())
    return std::move(unrolled.result);
  refuse(withLoops.refusals, module);
}

} // namespace

void convertLinalgToGraph(ModuleOp module, const ImportOptions &options) {
  module.getContext()->loadDialect<graph::GraphDialect>();
  importing::lowerWithUpstream(module);
  SmallVector<func::FuncOp> entries;
  for (const std::string &name :
       options.entries.empty() ? std::vector{std::string()} : options.entries) {
    func::FuncOp entry = entries.emplace_back(findEntry(module, name));
    if (!entry.getBody().hasOneBlock())
      throw Error("the function has branches; only 'scf' with constant bounds is supported",
                  ExitCode::BadInput, placeOf(entry.getLoc()));
  }
  warnOfF64(module, entries);

  OwningOpRef<ModuleOp> graph = translate(module, entries, options);
  module.getBodyRegion().takeBody(graph->getBodyRegion());
  module->setDiscardableAttrs(
      llvm::filter_to_vector(module->getDiscardableAttrs(), [](NamedAttribute attr) {
        return attr.getName().strref().starts_with("tilec.");
      }));
}

} // namespace tilec
