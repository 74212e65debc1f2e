#include "Bufferisation.h"
#include "tilec/Conversion/Lowerings.h"
#include "tilec/Dialect/Mid/Transforms.h"
#include "tilec/Ops/LocalProgram.h"
#include "tilec/Support/Text.h"

using namespace mlir;

namespace tilec {

namespace {

using mid::layoutOf;

/// A place in a buffer of the tile level.
struct Address {
  Value buffer;
  int64_t offset = 0;
  Shape advance = {};
};

/// The module's state, with the layout in which the first program that uses each group has it.
struct StateLayouts : graph::StateGroups {
  using StateGroups::StateGroups;
  std::map<size_t, Layout> layouts;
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

/// What a moved value is for, as a report calls it.
std::string roleOf(mid::RedistributeOp op) {
  if (op.getReason() != Reason::Inputs)
    return op.getReason() == Reason::PartialSums ? "partial results" : "copy in another layout";
  constexpr std::array attentionRoles = {"query", "key", "value", "bias"};
  for (OpOperand &use : op->getUses()) {
    // The start of a run over chunks lacks some operands, so it numbers the rest differently.
    auto user = dyn_cast<mid::ComputeOp>(use.getOwner());
    if (!user || user.getStart())
      continue;
    Task task = user.getSignature().task;
    if (size_t index = use.getOperandNumber(); task.operands.size() > std::max<size_t>(index, 1))
      return task.kind == TaskKind::Attention ? attentionRoles.at(index)
                                              : fmt::format("operand {}", index);
  }
  return "operand";
}

class Lowering {
public:
  Lowering(func::FuncOp function, const Target &target, StateLayouts &state)
      : target(target), state(state), interface(interfaceOf(function)), places(function, target),
        ops(function), location(function.getLoc()) {
    createSuccessor(ops, function);
    for (auto load : function.getOps<mid::LoadOp>())
      declareState(load, places.placeOf(load), load.getNames());
    for (auto store : function.getOps<mid::StoreOp>())
      declareState(store.getSource(), places.placeOf(store), store.getNames());
  }

  void lower(Block &block) {
    for (Operation &op : block) {
      location = op.getLoc();
      origin = originOf(&op);
      TypeSwitch<Operation *>(&op)
          .Case<mid::InputOp, mid::OutputOp, mid::HostLoadOp, mid::HostStoreOp, mid::ConstantOp,
                mid::RedistributeOp, mid::ComputeOp, mid::RepeatOp>(
              [&](auto typed) { lower(typed); })
          .Case([&](mid::CopyOp op) { copy(op.getSource(), allocate(op, "copy")); })
          .Case([&](mid::StoreOp op) { copy(op.getSource(), places.placeOf(op)); });
    }
  }

private:
  template <typename Op, typename... Args> Op create(Args &&...args) {
    Op op = Op::create(ops, location, std::forward<Args>(args)...);
    setOrigin(op, origin);
    return op;
  }

  template <typename Op> Value createResident(const WeightImage &image) {
    return create<Op>(
        ops.getType<tile::BufferType>(std::ssize(image.layers) * image.pinnedStride()), image);
  }

  Value createBuffer(StringRef name, int64_t bytes, const Layout &grid) {
    return create<tile::AllocOp>(ops.getType<tile::BufferType>(bytes), name, nullptr,
                                 grid.shardCount() * grid.replicaCount());
  }

  void declareState(Value value, const Place &place, ArrayAttr names) {
    std::optional<graph::StateGroups::Position> position = state.find(names.getValue());
    Layout layout = mid::rowLayoutOf(value, names.size());
    if (!position || state.layouts.try_emplace(position->group, layout).first->second != layout)
      throw Error(
          "state that is named together must lie end to end, and have one layout everywhere",
          ExitCode::BadInput, placeOf(value.getLoc()));
    Value &buffer = stateBuffers[position->group];
    if (!buffer) {
      WeightImage image{.view = IndexMap::identity(layout.shape()),
                        .layout = layout,
                        .residence = Residence::State};
      for (graph::ExpressionOp member : state.groups[position->group])
        image.layers.push_back(member.getName().str());
      image.name = image.layers[0] + (image.layers.size() > 1 ? " to " + image.layers.back() : "");
      buffer = createResident<tile::StateOp>(image);
    }
    buffers[place.buffer] = {buffer, position->first * layout.bytes()};
  }

  std::string label(StringRef role) const {
    bool isKnown = size_t(origin) < interface.operations.size();
    return isKnown ? interface.operations[origin].name + " " + role.str() : role.str();
  }

  /// The first value in a buffer names it.
  Place allocate(Value value, StringRef name) {
    Place place = places.placeOf(value);
    const Layout &layout = layoutOf(value);
    if (Address &start = buffers[place.buffer]; !start.buffer)
      start.buffer = createBuffer(name.str() + " " + typeText(layout.shape(), layout.type),
                                  places.buffers[place.buffer].bytes, layout);
    return place;
  }

