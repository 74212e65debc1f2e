#include "WeightKeeper.h"
#include "tilec/Conversion/Lowerings.h"
#include "tilec/Schedule/Chips.h"
#include "tilec/Support/Parallel.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilec {

namespace {

/// A move or a fetch that waits for its phase.
struct PendingMove {
  std::function<Expansion()> expand;
  /// A buffer, and where in it the tensor lies.
  struct End {
    int32_t buffer;
    int64_t address = 0;
    Shape advance = {};
  } source, destination;
  int32_t origin;
  Reason reason;
  std::optional<HostGroup> stream = {};
  /// How many phases must follow its own.
  int64_t lead = 0;
  Expansion expansion = {};
};

class Expander {
public:
  Expander(func::FuncOp function, const Target &target, WeightKeeper &keeper)
      : target(target), keeper(keeper) {
    Interface interface = interfaceOf(function);
    program = {
        interface.size,       interface.inputs, interface.outputs, {HostStep{Purpose::Input}}, {},
        interface.operations, interface.entry};
    expand(function.front());
    program.steps.emplace_back(std::move(outputs));
  }

  Program program;

private:
  int32_t addBuffer(Buffer buffer) {
    program.buffers.push_back(std::move(buffer));
    return int32_t(program.buffers.size()) - 1;
  }

  int32_t residentBuffer(const WeightImage &weight, const WeightKeeper::Kept &kept, int32_t origin,
                         int64_t layerBytes) {
    int64_t tiles = kept.holders.empty() ? weight.layout.shardCount() * weight.layout.replicaCount()
                                         : std::ssize(kept.holders);
    return addBuffer(
        {weight.name, origin, layerBytes * std::ssize(weight.layers), tiles, kept.resident});
  }

  void addCalls(std::vector<TileCall> calls) {
    if (calls.empty())
      return;
    if (!std::holds_alternative<ComputeStep>(program.steps.back()))
      program.steps.emplace_back(ComputeStep{});
    llvm::move(calls, std::back_inserter(std::get<ComputeStep>(program.steps.back()).calls));
  }

  void expand(Block &block) {
    for (Operation &op : block)
      TypeSwitch<Operation *>(&op)
          .Case<tile::AllocOp, tile::PinnedOp, tile::StateOp, tile::FetchOp, tile::MoveOp,
                tile::HostOp, tile::ComputeOp, tile::RepeatOp>([&](auto typed) { expand(typed); });
    flushMoves();
  }

  void expand(tile::AllocOp op) {
    buffers[op] =
        addBuffer({op.getLabel().str(), originOf(op), tile::bytesOf(op), int64_t(op.getTiles())});
  }

  template <typename Op>
    requires llvm::is_one_of<Op, tile::PinnedOp, tile::StateOp>::value
  void expand(Op op) {
    const WeightImage &weight = op.getImage();
    buffers[op] = residentBuffer(weight, keeper.keep(weight), originOf(op), weight.pinnedStride());
  }

  void expand(tile::FetchOp op) {
    const WeightImage &weight = op.getImage();
    const WeightKeeper::Kept &kept = keeper.keep(weight);
    int64_t piece = kept.pieces.pieceBytes, layer = piece * weight.layout.chunks();
    // The repeats around it, but for the one over its chunks.
    size_t depth = held.size(), around = depth - (depth && weight.layout.serial);
    Shape advance(depth, 0);
    if (around > op.getOuter() && weight.layers.size() > 1)
      advance[around - 1 - op.getOuter()] = layer;
    if (around < depth)
      advance.back() = piece;
    PendingMove move{
        [&] { return tilec::expand(kept.pieces, kept.holders, weight.layout, target); },
        {-1},
        {buffers[op.getDestination()]},
        originOf(op),
        Reason::Weights};
    if (kept.resident >= 0) {
      move.source = {residentBuffer(weight, kept, move.origin, layer), 0, advance};
    } else {
      bool isHeld = op.getHeld() && around;
      int64_t bytes = isHeld ? layer : piece;
      move.source.buffer =
          addBuffer({weight.name + " from the host", move.origin, bytes, std::ssize(kept.holders)});
      HostGroup stream{move.origin, move.source.buffer, kept.section, weight.layout.type, advance};
      for (auto [i, tile] : llvm::enumerate(kept.holders))
        stream.runs.push_back({tile, 0, bytes, {}, int64_t(i) * layer * std::ssize(weight.layers)});
      if (isHeld) {
        stream.sectionAdvance.resize(around - 1);
        std::fill_n(advance.begin(), around, 0);
        move.source.advance = advance;
        held[around - 1].groups.push_back(std::move(stream));
      } else {
        move.stream = std::move(stream);
      }
    }
    pending.push_back(std::move(move));
  }

  void expand(tile::MoveOp op) {
    const MoveSpec &spec = op.getSpec();
    bool isState = op.getDestination().getDefiningOp<tile::StateOp>();
    auto expandMove = [&, isState] {
      return tilec::expand({spec.from, spec.view, spec.to, spec.offsets}, spec.fill, target,
                           !isState);
    };
    pending.push_back({expandMove,
                       {buffers[op.getSource()], spec.fromAddress, spec.advance},
                       {buffers[op.getDestination()], spec.toAddress, spec.toAdvance},
                       originOf(op),
                       spec.reason});
  }

