#include "Footprint.h"
#include "Rewrites.h"
#include "Usage.h"

#include <algorithm>

namespace tilec::schedule {
namespace {

/// A buffer's bytes are those of `source`, this far along.
struct Alias {
  int32_t source = -1;
  int64_t offset = 0;
  Shape advance;
  /// The innermost repeat around the copy, if `advance` is not empty.
  int32_t repeat = -1;

  bool operator==(const Alias &) const = default;
};

void addAdvance(Shape &advance, const Shape &more) {
  advance.resize(std::max(advance.size(), more.size()));
  std::ranges::transform(more, advance, advance.begin(), std::plus());
}

class Forwarder {
public:
  explicit Forwarder(Program &program)
      : program(program), usage(program), gainedReaders(program.buffers.size()) {}

  /// Returns the number of copies dropped.
  int64_t forward(int32_t buffer) {
    if (gainedReaders[buffer] || program.buffers[buffer].resident >= 0)
      return 0;
    std::optional<Alias> alias = aliasOf(buffer);
    if (!alias || !liesInside(buffer, *alias) || !holdsStill(buffer, *alias) ||
        !savesMemory(buffer, *alias) || !readersCanFollow(buffer, *alias))
      return 0;
    gainedReaders[alias->source] = true;
    int64_t dropped = 0;
    for (const Touch &touch : usage.touchesOf(buffer)) {
      if (touch.access == Access::Read) {
        redirect(touch, *alias);
      } else {
        callAt(touch)->tiles.clear();
        ++dropped;
      }
    }
    return dropped;
  }

private:
  TileCall *callAt(const Touch &touch) {
    auto *compute = std::get_if<ComputeStep>(&program.steps[touch.step]);
    return compute ? &compute->calls[touch.item] : nullptr;
  }

  /// If the write is a copy that moves all its bytes the same distance.
  std::optional<Alias> aliasOf(const Touch &write) {
    const TileCall *copy = callAt(write);
    if (!copy || (copy->call.kernel != Kernel::Copy && copy->call.kernel != Kernel::CopyStrided))
      return std::nullopt;
    const Operand &from = copy->call.reads[0], &to = copy->call.writes[0];
    if (from.strides != to.strides || from.times != to.times)
      return std::nullopt;
    Shape advance = relativeAdvance(from.advance, to.advance);
    int32_t repeat = advance.empty() ? -1 : usage.repeatAround(write.step);
    return Alias{from.buffer, from.address - to.address, std::move(advance), repeat};
  }

  /// If all writes agree on one. The bytes that none covers are garbage either way.
  std::optional<Alias> aliasOf(int32_t buffer) {
    std::optional<Alias> common;
    for (const Touch &touch : usage.touchesOf(buffer)) {
      if (touch.access == Access::Read)
        continue;
      std::optional<Alias> alias = aliasOf(touch);
      if (!alias || (common && alias != common))
        return std::nullopt;
      common = std::move(alias);
    }
    return common;
  }

  bool liesInside(int32_t buffer, const Alias &alias) const {
    const Buffer &source = program.buffers[alias.source];
    auto isAligned = [](int64_t bytes) { return bytes % bufferAlignment == 0; };
    if (source.resident >= 0 || !isAligned(alias.offset) ||
        !std::ranges::all_of(alias.advance, isAligned))
      return false;
    Pattern bytes({alias.offset, alias.offset + program.buffers[buffer].bytes});
    // A repeat's next step is the first inside it.
    if (alias.repeat >= 0)
      bytes.repeat(usage.countsAround(alias.repeat + 1), alias.advance);
    return bytes.hull().begin >= 0 && bytes.hull().end <= source.bytes;
  }

  /// Whether the source keeps its value, and the alias its meaning, while the buffer is live.
  bool holdsStill(int32_t buffer, const Alias &alias) const {
    LiveRange life = usage.liveRangeOf(buffer);
    if (alias.repeat >= 0 && usage.outlivesIteration(buffer, alias.repeat))
      return false;
    return std::ranges::none_of(usage.touchesOf(alias.source), [&](const Touch &touch) {
      return touch.access == Access::Write && life.holds(usage.momentOf(touch));
    });
  }

  /// A large source must not be kept alive for the sake of a small part.
  bool savesMemory(int32_t buffer, const Alias &alias) const {
    return program.buffers[alias.source].bytes <= program.buffers[buffer].bytes ||
           usage.liveRangeOf(alias.source).last >= usage.liveRangeOf(buffer).last;
  }

  /// The runs of a store cannot advance on the tiles.
  bool readersCanFollow(int32_t buffer, const Alias &alias) const {
    return alias.advance.empty() ||
           std::ranges::none_of(usage.touchesOf(buffer), [&](const Touch &touch) {
             return std::holds_alternative<HostStep>(program.steps[touch.step]);
           });
  }

  void redirect(const Touch &read, const Alias &alias) {
    Step &step = program.steps[read.step];
    if (TileCall *call = callAt(read)) {
      Operand &operand = call->call.reads[read.operand];
      operand.buffer = alias.source;
      operand.address += alias.offset;
      addAdvance(operand.advance, alias.advance);
    } else if (auto *phase = std::get_if<ExchangeStep>(&step)) {
      TransferGroup &group = phase->groups[read.item];
      group.sourceBuffer = alias.source;
      addAdvance(group.sourceAdvance, alias.advance);
      for (Transfer &transfer : group.transfers)
        transfer.source += static_cast<int32_t>(alias.offset);
    } else {
      HostGroup &group = std::get<HostStep>(step).groups[read.item];
      group.buffer = alias.source;
      for (HostRun &run : group.runs)
        run.address += alias.offset;
    }
  }

  Program &program;
  Usage usage;
  /// `usage` does not list these buffers' new readers, so they cannot be forwarded in turn.
  std::vector<bool> gainedReaders;
};

} // namespace

int64_t forwardCopies(Program &program) {
  Forwarder forwarder(program);
  int64_t dropped = 0;
  for (int32_t buffer = 0; buffer < std::ssize(program.buffers); ++buffer)
    dropped += forwarder.forward(buffer);
  tidySteps(program);
  return dropped;
}

} // namespace tilec::schedule
