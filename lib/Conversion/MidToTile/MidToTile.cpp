#include "tilec/Conversion/Lowerings.h"
#include "tilec/Layout/Move.h"
#include "tilec/Planner/LocalProgram.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilec {

namespace {

using mid::layoutOf;

/// Where a value is.
struct Held {
  Value buffer;
  /// For the weights of a repeat: the bytes from one layer's to the next's.
  Shape advance = {};
};

/// One call for each distinct value that the tiles' counters take.
void distribute(const LocalCall &local, const Layout &grid, const Target &target, int32_t origin,
                std::vector<TileCall> &calls) {
  std::map<int64_t, std::vector<int32_t>> tilesByCounter;
  for (int64_t number = 0, end = grid.shardCount(); number < end; ++number) {
    Shard shard = grid.shard(number);
    int64_t counter = 0;
    for (auto [step, part] : llvm::zip(local.counterSteps, shard.parts))
      counter += step * part;
    tilesByCounter[counter].push_back(grid.tileOf(shard.point, target));
  }
  for (auto &[counter, tiles] : tilesByCounter) {
    llvm::sort(tiles);
    TileCall &call = calls.emplace_back(std::move(tiles), local.call, origin);
    if (counter)
      call.call.counters[0].start += counter;
  }
}

class Lowering {
public:
  Lowering(func::FuncOp function, const Target &target)
      : target(target), interface(interfaceOf(function)), ops(function),
        location(function.getLoc()) {
    createSuccessor(ops, function);
  }

  void lower(Block &block) {
    for (Operation &op : block) {
      location = op.getLoc();
      origin = originOf(&op);
      // A value that is held one chunk at a time is brought inside its user's loop.
      if (op.getNumResults() == 1 && mid::isPlaced(op.getResult(0).getType()) &&
          layoutOf(op.getResult(0)).serial)
        continue;
      TypeSwitch<Operation *>(&op)
          .Case<mid::InputOp, mid::OutputOp, mid::ConstantOp, mid::RedistributeOp, mid::ComputeOp,
                mid::RepeatOp>([&](auto typed) { lower(typed); });
      for (Value operand : op.getOperands())
        --pendingUses[held.lookup(operand).buffer];
    }
  }

private:
  template <typename Op, typename... Args> Op create(Args &&...args) {
    Op op = Op::create(ops, location, std::forward<Args>(args)...);
    setOrigin(op, origin);
    return op;
  }

  std::string label(StringRef role) const {
    bool isKnown = size_t(origin) < interface.operations.size();
    return isKnown ? interface.operations[origin].name + " " + role.str() : role.str();
  }

  Value allocate(const std::string &name, int64_t bytes, const Layout &grid) {
    Value buffer = create<tile::AllocOp>(ops.getType<tile::BufferType>(), name, bytes,
                                         grid.shardCount() * grid.replicaCount());
    owners[buffer] = ops.getBlock();
    return buffer;
  }

  void hold(Value value, Held place) {
    pendingUses[place.buffer] += value.getNumUses();
    held[value] = std::move(place);
  }

  Value holdFresh(Value value, const std::string &name) {
    hold(value, {allocate(name, layoutOf(value).bytes(), layoutOf(value))});
    return held[value].buffer;
  }

  /// Whether nothing needs the buffer after `uses` more uses, in this iteration or a later one.
  bool isSpent(Value buffer, int64_t uses) const {
    return owners.lookup(buffer) == ops.getBlock() && pendingUses.lookup(buffer) == uses;
  }

  void lower(mid::InputOp op) {
    Value buffer = holdFresh(op, "input " + interface.inputs[op.getPort()].name);
    create<tile::HostOp>(
        HostSpec{Purpose::Input, int32_t(op.getPort()), op.getView(), layoutOf(op)}, buffer);
  }

  void lower(mid::OutputOp op) {
    create<tile::HostOp>(
        HostSpec{Purpose::Output, int32_t(op.getPort()), op.getView(), layoutOf(op.getSource())},
        held[op.getSource()].buffer);
  }

