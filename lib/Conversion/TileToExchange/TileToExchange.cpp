#include "WeightKeeper.h"
#include "tilec/Conversion/Lowerings.h"
#include "tilec/Support/Parallel.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilec {

namespace {

/// A move or a fetch that waits for its phase.
struct Errand {
  std::function<Expansion()> expand;
  int32_t source, destination, origin;
  Reason reason;
  Shape advance;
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
        interface.size,      interface.inputs, interface.outputs, {HostStep{Purpose::Input}}, {},
        interface.operations};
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
          .Case<tile::AllocOp, tile::PinnedOp, tile::FetchOp, tile::MoveOp, tile::HostOp,
                tile::ComputeOp, tile::RepeatOp>([&](auto typed) { expand(typed); });
    runErrands();
  }

  void expand(tile::AllocOp op) {
    buffers[op] = addBuffer(
        {op.getLabel().str(), originOf(op), int64_t(op.getBytes()), int64_t(op.getTiles())});
  }

  void expand(tile::PinnedOp op) {
    const WeightImage &weight = op.getImage();
    buffers[op] = residentBuffer(weight, keeper.keep(weight), originOf(op), weight.pinnedStride());
  }

  void expand(tile::FetchOp op) {
    const WeightImage &weight = op.getImage();
    const WeightKeeper::Kept &kept = keeper.keep(weight);
    int64_t piece = kept.pieces.pieceBytes, layer = piece * weight.layout.chunks();
    Shape advance(depth, 0);
    if (depth && weight.layers.size() > 1)
      advance.front() = layer;
    if (depth && weight.layout.serial)
      advance.back() = piece;

    Errand errand{[&] { return tilec::expand(kept.pieces, kept.holders, weight.layout, target); },
                  -1, buffers[op.getDestination()], originOf(op), Reason::Weights};
    if (kept.resident >= 0) {
      errand.source = residentBuffer(weight, kept, errand.origin, layer);
      errand.advance = advance;
    } else {
      errand.source = addBuffer(
          {weight.name + " from the host", errand.origin, piece, std::ssize(kept.holders)});
      errand.stream = {errand.origin, errand.source, kept.section, weight.layout.type, advance};
      for (auto [i, tile] : llvm::enumerate(kept.holders))
        errand.stream->runs.push_back(
            {tile, 0, piece, {}, int64_t(i) * layer * std::ssize(weight.layers)});
    }
    errands.push_back(std::move(errand));
  }

  void expand(tile::MoveOp op) {
    const MoveSpec &spec = op.getSpec();
    errands.push_back({[&] {
                         return tilec::expand({spec.from, spec.view, spec.to, spec.offsets},
                                              spec.fill, target);
                       },
                       buffers[op.getSource()], buffers[op.getDestination()], originOf(op),
                       spec.reason, spec.advance});
  }

  void expand(tile::HostOp op) {
    const HostSpec &spec = op.getSpec();
    bool isInput = spec.purpose == Purpose::Input;
    const Port &port = (isInput ? program.inputs : program.outputs)[spec.port];
    HostStep &step = isInput ? std::get<HostStep>(program.steps.front()) : outputs;
    step.groups.push_back({originOf(op),
                           buffers[op.getBuffer()],
                           spec.port,
                           spec.layout.type,
                           {},
                           hostRunsTo(spec.layout, spec.view, port.shape, target)});
  }

  void expand(tile::ComputeOp op) {
    runErrands();
    std::vector<TileCall> calls = std::move(op.getProperties().calls.value);
    for (TileCall &call : calls)
      for (Operand &operand : llvm::concat<Operand>(call.call.reads, call.call.writes))
        operand.buffer = buffers[op.getBuffers()[operand.buffer]];
    addCalls(std::move(calls));
  }

  void expand(tile::RepeatOp op) {
    runErrands();
    program.steps.emplace_back(RepeatStep{int64_t(op.getCount())});
    ++depth;
    expand(*op.getBody());
    --depth;
    program.steps.emplace_back(EndStep{});
  }

  /// Replaces an expansion's own buffer numbers by the program's.
  void bind(Errand &errand) {
    Expansion &expansion = errand.expansion;
    const Buffer &into = program.buffers[errand.destination];
    int32_t landing =
        expansion.landingBytes
            ? addBuffer({into.name + ", packed", errand.origin, expansion.landingBytes, into.tiles})
            : -1;
    std::array<int32_t, 3> real = {errand.source, errand.destination, landing};
    for (TileCall &call : llvm::concat<TileCall>(expansion.fills, expansion.copies)) {
      call.origin = errand.origin;
      for (Operand &operand : llvm::concat<Operand>(call.call.reads, call.call.writes)) {
        operand.advance = operand.buffer == SourceBuffer ? errand.advance : Shape();
        operand.buffer = real[operand.buffer];
      }
    }
    for (TransferGroup &group : expansion.groups) {
      group.origin = errand.origin;
      group.reason = errand.reason;
      group.sourceBuffer = errand.source;
      group.destinationBuffer = real[group.destinationBuffer];
      group.sourceAdvance = errand.advance;
    }
  }

  /// Each errand goes as late as it can, so the independent ones share the last phase.
  void runErrands() {
    parallelFor(std::ssize(errands),
                [&](int64_t i) { errands[i].expansion = errands[i].expand(); });
    int64_t longest = -1;
    for (size_t i = errands.size(); i-- > 0;) {
      for (const Errand &later : llvm::drop_begin(errands, i + 1))
        if (later.source == errands[i].destination || later.destination == errands[i].source)
          errands[i].lead = std::max(errands[i].lead, later.lead + 1);
      longest = std::max(longest, errands[i].lead);
    }
    for (int64_t lead = longest; lead >= 0; --lead) {
      HostStep stream{Purpose::Stream};
      ExchangeStep phase;
      std::vector<TileCall> copies;
      for (Errand &errand :
           llvm::make_filter_range(errands, [&](const Errand &e) { return e.lead == lead; })) {
        bind(errand);
        addCalls(std::move(errand.expansion.fills));
        llvm::move(errand.expansion.groups, std::back_inserter(phase.groups));
        llvm::move(errand.expansion.copies, std::back_inserter(copies));
        if (errand.stream)
          stream.groups.push_back(std::move(*errand.stream));
      }
      if (!stream.groups.empty())
        program.steps.emplace_back(std::move(stream));
      if (!phase.groups.empty())
        program.steps.emplace_back(std::move(phase));
      addCalls(std::move(copies));
    }
    errands.clear();
  }

  const Target &target;
  WeightKeeper &keeper;
  DenseMap<Value, int32_t> buffers;
  std::vector<Errand> errands;
  HostStep outputs{Purpose::Output};
  size_t depth = 0;
};

} // namespace

void convertTileToExchange(ModuleOp module) {
  module.getContext()->loadDialect<exchange::ExchangeDialect>();
  exchange::Image image{{.target = targetOf(module)}};
  WeightKeeper keeper(image);
  for (func::FuncOp function : programsOf(module)) {
    image.executable.programs.push_back(
        std::move(Expander(function, image.executable.target, keeper).program));
    function.erase();
  }
  exchange::putImage(module, std::move(image));
}

} // namespace tilec
