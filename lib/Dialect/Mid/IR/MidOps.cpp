#include "tilec/Dialect/Mid/IR/MidOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "tilec/Dialect/Mid/IR/dialect-defs.inc"
#define GET_ATTRDEF_CLASSES
#include "tilec/Dialect/Mid/IR/attrdef-defs.inc"
#define GET_OP_CLASSES
#include "tilec/Dialect/Mid/IR/op-defs.inc"

namespace tilec {

static constexpr StringLiteral originAttr = "tilec.origin";

std::span<const std::string_view> enumNames(Keeping) {
  static constexpr std::string_view names[] = {"pinned", "spread", "streamed"};
  return names;
}

int32_t originOf(Operation *op) {
  auto origin = op->getAttrOfType<IntegerAttr>(originAttr);
  return origin ? int32_t(origin.getValue().getSExtValue()) : -1;
}

void setOrigin(Operation *op, int32_t origin) {
  if (origin >= 0)
    op->setAttr(originAttr, toAttribute(op->getContext(), origin));
}

} // namespace tilec

namespace tilec::mid {

namespace {

/// Gives each layout a short name, since types repeat them.
struct LayoutAliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attr, raw_ostream &name) const override {
    if (!isa<LayoutAttr>(attr))
      return AliasResult::NoAlias;
    name << "layout";
    return AliasResult::FinalAlias;
  }
};

void verifyPort(Operation *op, bool isInput, uint64_t port, const IndexMap &view, Value value) {
  auto function = dyn_cast<func::FuncOp>(op->getParentOp());
  if (!function)
    fail("must lie directly in a function");
  Interface interface = interfaceOf(function);
  const std::vector<Port> &ports = isInput ? interface.inputs : interface.outputs;
  if (port >= ports.size())
    fail("there is no port {}", port);
  verifyView(view, ports[port].shape, shapeOf(value));
  if (!view.isInjective() || !layoutOf(value).replicas.empty() || layoutOf(value).serial)
    fail("the host exchanges each value with one tile, once");
}

} // namespace

void MidDialect::initialize() {
  addInterfaces<LayoutAliases>();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tilec/Dialect/Mid/IR/attrdef-defs.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "tilec/Dialect/Mid/IR/op-defs.inc"
      >();
}

void LayoutAttr::print(AsmPrinter &printer) const {
  records::print(printer << '<', toAttribute(getContext(), getValue()));
  printer << '>';
}

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  Layout layout;
  auto emitError = [&, start = parser.getCurrentLocation()] { return parser.emitError(start); };
  if (parser.parseLess() || parseRecord(parser, layout) || parser.parseGreater() ||
      failed(diagnose(emitError, [&] { tilec::verify(layout); })))
    return {};
  return get(parser.getContext(), layout);
}

bool isPlaced(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  auto layout = tensor ? dyn_cast_or_null<LayoutAttr>(tensor.getEncoding()) : nullptr;
  return layout && type == placedType(type.getContext(), layout.getValue());
}

const Layout &layoutOf(Value value) {
  return cast<LayoutAttr>(cast<RankedTensorType>(value.getType()).getEncoding()).getValue();
}

RankedTensorType placedType(MLIRContext *context, const Layout &layout) {
  return RankedTensorType::get(layout.shape(), mlirTypeOf(context, layout.type),
                               LayoutAttr::get(context, layout));
}

LogicalResult InputOp::verify() {
  return diagnose(*this, [&] { verifyPort(*this, true, getPort(), getView(), *this); });
}

LogicalResult OutputOp::verify() {
  return diagnose(*this, [&] { verifyPort(*this, false, getPort(), getView(), getSource()); });
}

LogicalResult ConstantOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto repeat = (*this)->getParentOfType<RepeatOp>();
  return diagnose(*this, [&] {
    TensorType type =
        verifyLayers(*this, getLayers(), repeat ? int64_t(repeat.getCount()) : 1, symbols);
    verifyView(getView(), type.shape, shapeOf(*this));
    if (type.element != elementOf(*this))
      fail("has another element type than its expressions");
    if (getKeeping() == Keeping::Pinned && layoutOf(*this).serial)
      fail("cannot be pinned one chunk at a time");
  });
}

LogicalResult RedistributeOp::verify() {
  return diagnose(*this, [&] {
    const Layout &to = layoutOf(*this);
    if (getSources().empty() || getViews().size() != getSources().size())
      fail("needs one view for each of at least one source");
    int64_t length = 0;
    for (auto [i, source] : llvm::enumerate(getSources())) {
      const Layout &from = layoutOf(source);
      Shape shape = to.shape();
      if (getSources().size() > 1 && getAxis() < std::min(shape.size(), getView(i).digits.size()))
        length += shape[getAxis()] = product(getView(i).digits[getAxis()]);
      verifyView(getView(i), from.shape(), shape);
      if (from.type != to.type || !from.replicas.empty() || from.serial)
        fail("a source must be whole, without replicas, and of the result's element type");
      if (to.serial && (from.chunks() != to.chunks() || !getView(i).isIdentity(from.shape())))
        fail("a serial result needs a source with the same chunks");
    }
    if (getSources().size() > 1 &&
        (getAxis() >= to.axes.size() || length != to.axes[getAxis()].extent))
      fail("its sources do not add up to its result along axis {}", getAxis());
  });
}

LogicalResult ComputeOp::verify() {
  return diagnose(*this, [&] {
    Layouts wanted = checkedLayoutsFor(getSignature(), getChoice());
    for (Layout &layout : llvm::concat<Layout>(wanted.operands, wanted.results))
      layout.chip = getNumResults() ? layoutOf(getResult(0)).chip : 0;
    auto agree = [](ValueRange values, const std::vector<Layout> &layouts) {
      return llvm::equal(llvm::map_range(values, layoutOf), layouts);
    };
    if (!agree(getInputs(), wanted.operands) || !agree(getOutputs(), wanted.results))
      fail("its layouts are not those that its choice gives");
  });
}

LogicalResult RepeatOp::verifyRegions() {
  return diagnose(*this, [&] { verifyCarriedTypes(*this); });
}

} // namespace tilec::mid