  Address addressOf(const Place &place) const {
    const Address &start = buffers.at(place.buffer);
    return {start.buffer, start.offset, place.advance};
  }
  Address addressOf(Value value) const { return addressOf(places.placeOf(value)); }

  void move(MoveSpec spec, const Address &from, const Address &to) {
    spec.advance = from.advance;
    spec.toAdvance = to.advance;
    spec.fromAddress = from.offset;
    spec.toAddress = to.offset;
    create<tile::MoveOp>(spec, from.buffer, to.buffer);
  }

  void copy(Value value, const Place &to) {
    const Layout &layout = layoutOf(value);
    if (places.placeOf(value) != to)
      move({layout, IndexMap::identity(layout.shape()), layout, {}, 0, Reason::Layout},
           addressOf(value), addressOf(to));
  }

  void lower(mid::InputOp op) {
    ArrayRef<int64_t> ports = op.getPorts();
    Address to = addressOf(
        allocate(op, "input " + interface.inputs[ports[0]].name +
                         (ports.size() > 1 ? " to " + interface.inputs[ports.back()].name : "")));
    Layout layout = mid::rowLayoutOf(op, ports.size());
    for (auto [row, port] : llvm::enumerate(ports))
      create<tile::HostOp>(HostSpec{Purpose::Input, int32_t(port), op.getView(), layout,
                                    to.offset + int64_t(row) * layout.bytes()},
                           to.buffer);
  }

  void lower(mid::OutputOp op) {
    Address from = addressOf(op.getSource());
    Layout layout = op.getRow() ? *layoutOf(op.getSource()).row() : layoutOf(op.getSource());
    create<tile::HostOp>(HostSpec{Purpose::Output, int32_t(op.getPort()), op.getView(), layout,
                                  from.offset + int64_t(op.getRow().value_or(0)) * layout.bytes()},
                         from.buffer);
  }

  void lower(mid::HostLoadOp op) {
    Address to = addressOf(allocate(op, label("operand from the host")));
    create<tile::HostOp>(HostSpec{Purpose::Load, int32_t(op.getArray()), op.getView(), layoutOf(op),
                                  to.offset, op.getAdvance()},
                         to.buffer);
  }

  void lower(mid::HostStoreOp op) {
    const Layout &layout = layoutOf(op.getSource());
    Address from = addressOf(op.getSource());
    // The host reads the same addresses on every iteration.
    if (llvm::any_of(from.advance, std::identity())) {
      Address still{createBuffer(label("result for the host"), layout.bytes(), layout)};
      move({layout, IndexMap::identity(layout.shape()), layout, {}, 0, Reason::Layout},
           std::exchange(from, still), still);
    }
    create<tile::HostOp>(HostSpec{Purpose::Store, int32_t(op.getArray()), op.getView(), layout,
                                  from.offset, op.getAdvance()},
                         from.buffer);
  }

  void lower(mid::ConstantOp op) {
    WeightImage image{.view = op.getView(),
                      .fill = op.getFill(),
                      .layout = layoutOf(op),
                      .residence = op.getResidence(),
                      .perChip = op.getPerChip()};
    for (auto layer : op.getLayers().getAsRange<FlatSymbolRefAttr>())
      image.layers.push_back(layer.getValue().str());
    image.name = image.layers.size() > 1 ? label("weights") : image.layers[0];
    if (image.residence == Residence::Pinned)
      buffers[places.placeOf(op).buffer] = {createResident<tile::PinnedOp>(image)};
    else
      create<tile::FetchOp>(image, addressOf(allocate(op, label("weights"))).buffer, op.getOuter(),
                            op.getHeld());
  }

  void lower(mid::RedistributeOp op) {
    if (places.placeOf(op) == places.placeOf(op.getSources()[0]))
      return;
    Address to = addressOf(allocate(op, label(roleOf(op))));
    Shape offsets(op.getSources().size() > 1 ? layoutOf(op).axes.size() : 0, 0);
    for (auto [piece, source] : llvm::enumerate(op.getSources())) {
      MoveSpec spec{layoutOf(source), op.getView(piece), layoutOf(op),
                    offsets,          op.getFill(),      op.getReason()};
      Address from = addressOf(source);
      if (!offsets.empty())
        offsets[op.getAxis()] += spec.view.shape()[op.getAxis()];
      else if (isFromStage(spec))
        takeWholeChunks(spec, from, depthOf(op));
      move(std::move(spec), from, to);
    }
  }

