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

  FlatSymbolRefAttr symbolFor(Value value) {
    FlatSymbolRefAttr &symbol = made[canonical.at(value)];
    if (symbol)
      return symbol;
    std::string stem = weightNameOf(value);
    stem = stem.empty() ? "constant" : stem;
    std::string name = stem;
    while (symbols.lookup(name))
      name = fmt::format("{}#{}", stem, ++suffixes[stem] + 1);
    auto expression = ExpressionOp::create(ops, value.getLoc(), name);
    symbols.insert(expression);

    OpBuilder body = OpBuilder::atBlockEnd(&expression.getRegion().emplaceBlock());
    IRMapping copies;
    for (Operation *op : opsNeededFor(value))
      body.clone(*op, copies);
    YieldOp::create(body, value.getLoc(), copies.lookup(value));
    return symbol = FlatSymbolRefAttr::get(expression);
  }

private:
  SymbolTable symbols;
  OpBuilder ops;
  std::map<std::vector<const void *>, Operation *> firsts;
  DenseMap<Value, Value> canonical;
  DenseMap<Value, FlatSymbolRefAttr> made;
  llvm::StringMap<int64_t> suffixes;
};

} // namespace

DenseSet<Operation *> constantOpsOf(func::FuncOp function) {
  DenseSet<Operation *> constants;
  for (Operation &op : function.front().without_terminator()) {
    // A stored view is stored on the tiles.
    bool isStore = isa<ConcatOp>(op) && op.getNumOperands() == 1;
    if (!isa<RepeatOp>(op) && !isStore && llvm::all_of(op.getOperands(), [&](Value operand) {
          return constants.contains(operand.getDefiningOp());
        }))
      constants.insert(&op);
  }
  return constants;
}

void splitConstants(ModuleOp module) {
  Expressions expressions(module);
  SmallVector<std::pair<Value, FlatSymbolRefAttr>> roots;

  for (func::FuncOp function : programsOf(module)) {
    DenseSet<Operation *> constants = constantOpsOf(function);
    // A view stays with its user, so that a broadcast is never stored.
    auto stays = [&](Operation *op) {
      return !constants.contains(op) ||
             (isa<ViewOp>(op) && llvm::any_of(op->getUsers(), [&](Operation *user) {
                return !constants.contains(user);
              }));
    };
    for (Operation &op : function.front()) {
      if (!constants.contains(&op))
        continue;
      expressions.number(&op);

      for (Value result : op.getResults()) {
        bool isRoot = llvm::any_of(result.getUsers(), [&](Operation *user) {
          return stays(user) && (!isa<ViewOp>(op) || isa<ViewOp>(user));
        });
        if (isRoot && !isEmpty(result) && !isa<ConstantOp>(op))
          roots.emplace_back(result, expressions.symbolFor(result));
      }
    }
  }
  for (auto [value, symbol] : roots) {
    OpBuilder ops(value.getDefiningOp());
    value.replaceAllUsesWith(
        ConstantOp::create(ops, value.getLoc(), value.getType(), ops.getArrayAttr(symbol)));
  }
  for (func::FuncOp function : programsOf(module))
    tidy(function);
}

} // namespace tilec::graph
