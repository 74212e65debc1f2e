#include "tilec/Dialect/Mid/IR/MidOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "tilec/Dialect/Mid/IR/dialect-defs.inc"
/// One port is a number, and several are a list.
static mlir::ParseResult parsePorts(mlir::OpAsmParser &parser, mlir::DenseI64ArrayAttr &ports) {
  int64_t port = 0;
  if (mlir::OptionalParseResult one = parser.parseOptionalInteger(port); one.has_value()) {
    ports = parser.getBuilder().getDenseI64ArrayAttr(port);
    return *one;
  }
  return parser.parseCustomAttributeWithFallback(ports);
}

static void printPorts(mlir::OpAsmPrinter &printer, mlir::Operation *,
                       mlir::DenseI64ArrayAttr ports) {
  if (ports.size() == 1)
    printer << ports[0];
  else
    printer.printStrippedAttrOrType(ports);
}

#define GET_ATTRDEF_CLASSES
#include "tilec/Dialect/Mid/IR/attrdef-defs.inc"
#define GET_OP_CLASSES
#include "tilec/Dialect/Mid/IR/op-defs.inc"

namespace tilec {

static constexpr StringLiteral originAttr = "tilec.origin";

std::span<const std::string_view> enumNames(Residence) {
  static constexpr std::string_view names[] = {"pinned", "spread", "streamed", "state"};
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

void verifyPort(Operation *op, bool isInput, uint64_t port, const IndexMap &view,
                const Layout &layout) {
  auto function = dyn_cast<func::FuncOp>(op->getParentOp());
  if (!function)
    fail("must lie directly in a function");
  verifyView(view, portOf(function, isInput, port).shape, layout.shape());
  if (!view.isInjective() || !layout.replicas.empty() || layout.serial)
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

Layout rowLayoutOf(Value value, size_t count) {
  const Layout &layout = layoutOf(value);
  if (count == 1)
    return layout;
  std::optional<Layout> row = layout.row();
  if (!row || size_t(layout.axes[0].extent) != count)
    fail("needs a stack of {} rows, which lie end to end on each tile", count);
  return *row;
}

RankedTensorType placedType(MLIRContext *context, const Layout &layout) {
  return RankedTensorType::get(layout.shape(), mlirTypeOf(context, layout.type),
                               LayoutAttr::get(context, layout));
}

LogicalResult InputOp::verify() {
  return diagnose(*this, [&] {
    if (getPorts().empty())
      fail("needs a port");
    for (int64_t port : getPorts())
      verifyPort(*this, true, port, getView(), rowLayoutOf(*this, getPorts().size()));
  });
}

LogicalResult OutputOp::verify() {
  return diagnose(*this, [&] {
    Shape shape = shapeOf(getSource());
    if (getRow() && (shape.empty() || shape[0] < 2 || *getRow() >= uint64_t(shape[0])))
      fail("its operand has no row {}", *getRow());
    verifyPort(*this, false, getPort(), getView(),
               rowLayoutOf(getSource(), getRow() ? shape[0] : 1));
  });
}

template <typename Op> static LogicalResult verifyHostAccess(Op op, const Layout &layout) {
  return diagnose(op, [&] {
    verifyHostView(op, int64_t(op.getArray()), op.getView(), layout.shape());
    if (!layout.replicas.empty() || layout.serial)
      fail("the host exchanges each value with one tile, once");
  });
}

LogicalResult HostLoadOp::verify() { return verifyHostAccess(*this, layoutOf(*this)); }

LogicalResult HostStoreOp::verify() { return verifyHostAccess(*this, layoutOf(getSource())); }

static LogicalResult verifyState(Operation *op, Value value, ArrayAttr names,
                                 SymbolTableCollection &symbols) {
  return diagnose(op, [&] {
    if (names.empty())
      fail("needs a name");
    Layout row = rowLayoutOf(value, names.size());
    if (verifyLayers(op, names, std::ssize(names), symbols) != TensorType{row.type, row.shape()})
      fail("has another type than its state");
    if (!row.replicas.empty() || row.chunks() > 1)
      fail("state has neither replicas nor chunks");
  });
}

LogicalResult LoadOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyState(*this, *this, getNames(), symbols);
}

LogicalResult StoreOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyState(*this, getSource(), getNames(), symbols);
}

static bool isStep(Operation *op) { return isa<ComputeOp>(op) && cast<ComputeOp>(op).getStep(); }

LogicalResult ConstantOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto repeat = (*this)->getParentOfType<RepeatOp>();
  if (repeat && layoutOf(*this).serial && llvm::any_of((*this)->getUsers(), isStep))
    repeat = repeat->getParentOfType<RepeatOp>();
  return diagnose(*this, [&] {
    if (getHeld() && (!repeat || getResidence() != Residence::Streamed))
      fail("only a weight that is streamed in a repeat can be held");
    for (uint64_t skipped = 0; repeat && skipped < getOuter(); ++skipped)
      repeat = repeat->getParentOfType<RepeatOp>();
    TensorType type =
        verifyLayers(*this, getLayers(), repeat ? int64_t(repeat.getCount()) : 1, symbols);
    verifyView(getView(), type.shape, shapeOf(*this));
    if (type.element != elementOf(*this))
      fail("has another element type than its expressions");
    if (getResidence() == Residence::Pinned && layoutOf(*this).serial)
      fail("cannot be pinned one chunk at a time");
    if (getResidence() == Residence::State)
      fail("is no state: that is read by 'mid.load'");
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

OpOperand *ComputeOp::getTiedOperand(unsigned result) {
  const Task &task = getSignature().task;
  if (aliasingOf(task, 0) == Aliasing::Must)
    return &getOperation()->getOpOperand(0);
  return getStep() ? &getOperation()->getOpOperand(task.operands.size() + result) : nullptr;
}

LogicalResult ComputeOp::verify() {
  return diagnose(*this, [&] {
    Layouts wanted = checkedLayoutsFor(getSignature(), getChoice());
    Layout first = getNumResults() ? layoutOf(getResult(0)) : Layout{};
    for (Layout &layout : llvm::concat<Layout>(wanted.operands, wanted.results)) {
      layout.chip = first.chip;
      layout.firstTile = first.firstTile;
    }
    bool updates = aliasingOf(getSignature().task, 0) == Aliasing::Must;
    auto repeat = dyn_cast<RepeatOp>((*this)->getParentOp());
    if (getStep() ? getStart() || !repeat || int64_t(repeat.getCount()) != getChoice().chunks
                  : getStart() && updates)
      fail("a step lies in a repeat over its chunks, after a start unless it updates an operand");
    if (getStart())
      std::erase_if(wanted.operands, [](const Layout &layout) { return layout.serial; });
    if (getStep() && !updates)
      llvm::append_range(wanted.operands, wanted.results);
    auto agree = [](ValueRange values, const std::vector<Layout> &layouts) {
      return llvm::equal(llvm::map_range(values, layoutOf), layouts);
    };
    if (!agree(getInputs(), wanted.operands) || !agree(getOutputs(), wanted.results))
      fail("its layouts are not those that its choice gives");
  });
}

static Type rowTypeOf(Type stack, int64_t count) {
  const Layout &layout = cast<LayoutAttr>(cast<RankedTensorType>(stack).getEncoding()).getValue();
  std::optional<Layout> row = layout.row();
  return row && layout.axes[0].extent == count ? placedType(stack.getContext(), *row) : nullptr;
}

LogicalResult RepeatOp::verifyRegions() {
  return diagnose(*this, [&] { verifyRepeatTypes(*this, int64_t(getCount()), rowTypeOf); });
}

LogicalResult SliceOp::verify() {
  auto count = int64_t(cast<RepeatOp>((*this)->getParentOp()).getCount());
  return diagnose(*this, [&] { verifySlice(*this, count, rowTypeOf); });
}

} // namespace tilec::mid
