#include "mlir/IR/IRMapping.h"
#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {

namespace {

/// Makes each distinct constant expression once, however many programs use it.
class Expressions {
public:
  explicit Expressions(ModuleOp module)
      : symbols(module), ops(OpBuilder::atBlockBegin(module.getBody())) {}

  /// Ops are numbered in order, so that equal computations get equal numbers.
  void number(Operation *op) {
    std::vector<const void *> key = {op->getName().getAsOpaquePointer(),
                                     op->getAttrDictionary().getAsOpaquePointer()};
    for (Type type : op->getResultTypes())
      key.push_back(type.getAsOpaquePointer());
    for (Value operand : op->getOperands())
      key.push_back(canonical.at(operand).getAsOpaquePointer());
    Operation *first = firsts.try_emplace(std::move(key), op).first->second;
    for (auto [result, same] : llvm::zip(op->getResults(), first->getResults()))
      canonical[result] = same;
  }

  /// `iteration` counts only for a value that varies with its repeat.
  FlatSymbolRefAttr symbolFor(Value value, int64_t iteration) {
    FlatSymbolRefAttr &symbol = made[{canonical.at(value), iteration}];
    if (symbol)
      return symbol;
    std::string stem = weightNameOf(value);
    stem = stem.empty() ? "constant" : stem;
    std::string name = stem;
    while (symbols.lookup(name))
      name = fmt::format("{}#{}", stem, ++suffixes[stem] + 1);
    auto expression = ExpressionOp::create(ops, value.getLoc(), name, nullptr);
    symbols.insert(expression);

    OpBuilder body = OpBuilder::atBlockEnd(&expression.getRegion().emplaceBlock());
    IRMapping copies;
    for (Operation *op : opsNeededFor(value))
      copy(op, iteration, body, copies);
    YieldOp::create(body, value.getLoc(), copies.lookup(value));
    return symbol = FlatSymbolRefAttr::get(expression);
  }

private:
  void copy(Operation *op, int64_t iteration, OpBuilder &body, IRMapping &copies) {
    if (auto slice = dyn_cast<SliceOp>(op)) {
      Value stack = copies.lookup(slice.getSource());
      copies.map(slice.getResult(), Builder(body, op->getLoc()).row(stack, iteration));
    } else if (auto constant = dyn_cast<ConstantOp>(op)) {
      ArrayAttr layers = constant.getLayers();
      auto name = cast<FlatSymbolRefAttr>(layers[layers.size() > 1 ? iteration : 0]);
      auto source = symbols.lookup<ExpressionOp>(name.getAttr());
      for (Operation &inner : source.getBody()->without_terminator())
        body.clone(inner, copies);
      copies.map(constant.getResult(), copies.lookup(source.getValue()));
    } else {
      body.clone(*op, copies);
    }
  }

  SymbolTable symbols;
  OpBuilder ops;
  std::map<std::vector<const void *>, Operation *> firsts;
  DenseMap<Value, Value> canonical;
  DenseMap<std::pair<Value, int64_t>, FlatSymbolRefAttr> made;
  llvm::StringMap<int64_t> suffixes;
};

/// The ops that depend on no argument, in order, each with the repeat that it varies with, or null.
llvm::MapVector<Operation *, RepeatOp> findConstants(func::FuncOp function) {
  llvm::MapVector<Operation *, RepeatOp> constants;
  function.front().walk([&](Operation *op) {
    // A stored view is stored on the tiles.
    bool isStore = isa<ConcatOp>(op) && op->getNumOperands() == 1;
    auto slice = dyn_cast<SliceOp>(op);
    if (isStore || isa<RepeatOp, YieldOp, LoadOp, StoreOp, func::ReturnOp>(op) ||
        (slice && slice.getCount() > mostLayers))
      return;
    auto layered = dyn_cast<ConstantOp>(op);
    bool varies = slice || (layered && layered.getLayers().size() > 1);
    for (Value operand : op->getOperands()) {
      auto producer = constants.find(operand.getDefiningOp());
      // A constant has a tensor for each iteration of the nearest repeat, and of no other.
      if (producer == constants.end() ||
          (producer->second && producer->second != op->getParentOp()))
        return;
      varies |= bool(producer->second);
    }
    constants[op] = varies ? cast<RepeatOp>(op->getParentOp()) : nullptr;
  });
  return constants;
}

} // namespace

DenseSet<Operation *> constantOpsOf(func::FuncOp function) {
  return {llvm::from_range, llvm::make_first_range(findConstants(function))};
}

void splitConstants(ModuleOp module) {
  Expressions expressions(module);
  SmallVector<std::pair<Value, SmallVector<Attribute>>> roots;

  for (func::FuncOp function : programsOf(module)) {
    llvm::MapVector<Operation *, RepeatOp> constants = findConstants(function);
    // A view stays with its user, so that a broadcast is never stored.
    auto stays = [&](Operation *op) {
      return !constants.contains(op) ||
             (isa<ViewOp>(op) && llvm::any_of(op->getUsers(), [&](Operation *user) {
                return !constants.contains(user);
              }));
    };
    for (auto [op, repeat] : constants) {
      expressions.number(op);
      for (Value result : op->getResults()) {
        bool isRoot = llvm::any_of(result.getUsers(), [&](Operation *user) {
          return stays(user) && (!isa<ViewOp>(op) || isa<ViewOp>(user));
        });
        if (!isRoot || isEmpty(result) || isa<ConstantOp>(op))
          continue;
        SmallVector<Attribute> &layers =
            roots.emplace_back(result, SmallVector<Attribute>()).second;
        for (int64_t iteration : llvm::seq<int64_t>(repeat ? int64_t(repeat.getCount()) : 1))
          layers.push_back(expressions.symbolFor(result, iteration));
      }
    }
  }
  for (auto &[value, layers] : roots) {
    OpBuilder ops(value.getDefiningOp());
    value.replaceAllUsesWith(
        ConstantOp::create(ops, value.getLoc(), value.getType(), ops.getArrayAttr(layers)));
  }
  for (func::FuncOp function : programsOf(module))
    tidy(function);
}

} // namespace tilec::graph