  void expand(tile::HostOp op) {
    const HostSpec &spec = op.getSpec();
    Shape shape;
    if (isPort(spec.purpose)) {
      shape = (spec.purpose == Purpose::Input ? program.inputs : program.outputs)[spec.port].shape;
    } else {
      shape = {elementsOfHostArray(op, spec.port)};
      flushMoves();
      // Each step pays the host's latency, so loads from different arrays share one.
      auto *previous = std::get_if<HostStep>(&program.steps.back());
      if (!previous || previous->purpose != Purpose::Load || spec.purpose != Purpose::Load ||
          std::ranges::count(previous->groups, spec.port, &HostGroup::subject))
        program.steps.emplace_back(HostStep{spec.purpose});
    }
    HostStep &step =
        spec.purpose == Purpose::Output
            ? outputs
            : std::get<HostStep>(spec.purpose == Purpose::Input ? program.steps.front()
                                                                : program.steps.back());
    step.groups.push_back({originOf(op), buffers[op.getBuffer()], spec.port, spec.layout.type,
                           spec.advance, hostRunsTo(spec.layout, spec.view, shape, target)});
    for (HostRun &run : step.groups.back().runs)
      run.address += spec.address;
  }

  void expand(tile::ComputeOp op) {
    flushMoves();
    std::vector<TileCall> calls = std::move(op.getProperties().calls.value);
    for (TileCall &call : calls)
      for (Operand &operand : llvm::concat<Operand>(call.call.reads, call.call.writes))
        operand.buffer = buffers[op.getBuffers()[operand.buffer]];
    addCalls(std::move(calls));
  }

  void expand(tile::RepeatOp op) {
    flushMoves();
    ptrdiff_t start = std::ssize(program.steps);
    program.steps.emplace_back(
        RepeatStep{int64_t(op.getCount()), op.getAdvance().value_or(ArrayRef<int64_t>())});
    held.push_back({Purpose::Stream});
    expand(*op.getBody());
    if (HostStep stream = held.pop_back_val(); !stream.groups.empty())
      program.steps.emplace(program.steps.begin() + start, std::move(stream));
    program.steps.emplace_back(EndStep{});
  }

  /// Replaces an expansion's own buffer numbers by the program's.
  void bind(PendingMove &move) {
    Expansion &expansion = move.expansion;
    const Buffer &into = program.buffers[move.destination.buffer];
    int32_t landing =
        expansion.landingBytes
            ? addBuffer({into.name + ", packed", move.origin, expansion.landingBytes, into.tiles})
            : -1;
    std::array<PendingMove::End, 3> real = {move.source, move.destination, {landing}};
    for (TileCall &call : llvm::concat<TileCall>(expansion.fills, expansion.copies)) {
      call.origin = move.origin;
      for (Operand &operand : llvm::concat<Operand>(call.call.reads, call.call.writes)) {
        const PendingMove::End &end = real[operand.buffer];
        operand.buffer = end.buffer;
        operand.address += end.address;
        operand.advance = end.advance;
      }
    }
    for (TransferGroup &group : expansion.groups) {
      const PendingMove::End &from = move.source, &to = real[group.destinationBuffer];
      group.origin = move.origin;
      group.reason = move.reason;
      group.sourceBuffer = from.buffer;
      group.destinationBuffer = to.buffer;
      group.sourceAdvance = from.advance;
      group.destinationAdvance = to.advance;
      for (Transfer &transfer : group.transfers) {
        transfer.source += int32_t(from.address);
        transfer.destination += int32_t(to.address);
      }
    }
  }

  /// Each move goes as late as it can, so the independent ones share the last phase.
  void flushMoves() {
    parallelFor(std::ssize(pending),
                [&](int64_t i) { pending[i].expansion = pending[i].expand(); });
    int64_t longest = -1;
    for (size_t i = pending.size(); i-- > 0;) {
      for (const PendingMove &later : llvm::drop_begin(pending, i + 1))
        if (later.source.buffer == pending[i].destination.buffer ||
            later.destination.buffer == pending[i].source.buffer)
          pending[i].lead = std::max(pending[i].lead, later.lead + 1);
      longest = std::max(longest, pending[i].lead);
    }
    for (int64_t lead = longest; lead >= 0; --lead) {
      HostStep stream{Purpose::Stream};
      ExchangeStep phase;
      std::vector<TileCall> copies;
      for (PendingMove &move :
           llvm::make_filter_range(pending, [&](const PendingMove &e) { return e.lead == lead; })) {
        bind(move);
        addCalls(std::move(move.expansion.fills));
        llvm::move(move.expansion.groups, std::back_inserter(phase.groups));
        llvm::move(move.expansion.copies, std::back_inserter(copies));
        if (move.stream)
          stream.groups.push_back(std::move(*move.stream));
      }
      if (!stream.groups.empty())
        program.steps.emplace_back(std::move(stream));
      if (!phase.groups.empty())
        program.steps.emplace_back(std::move(phase));
      addCalls(std::move(copies));
    }
    pending.clear();
  }

  const Target &target;
  WeightKeeper &keeper;
  DenseMap<Value, int32_t> buffers;
  std::vector<PendingMove> pending;
  HostStep outputs{Purpose::Output};
  /// For each repeat around the op at hand, the weights that the host sends before it.
  SmallVector<HostStep> held;
};

} // namespace

void convertTileToExchange(ModuleOp module) {
  module.getContext()->loadDialect<exchange::ExchangeDialect>();
  exchange::Image image{{.target = targetOf(module)}};
  WeightKeeper keeper(image, module);
  for (func::FuncOp function : programsOf(module)) {
    image.executable.programs.push_back(
        std::move(Expander(function, image.executable.target, keeper).program));
    function.erase();
  }
  keeper.describeState();
  if (Mesh mesh = deploymentOf(module).mesh; mesh.isPipeline())
    makePipeline(image.executable, mesh.stages);
  exchange::putImage(module, std::move(image));
}

} // namespace tilec
