#include "Idioms.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {

namespace {

StringRef stemOf(StringRef key) {
  auto [stem, last] = key.rsplit('.');
  return last == "weight" || last == "bias" ? stem : key;
}

std::string roleOf(Operation *op) {
  // It keeps the name that the model and its plans know it by.
  if (isa<SegmentsOp>(op))
    return "scatter";
  auto map = dyn_cast<MapOp>(op);
  if (!map)
    return op->getName().stripDialect().str();
  const ScalarProgram &program = map.getProgram().getValue();
  // Such a map is likely to become the gelu kernel, and to keep its name.
  if (OpenMap e(map); geluArgumentOf(e, e.results[0], /*orErf=*/true))
    return "gelu";
  return std::string(nameOf(program.instructions[program.results[0]].opcode));
}

/// Whether a name says only what its op does.
bool isRole(StringRef name) {
  return parseEnum<TaskKind>(name) || parseEnum<Opcode>(name) || name == "concat";
}

/// "attn.q" and "attn.k" make "attn.q+k".
std::string joinNames(ArrayRef<std::string> names) {
  std::string joined;
  StringRef parent = StringRef(names[0]).substr(0, names[0].rfind('.') + 1);
  for (StringRef name : names) {
    if (joined.empty()) {
      joined = name;
    } else if (!name.empty() && name != names[0]) {
      name.consume_front(parent);
      joined += "+" + name.str();
    }
  }
  return joined;
}

} // namespace

std::string weightNameOf(Value constant) {
  DenseSet<Operation *> seen;
  for (Values stack = {constant}; !stack.empty();) {
    Operation *op = stack.pop_back_val().getDefiningOp();
    if (!op || !seen.insert(op).second)
      continue;
    if (auto weight = dyn_cast<WeightOp>(op))
      return stemOf(weight.getKey()).str();
    if (auto literal = dyn_cast<LiteralOp>(op))
      if (auto resource = dyn_cast<DenseResourceElementsAttr>(literal.getValue()))
        return stemOf(resource.getRawHandle().getKey()).str();
    if (isa<ConcatOp>(op) && op->getNumOperands() <= 4 && seen.size() < 16)
      return joinNames(llvm::map_to_vector(op->getOperands(), weightNameOf));
    for (Value operand : llvm::reverse(op->getOperands()))
      stack.push_back(operand);
  }
  return "";
}

void nameOperations(func::FuncOp function) {
  DenseSet<Operation *> constants = constantOpsOf(function);
  llvm::StringMap<int64_t> taken;
  llvm::MapVector<Operation *, size_t> positions;
  function.walk([&](Operation *op) {
    taken[nameOf(op)] = 1;
    positions.try_emplace(op, positions.size());
  });
  for (Operation &op : llvm::make_pointee_range(llvm::make_first_range(positions))) {
    if (constants.contains(&op) || !nameOf(&op).empty() || (!isTask(&op) && !isa<ConcatOp>(op)))
      continue;
    // Without a weight or a module of its own, an op is named after the one that it follows.
    std::string weight;
    Operation *previous = nullptr;
    for (Value operand : op.getOperands()) {
      Operation *producer = termOf(operand).base.getDefiningOp();
      if (constants.contains(producer) && weight.empty())
        weight = weightNameOf(operand);
      else if (producer && !constants.contains(producer) &&
               (!previous ||
                (positions.lookup(previous) < positions.lookup(producer) && !isa<AttentionOp>(op))))
        previous = producer;
    }
    bool ownsWeight = isa<ContractOp, ExactContractOp, NormOp, GatherOp>(op);
    std::string owner = ownsWeight && !weight.empty() &&
                                (ownerOf(op.getLoc()).empty() || StringRef(weight).contains('.'))
                            ? weight
                            : ownerOf(op.getLoc()).str();
    std::string name = owner;
    if (owner.empty() || !ownsWeight) {
      StringRef after = previous ? nameOf(previous).split('/').first.split('#').first : "";
      after = isa<AttentionOp>(op) && after.contains('.') ? after.rsplit('.').first : after;
      owner = !owner.empty() ? owner : !after.empty() && !isRole(after) ? after.str() : weight;
      name = owner + (owner.empty() ? "" : "/") + roleOf(&op);
    }
    for (std::string stem = name; taken.contains(name);)
      name = fmt::format("{}#{}", stem, ++taken[stem]);
    taken[name] = 1;
    setName(&op, name);
  }
}

} // namespace tilec::graph
