#include "tilec/Dialect/Module.h"
#include "tilec/Support/Limits.h"

using namespace mlir;

namespace tilec {

static constexpr StringLiteral targetAttr = "tilec.target", interfaceAttr = "tilec.interface",
                               deploymentAttr = "tilec.deployment", spillsAttr = "tilec.spills";

Target targetOf(ModuleOp module) {
  Attribute attr = module->getAttr(targetAttr);
  Target target = attr ? fromAttribute<Target>(attr) : Target{};
  verify(target);
  return target;
}

int64_t tilesAround(Operation *op) {
  return targetOf(op->getParentOfType<ModuleOp>()).totalTiles();
}

void setTarget(ModuleOp module, const Target &target) {
  module->setAttr(targetAttr, toAttribute(module.getContext(), target));
}

Deployment deploymentOf(ModuleOp module) {
  Attribute attr = module->getAttr(deploymentAttr);
  Deployment deployment = attr ? fromAttribute<Deployment>(attr) : Deployment{};
  const auto &[replicas, stages, parts, microbatches] = deployment.mesh;
  for (int64_t count : {replicas, stages, parts})
    checkRange("a size of the mesh", count, 1, limits::chips);
  if (deployment.chips)
    checkRange("the number of chips", deployment.chips, deployment.mesh.chips(), limits::chips);
  return deployment;
}

void setDeployment(ModuleOp module, const Deployment &deployment) {
  module->setAttr(deploymentAttr, toAttribute(module.getContext(), deployment));
}

Target machineOf(ModuleOp module) {
  Target machine = targetOf(module);
  machine.chips = std::max(machine.chips, deploymentOf(module).chips);
  return machine;
}

std::vector<SpillInfo> spillsOf(ModuleOp module) {
  Attribute attr = module->getAttr(spillsAttr);
  return attr ? fromAttribute<std::vector<SpillInfo>>(attr) : std::vector<SpillInfo>();
}

void setSpills(ModuleOp module, const std::vector<SpillInfo> &spills) {
  if (spills.empty())
    module->removeAttr(spillsAttr);
  else
    module->setAttr(spillsAttr, toAttribute(module.getContext(), spills));
}

int64_t elementsOfHostArray(Operation *op, int64_t array) {
  Shape elements;
  if (auto function = op->getParentOfType<func::FuncOp>()) {
    Interface interface = interfaceOf(function);
    for (const Port &port : llvm::concat<Port>(interface.inputs, interface.outputs))
      elements.push_back(product(port.shape));
    for (const SpillInfo &spill : spillsOf(op->getParentOfType<ModuleOp>()))
      elements.push_back(spill.elements);
  }
  if (size_t(array) >= elements.size())
    fail("the host has no array {}", array);
  return elements[array];
}

int64_t bytesOf(const TensorType &type) {
  return checkedMul(product(type.shape), sizeOf(type.element));
}

Interface interfaceOf(func::FuncOp function) {
  if (Attribute attr = function->getAttr(interfaceAttr))
    return fromAttribute<Interface>(attr);
  auto portsOf = [](TypeRange types, std::string_view stem) {
    std::vector<Port> ports;
    for (Type type : types) {
      auto tensor = dyn_cast<RankedTensorType>(type);
      if (!tensor)
        fail("a program's arguments and results must be ranked tensors");
      ports.push_back({fmt::format("{}_{}", stem, ports.size()),
                       scalarTypeOf(tensor.getElementType()), tensor.getShape().vec()});
    }
    return ports;
  };
  auto stateIn = [](ArrayAttr attrs) {
    return attrs ? llvm::count_if(attrs.getAsRange<DictionaryAttr>(),
                                  [](DictionaryAttr own) { return own.contains("tilec.state"); })
                 : 0;
  };
  return {
      0,
      portsOf(function.getArgumentTypes().drop_back(stateIn(function.getArgAttrsAttr())), "input"),
      portsOf(function.getResultTypes().drop_back(stateIn(function.getResAttrsAttr())), "output")};
}

Port portOf(func::FuncOp function, bool isInput, uint64_t number) {
  if (auto fields = function->getAttrOfType<DictionaryAttr>(interfaceAttr))
    if (auto ports = fields.getAs<ArrayAttr>(isInput ? "inputs" : "outputs");
        ports && number < ports.size())
      return fromAttribute<Port>(ports[number]);
  Interface interface = interfaceOf(function);
  const std::vector<Port> &ports = isInput ? interface.inputs : interface.outputs;
  if (number >= ports.size())
    fail("there is no port {}", number);
  return ports[number];
}

void setInterface(func::FuncOp function, const Interface &interface) {
  function->setAttr(interfaceAttr, toAttribute(function.getContext(), interface));
}

func::FuncOp createSuccessor(OpBuilder &builder, func::FuncOp function) {
  auto successor = func::FuncOp::create(builder, function.getLoc(), function.getName(),
                                        builder.getFunctionType({}, {}));
  setInterface(successor, interfaceOf(function));
  builder.setInsertionPointToStart(successor.addEntryBlock());
  builder.setInsertionPoint(func::ReturnOp::create(builder, function.getLoc()));
  return successor;
}

SmallVector<func::FuncOp> programsOf(ModuleOp module) {
  return llvm::filter_to_vector(module.getOps<func::FuncOp>(),
                                [](func::FuncOp function) { return !function.isExternal(); });
}

Type mlirTypeOf(MLIRContext *context, ScalarType type) {
  switch (type) {
  case ScalarType::F8E4M3:
    return Float8E4M3FNUZType::get(context);
  case ScalarType::F8E5M2:
    return Float8E5M2FNUZType::get(context);
  case ScalarType::F16:
    return Float16Type::get(context);
  case ScalarType::BF16:
    return BFloat16Type::get(context);
  case ScalarType::F32:
    return Float32Type::get(context);
  case ScalarType::F64:
    return Float64Type::get(context);
  default:
    return IntegerType::get(context, type == ScalarType::I1 ? 1 : 8 * sizeOf(type));
  }
}

ScalarType scalarTypeOf(Type type) {
  using enum ScalarType;
  if (type.isF32())
    return F32;
  if (type.isIndex())
    return I64;
  for (ScalarType known : {F16, F64, BF16, F8E4M3, F8E5M2})
    if (type == mlirTypeOf(type.getContext(), known))
      return known;
  for (ScalarType known : {I1, I8, I16, I32, I64})
    if (type.isInteger(known == I1 ? 1 : 8 * sizeOf(known)))
      return known;
  std::string text;
  llvm::raw_string_ostream(text) << type;
  fail("the machine has no type {}", text);
}

RankedTensorType mlirTypeOf(MLIRContext *context, const TensorType &type) {
  return RankedTensorType::get(type.shape, mlirTypeOf(context, type.element));
}

TensorType typeOf(Value value) {
  auto type = cast<RankedTensorType>(value.getType());
  return {scalarTypeOf(type.getElementType()), type.getShape().vec()};
}

std::string placeOf(Location location) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "";
  return fmt::format("{}:{}:{}", place.getFilename().str(), place.getLine(), place.getColumn());
}

StringRef ownerOf(Location location) {
  auto name = location->findInstanceOf<NameLoc>();
  return name ? name.getName().strref() : "";
}

} // namespace tilec