  void lower(mid::ConstantOp op) {
    WeightImage image{.view = op.getView(),
                      .fill = op.getFill(),
                      .layout = layoutOf(op),
                      .keeping = op.getKeeping(),
                      .perChip = op.getPerChip()};
    for (auto layer : op.getLayers().getAsRange<FlatSymbolRefAttr>())
      image.layers.push_back(layer.getValue().str());
    image.name = image.layers.size() > 1 ? label("weights") : image.layers[0];
    if (image.keeping != Keeping::Pinned)
      return void(create<tile::FetchOp>(image, holdFresh(op, label("weights"))));
    hold(op, {create<tile::PinnedOp>(ops.getType<tile::BufferType>(), image),
              image.layers.size() > 1 ? Shape{image.pinnedStride()} : Shape()});
  }

  MoveSpec specOf(mid::RedistributeOp op, size_t piece) {
    Value source = op.getSources()[piece];
    MoveSpec spec{layoutOf(source), op.getView(piece), layoutOf(op),        {},
                  op.getFill(),     op.getReason(),    held[source].advance};
    auto paddedAlike = [](const AxisLayout &a, const AxisLayout &b) {
      return a.period == b.period && a.chunks == b.chunks;
    };
    if (op.getSources().size() > 1 || !spec.view.isIdentity(spec.from.shape()) ||
        !llvm::equal(spec.from.axes, spec.to.axes, paddedAlike) ||
        (!spec.to.serial && spec.to.chunks() > 1))
      return spec;

    // The source is a stage. Its padding is already filled, and moving that too keeps runs long.
    if (spec.to.serial) {
      spec.advance.resize(depth - 1);
      spec.advance.push_back(spec.from.storage().chunkBytes);
    }
    spec.from = spec.from.firstChunk();
    spec.to = spec.to.firstChunk();
    spec.view = IndexMap::identity(spec.to.shape());
    return spec;
  }

  /// The buffer of the carried value that `op` yields, if `op` can write straight into it.
  Value carriedBufferFor(mid::RedistributeOp op) const {
    if (!op->hasOneUse() || !isa<mid::YieldOp>(*op->user_begin()))
      return nullptr;
    Value buffer = held.at(op->getBlock()->getArgument(op->use_begin()->getOperandNumber())).buffer;
    return pendingUses.lookup(buffer) == 0 ? buffer : nullptr;
  }

  void lower(mid::RedistributeOp op) {
    MoveSpec first = specOf(op, 0);
    if (op.getSources().size() == 1 && !layoutOf(op).serial &&
        isFree({first.from, first.view, first.to}, target))
      return hold(op, held[op.getSources()[0]]);

    if (Value carried = carriedBufferFor(op))
      hold(op, {carried});
    else
      holdFresh(op, label(op.getReason() == Reason::PartialSums ? "partial results"
                          : op.getReason() == Reason::Inputs    ? "operand"
                                                                : "copy in another layout"));
    Shape offsets(op.getSources().size() > 1 ? first.to.axes.size() : 0, 0);
    for (auto [piece, source] : llvm::enumerate(op.getSources())) {
      MoveSpec spec = specOf(op, piece);
      spec.offsets = offsets;
      create<tile::MoveOp>(spec, held[source].buffer, held[op].buffer);
      if (!offsets.empty())
        offsets[op.getAxis()] += spec.view.shape()[op.getAxis()];
    }
  }

  void copy(Value value, Value into) {
    const Layout &layout = layoutOf(value);
    create<tile::MoveOp>(MoveSpec{layout,
                                  IndexMap::identity(layout.shape()),
                                  layout,
                                  {},
                                  0,
                                  Reason::Layout,
                                  held[value].advance},
                         held[value].buffer, into);
  }

  void lower(mid::RepeatOp op) {
    SmallVector<Value> buffers;
    for (Value initial : op.getInputs()) {
      buffers.push_back(held[initial].buffer);
      if (!isSpent(buffers.back(), 1))
        copy(initial,
             buffers.back() = allocate("carried", layoutOf(initial).bytes(), layoutOf(initial)));
    }
    Block *outside = ops.getBlock();
    enterLoop(int64_t(op.getCount()));
    for (auto [argument, buffer] : llvm::zip(op.getBody()->getArguments(), buffers)) {
      pendingUses[buffer] = 0;
      hold(argument, {buffer});
      // With several carried values, working in place could put one's next value in another's
      // buffer.
      owners[buffer] = buffers.size() == 1 ? ops.getBlock() : nullptr;
    }
    lower(*op.getBody());
    for (auto [next, buffer] : llvm::zip(op.getBody()->back().getOperands(), buffers))
      if (held[next].buffer != buffer)
        copy(next, buffer);
    leaveLoop();
    for (auto [result, initial, buffer] : llvm::zip(op.getResults(), op.getInputs(), buffers)) {
      pendingUses[buffer] = held[initial].buffer == buffer;
      hold(result, {buffer});
      owners[buffer] = outside;
    }
  }

