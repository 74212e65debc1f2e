#include "tilec/Dialect/Tile/IR/TileOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "tilec/Dialect/Tile/IR/dialect-defs.inc"
#define GET_TYPEDEF_CLASSES
#include "tilec/Dialect/Tile/IR/typedef-defs.inc"
#define GET_OP_CLASSES
#include "tilec/Dialect/Tile/IR/op-defs.inc"

namespace tilec {

/// With `buffer`, the layout must also fit in it.
static void verifyPlace(const Layout &layout, Operation *user, Value buffer = nullptr) {
  verify(layout);
  if (layout.points > tilesAround(user))
    fail("a layout needs {} tiles, of {}", layout.points, tilesAround(user));
  if (int64_t chips = targetOf(user->getParentOfType<ModuleOp>()).chips; layout.chip >= chips)
    fail("a layout lies on chip {}, of {}", layout.chip, chips);
  auto alloc = buffer ? buffer.getDefiningOp<tile::AllocOp>() : nullptr;
  if (alloc && layout.bytes() > int64_t(alloc.getBytes()))
    fail("a shard of {} bytes does not fit its buffer of {}", layout.bytes(), alloc.getBytes());
}

void verify(const WeightImage &image, Operation *user) {
  verifyPlace(image.layout, user);
  if (image.layers.empty())
    fail("a weight needs a constant expression");
  // The package writer looks at the other layers; here it would take quadratic time.
  auto first = dyn_cast_or_null<graph::ExpressionOp>(
      SymbolTable::lookupSymbolIn(user->getParentOfType<ModuleOp>(), image.layers[0]));
  if (!first || elementOf(first.getValue()) != image.layout.type)
    fail("there is no constant expression '{}' of {}", image.layers[0], nameOf(image.layout.type));
  verifyView(image.view, shapeOf(first.getValue()), image.layout.shape());
}

void verify(const std::vector<TileCall> &calls, size_t buffers, Operation *user) {
  int64_t tiles = tilesAround(user);
  for (const TileCall &call : calls) {
    if (call.tiles.empty() || !llvm::is_sorted(call.tiles) || call.tiles[0] < 0 ||
        call.tiles.back() >= tiles)
      fail("a call's tiles must ascend, from 0 to at most {}", tiles - 1);
    if (call.call.writes.empty())
      fail("a call must write something");
    for (const Operand &operand : llvm::concat<const Operand>(call.call.reads, call.call.writes))
      if (size_t(operand.buffer) >= buffers)
        fail("a call names buffer {}, of {}", operand.buffer, buffers);
  }
}

} // namespace tilec

namespace tilec::tile {

void TileDialect::initialize() {
  addTypes<BufferType>();
  addOperations<
#define GET_OP_LIST
#include "tilec/Dialect/Tile/IR/op-defs.inc"
      >();
}

LogicalResult PinnedOp::verify() {
  return diagnose(*this, [&] {
    tilec::verify(getImage(), *this);
    if (getImage().keeping != Keeping::Pinned)
      fail("needs a pinned weight");
  });
}

LogicalResult FetchOp::verify() {
  return diagnose(*this, [&] {
    tilec::verify(getImage(), *this);
    verifyPlace(getImage().layout, *this, getDestination());
    if (getImage().keeping == Keeping::Pinned)
      fail("needs a spread or a streamed weight");
  });
}

LogicalResult MoveOp::verify() {
  return diagnose(*this, [&] {
    const MoveSpec &spec = getSpec();
    verifyPlace(spec.from, *this, getSource());
    verifyPlace(spec.to, *this, getDestination());
    verifyView(spec.view, spec.from.shape(),
               spec.offsets.empty() ? spec.to.shape() : spec.view.shape());
    if (!spec.offsets.empty() &&
        !llvm::all_equal({spec.offsets.size(), spec.view.digits.size(), spec.to.axes.size()}))
      fail("needs an offset for each axis");
    if (getSource() == getDestination())
      fail("cannot move a buffer onto itself");
  });
}

LogicalResult HostOp::verify() {
  return diagnose(*this, [&] {
    const HostSpec &spec = getSpec();
    auto function = dyn_cast<func::FuncOp>((*this)->getParentOp());
    if (!function || spec.purpose == Purpose::Stream)
      fail("must be an input or an output, outside any repeat");
    Interface interface = interfaceOf(function);
    const std::vector<Port> &ports =
        spec.purpose == Purpose::Input ? interface.inputs : interface.outputs;
    if (size_t(spec.port) >= ports.size())
      fail("there is no port {}", spec.port);
    verifyPlace(spec.layout, *this, getBuffer());
    verifyView(spec.view, ports[spec.port].shape, spec.layout.shape());
  });
}

LogicalResult ComputeOp::verify() {
  return diagnose(*this, [&] { tilec::verify(getCalls(), getBuffers().size(), *this); });
}

} // namespace tilec::tile