  static bool isFromStage(const MoveSpec &spec) {
    auto paddedAlike = [](const AxisLayout &a, const AxisLayout &b) {
      return a.period == b.period && a.chunks == b.chunks;
    };
    return spec.view.isIdentity(spec.from.shape()) &&
           llvm::equal(spec.from.axes, spec.to.axes, paddedAlike) &&
           (spec.to.serial || spec.to.chunks() == 1);
  }

  /// A stage's padding is already filled, and moving that too keeps runs long.
  static void takeWholeChunks(MoveSpec &spec, Address &from, size_t depth) {
    if (spec.to.serial) {
      if (depth == 0)
        fail("a move of one chunk needs a user that runs over the chunks");
      from.advance.resize(depth - 1);
      from.advance.push_back(spec.from.storage().chunkBytes);
    }
    spec.from = spec.from.firstChunk();
    spec.to = spec.to.firstChunk();
    spec.view = IndexMap::identity(spec.to.shape());
  }

  void lower(mid::RepeatOp op) {
    for (OpResult result : op.getResults())
      allocate(result,
               result.getResultNumber() < op.getNumOperands() ? "carried" : "stacked results");
    for (auto [initial, result] : llvm::zip(op.getInputs(), op.getResults()))
      copy(initial, places.placeOf(result));

    auto repeat =
        create<tile::RepeatOp>(op.getFirst().value_or(op.getCount()), op.getAdvanceAttr());
    ops.createBlock(&repeat.getRegion());
    lower(*op.getBody());
    ValueRange yields = op.getBody()->back().getOperands();
    for (auto [row, stack] :
         llvm::drop_begin(llvm::zip(yields, op.getResults()), op.getNumOperands()))
      copy(row, places.rowOf(stack, op));
    for (auto [next, result] : llvm::zip(yields.take_front(op.getNumOperands()), op.getResults()))
      copy(next, places.placeOf(result));
    ops.setInsertionPointAfter(repeat);
  }

  void emitCalls(mid::ComputeOp op, const std::vector<LocalCall> &locals, ArrayRef<Address> slots) {
    llvm::SetVector<Value> used;
    std::vector<TileCall> calls;
    for (LocalCall local : locals) {
      for (Operand &operand : llvm::concat<Operand>(local.call.reads, local.call.writes)) {
        const Address &slot = slots[operand.buffer];
        used.insert(slot.buffer);
        operand.buffer = int32_t(llvm::find(used, slot.buffer) - used.begin());
        operand.address += slot.offset;
        operand.advance = slot.advance;
      }
      for (Counter &counter : local.call.counters)
        if (!counter.advance.empty())
          counter.advance.insert(counter.advance.begin(), depthOf(op) - 1, 0);
      if (!local.outerAdvance.empty()) {
        Shape &advance = local.call.counters[0].advance;
        advance.resize(std::max(advance.size(), local.outerAdvance.size()));
        llvm::copy(local.outerAdvance, advance.begin());
      }
      distribute(local, layoutOf(op.getResult(0)), target, origin, calls);
    }
    if (!calls.empty())
      create<tile::ComputeOp>(calls, used.getArrayRef());
  }

  void lower(mid::ComputeOp op) {
    Layouts layouts = layoutsFor(ruleFor(op.getSignature(), op.getChoice()), op.getChoice());
    LocalProgram program =
        localProgram(op.getSignature().task, layouts.operands, layouts.results, target);
    SmallVector<Address> slots;
    auto operand = op.getInputs().begin();
    for (const Layout &layout : layouts.operands)
      slots.push_back(op.getStart() && layout.serial ? Address{} : addressOf(*operand++));
    for (OpResult result : op.getResults()) {
      Place place = allocate(result, label(layouts.partials ? "partial results" : "result"));
      if (OpOperand *tied = op.getTiedOperand(result.getResultNumber()))
        copy(tied->get(), place);
      slots.push_back(addressOf(place));
    }
    if (!op.getStep())
      emitCalls(op, program.before, slots);
    if (op.getStart())
      return;
    for (int64_t bytes : program.scratchBytes)
      slots.push_back({createBuffer(label("scratch"), bytes, layouts.results[0])});
    emitCalls(op, program.body, slots);
  }

  const Target &target;
  StateLayouts &state;
  Interface interface;
  Bufferisation places;
  OpBuilder ops;
  Location location;
  int32_t origin = -1;
  /// Where each buffer of `places` starts.
  std::map<size_t, Address> buffers;
  std::map<size_t, Value> stateBuffers;
};

} // namespace

void convertMidToTile(ModuleOp module) {
  module.getContext()->loadDialect<tile::TileDialect>();
  mid::loopOverChunks(module);
  Target target = targetOf(module);
  StateLayouts state(module);
  for (func::FuncOp function : programsOf(module)) {
    Lowering(function, target, state).lower(function.front());
    function.erase();
  }
}

} // namespace tilec