  void enterLoop(int64_t count) {
    ops.createBlock(&create<tile::RepeatOp>(count).getRegion());
    ++depth;
  }

  void leaveLoop() {
    ops.setInsertionPointAfter(ops.getBlock()->getParentOp());
    --depth;
  }

  /// An operand's buffer that the first result may take over, or null.
  Value reusableBuffer(mid::ComputeOp op) {
    for (auto [i, operand] : llvm::enumerate(op.getInputs())) {
      Value buffer = held.lookup(operand).buffer;
      auto sharers = llvm::filter_to_vector(
          op.getInputs(), [&](Value other) { return held.lookup(other).buffer == buffer; });
      if (worksInPlace(op.getSignature().task, i) && isSpent(buffer, std::ssize(sharers)) &&
          llvm::all_of(sharers,
                       [&](Value other) { return layoutOf(other) == layoutOf(op.getResult(0)); }))
        return buffer;
    }
    return nullptr;
  }

  void emitCalls(mid::ComputeOp op, const std::vector<LocalCall> &locals, ArrayRef<Value> scratch) {
    SmallVector<Held> slots;
    for (Value value : llvm::concat<Value>(llvm::to_vector(op.getInputs()),
                                           llvm::to_vector_of<Value>(op.getResults())))
      slots.push_back(held.lookup(value));
    for (Value buffer : scratch)
      slots.push_back({buffer});

    llvm::SetVector<Value> buffers;
    std::vector<TileCall> calls;
    for (LocalCall local : locals) {
      for (Operand &operand : llvm::concat<Operand>(local.call.reads, local.call.writes)) {
        const Held &slot = slots[operand.buffer];
        buffers.insert(slot.buffer);
        operand.buffer = int32_t(llvm::find(buffers, slot.buffer) - buffers.begin());
        operand.advance = slot.advance;
      }
      for (Counter &counter : local.call.counters)
        if (!counter.advance.empty())
          counter.advance.insert(counter.advance.begin(), depth - 1, 0);
      distribute(local, layoutOf(op.getResult(0)), target, origin, calls);
    }
    if (!calls.empty())
      create<tile::ComputeOp>(calls, buffers.getArrayRef());
  }

  void lower(mid::ComputeOp op) {
    Layouts layouts = layoutsFor(ruleFor(op.getSignature(), op.getChoice()), op.getChoice());
    LocalProgram program =
        localProgram(op.getSignature().task, layouts.operands, layouts.results, target);
    Value reused = reusableBuffer(op);
    for (OpResult result : op.getResults())
      if (reused && result.getResultNumber() == 0)
        hold(result, {reused});
      else
        holdFresh(result, label(layouts.partials ? "partial results" : "result"));
    auto scratch = llvm::map_to_vector(program.scratchBytes, [&](int64_t bytes) {
      return allocate(label("scratch"), bytes, layouts.results[0]);
    });

    emitCalls(op, program.before, scratch);
    if (program.chunks > 1)
      enterLoop(program.chunks);
    for (Value operand : op.getInputs())
      if (layoutOf(operand).serial)
        TypeSwitch<Operation *>(operand.getDefiningOp())
            .Case<mid::ConstantOp, mid::RedistributeOp>([&](auto typed) { lower(typed); });
    emitCalls(op, program.body, scratch);
    if (program.chunks > 1)
      leaveLoop();
  }

  const Target &target;
  Interface interface;
  OpBuilder ops;
  Location location;
  int32_t origin = -1;
  size_t depth = 0;
  DenseMap<Value, Held> held;
  /// For each buffer: the uses yet to come of the values in it, and the block that may overwrite
  /// it.
  DenseMap<Value, int64_t> pendingUses;
  DenseMap<Value, Block *> owners;
};

} // namespace

void convertMidToTile(ModuleOp module) {
  module.getContext()->loadDialect<tile::TileDialect>();
  Target target = targetOf(module);
  for (func::FuncOp function : programsOf(module)) {
    Lowering(function, target).lower(function.front());
    function.erase();
  }
}

} // namespace tilec
