#include "tilec/Dialect/Tile/IR/TileOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "tilec/Dialect/Tile/IR/dialect-defs.inc"
static mlir::ParseResult parseAllSizes(mlir::OpAsmParser &parser, size_t count,
                                       llvm::SmallVectorImpl<mlir::Type> &types) {
  if (parser.parseOptionalColonTypeList(types))
    return mlir::failure();
  if (types.empty())
    types.assign(count, tilec::tile::BufferType::get(parser.getContext(), 0));
  return mlir::success(types.size() == count);
}

static mlir::ParseResult parseAllSizes(mlir::OpAsmParser &parser,
                                       llvm::ArrayRef<mlir::OpAsmParser::UnresolvedOperand> buffers,
                                       llvm::SmallVectorImpl<mlir::Type> &types) {
  return parseAllSizes(parser, buffers.size(), types);
}

template <typename... Types>
static mlir::ParseResult parseSizes(mlir::OpAsmParser &parser, Types &...each) {
  llvm::SmallVector<mlir::Type> types;
  if (parseAllSizes(parser, sizeof...(each), types))
    return parser.emitError(parser.getCurrentLocation(), "expected a type for each buffer");
  size_t next = 0;
  ((each = types[next++]), ...);
  return mlir::success();
}

static void printAllSizes(mlir::OpAsmPrinter &printer, mlir::Operation *, mlir::ValueRange,
                          mlir::TypeRange types) {
  if (llvm::any_of(types, [](mlir::Type type) {
        return llvm::cast<tilec::tile::BufferType>(type).getBytes();
      }))
    llvm::interleaveComma(types, printer << ": ");
}

template <typename... Types>
static void printSizes(mlir::OpAsmPrinter &printer, mlir::Operation *op, Types... each) {
  printAllSizes(printer, op, {}, llvm::ArrayRef<mlir::Type>{each...});
}

#define GET_TYPEDEF_CLASSES
#include "tilec/Dialect/Tile/IR/typedef-defs.inc"
#define GET_OP_CLASSES
#include "tilec/Dialect/Tile/IR/op-defs.inc"

namespace tilec {

/// With `buffer`, the layout must also fit in it, from `address` on and on every iteration.
static void verifyPlace(const Layout &layout, Operation *user, Value buffer = nullptr,
                        int64_t address = 0, const Shape &advance = {}) {
  verify(layout);
  Target target = targetOf(user->getParentOfType<ModuleOp>());
  if (int64_t tiles = layout.firstTile ? target.tiles : target.totalTiles();
      layout.points > tiles - layout.firstTile)
    fail("a layout needs {} tiles, of {}", layout.firstTile + layout.points, tiles);
  if (layout.chip >= target.chips)
    fail("a layout lies on chip {}, of {}", layout.chip, target.chips);
  Shape counts;
  for (Operation *op = user; (op = op->getParentOfType<tile::RepeatOp>());)
    counts.insert(counts.begin(), int64_t(cast<tile::RepeatOp>(op).getCount()));
  if (advance.size() > counts.size())
    fail("an address advances with {} repeats, of {}", advance.size(), counts.size());
  auto [low, high] = Linear{address, advance}.range(counts);
  if (int64_t bytes = buffer ? tile::bytesOf(buffer) : 0;
      bytes && (low < 0 || high > bytes - layout.bytes()))
    fail("a shard of {} bytes does not fit its buffer of {}", layout.bytes(), bytes);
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

int64_t bytesOf(Value buffer) {
  auto alloc = buffer.getDefiningOp<AllocOp>();
  return alloc && alloc.getBytes() ? int64_t(*alloc.getBytes())
                                   : cast<BufferType>(buffer.getType()).getBytes();
}

static void verifyWrites(Operation *op) {
  for (Value buffer : op->getOperands())
    if (buffer.getDefiningOp<PinnedOp>() && hasEffect<MemoryEffects::Write>(op, buffer))
      fail("writes a pinned weight");
}

static void verifyResident(Operation *op, const WeightImage &image) {
  tilec::verify(image, op);
  int64_t bytes = bytesOf(op->getResult(0)),
          needed = std::ssize(image.layers) * image.pinnedStride();
  if (bytes && bytes != needed)
    fail("its image has {} bytes, and its buffer {}", needed, bytes);
}

LogicalResult AllocOp::verify() {
  if (bytesOf(*this) < 1 || (getBytes() && getType().getBytes()))
    return emitOpError("needs one size, of at least a byte");
  return success();
}

LogicalResult StateOp::verify() {
  return diagnose(*this, [&] {
    verifyResident(*this, getImage());
    if (getImage().residence != Residence::State)
      fail("needs an image of state");
  });
}

LogicalResult PinnedOp::verify() {
  return diagnose(*this, [&] {
    verifyResident(*this, getImage());
    if (getImage().residence != Residence::Pinned)
      fail("needs a pinned weight");
  });
}

LogicalResult FetchOp::verify() {
  return diagnose(*this, [&] {
    tilec::verify(getImage(), *this);
    verifyPlace(getImage().layout, *this, getDestination());
    if (getImage().isInPlace())
      fail("needs a spread or a streamed weight");
    verifyWrites(*this);
  });
}

LogicalResult MoveOp::verify() {
  return diagnose(*this, [&] {
    const MoveSpec &spec = getSpec();
    verifyPlace(spec.from, *this, getSource(), spec.fromAddress, spec.advance);
    verifyPlace(spec.to, *this, getDestination(), spec.toAddress, spec.toAdvance);
    verifyView(spec.view, spec.from.shape(),
               spec.offsets.empty() ? spec.to.shape() : spec.view.shape());
    if (!spec.offsets.empty() &&
        !llvm::all_equal({spec.offsets.size(), spec.view.digits.size(), spec.to.axes.size()}))
      fail("needs an offset for each axis");
    if (getSource() == getDestination() &&
        (!getSource().getDefiningOp<StateOp>() || spec.fromAddress == spec.toAddress))
      fail("cannot move a buffer onto itself");
    verifyWrites(*this);
  });
}

LogicalResult HostOp::verify() {
  return diagnose(*this, [&] {
    const HostSpec &spec = getSpec();
    verifyPlace(spec.layout, *this, getBuffer(), spec.address);
    verifyWrites(*this);
    if (spec.purpose == Purpose::Load || spec.purpose == Purpose::Store)
      return verifyHostView(*this, spec.port, spec.view, spec.layout.shape());
    auto function = dyn_cast<func::FuncOp>((*this)->getParentOp());
    if (!function || spec.purpose == Purpose::Stream)
      fail("must be an input or an output, outside any repeat");
    verifyView(spec.view, portOf(function, spec.purpose == Purpose::Input, spec.port).shape,
               spec.layout.shape());
  });
}

LogicalResult ComputeOp::verify() {
  return diagnose(*this, [&] {
    tilec::verify(getCalls(), getBuffers().size(), *this);
    verifyWrites(*this);
  });
}

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

void HostOp::getEffects(Effects &effects) {
  if (!readsTiles(getSpec().purpose))
    return void(effects.emplace_back(MemoryEffects::Write::get(), &getBufferMutable()));
  effects.emplace_back(MemoryEffects::Read::get(), &getBufferMutable());
  // The host's own memory.
  effects.emplace_back(MemoryEffects::Write::get());
}

void ComputeOp::getEffects(Effects &effects) {
  for (OpOperand &buffer : getBuffersMutable()) {
    auto isIn = [&](auto side) {
      return llvm::any_of(getCalls(), [&](const TileCall &call) {
        return std::ranges::count(call.call.*side, int32_t(buffer.getOperandNumber()),
                                  &Operand::buffer);
      });
    };
    if (isIn(&Call::reads))
      effects.emplace_back(MemoryEffects::Read::get(), &buffer);
    if (isIn(&Call::writes))
      effects.emplace_back(MemoryEffects::Write::get(), &buffer);
  }
}

} // namespace tilec::tile
