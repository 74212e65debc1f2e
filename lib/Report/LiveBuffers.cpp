#include "LiveBuffers.h"

#include <algorithm>
#include <map>

namespace tilec::report {
namespace {

/// Counts the distinct bytes of buffers that come lowest first, for each of several sets.
class Coverage {
public:
  explicit Coverage(size_t sets) : bytes(sets), reach(sets) {}

  void add(size_t set, const Buffer &buffer) {
    int64_t end = std::max(reach[set], buffer.address + buffer.bytes);
    bytes[set] += end - std::max(reach[set], buffer.address);
    reach[set] = end;
  }

  Shape bytes;

private:
  Shape reach;
};

bool isLive(const Buffer &buffer, int64_t step) {
  return buffer.firstStep <= step && step <= buffer.lastStep;
}

/// Calls `visit(address, tiles)` with an address inside each buffer that the step writes.
template <typename Visit> void forEachWrite(const Step &step, const Visit &visit) {
  if (const auto *compute = std::get_if<ComputeStep>(&step)) {
    for (const TileCall &call : compute->calls)
      for (const Operand &operand : call.call.writes)
        visit(operand.address, call.tiles);
  } else if (const auto *phase = std::get_if<ExchangeStep>(&step)) {
    for (const TransferGroup &group : phase->groups)
      if (!group.transfers.empty())
        visit(group.transfers.front().destination, group.receiverTiles);
  } else if (const auto *host = std::get_if<HostStep>(&step); host && !readsTiles(host->purpose)) {
    for (const HostGroup &group : host->groups)
      for (const HostRun &run : group.runs)
        visit(run.address, std::span(&run.tile, 1));
  }
}

} // namespace

std::vector<const Buffer *> placedBuffers(const Program &program) {
  std::vector<const Buffer *> buffers;
  for (const Buffer &buffer : program.buffers)
    if (buffer.resident < 0 && buffer.address >= 0)
      buffers.push_back(&buffer);
  std::ranges::stable_sort(buffers, {}, &Buffer::address);
  return buffers;
}

std::vector<std::string> distinctNames(const Program &program) {
  std::map<std::string_view, int64_t> uses, seen;
  for (const Buffer *buffer : placedBuffers(program))
    ++uses[buffer->name];
  std::vector<std::string> names;
  names.reserve(program.buffers.size());
  for (const Buffer &buffer : program.buffers) {
    bool isShared = buffer.address >= 0 && uses[buffer.name] > 1;
    names.push_back(isShared ? fmt::format("{} #{}", buffer.name, ++seen[buffer.name])
                             : buffer.name);
  }
  return names;
}

Shape liveBytesByStep(const Program &program) {
  Coverage live(program.steps.size());
  for (const Buffer *buffer : placedBuffers(program)) {
    int64_t end = std::min<int64_t>(buffer->lastStep + int64_t{1}, std::ssize(program.steps));
    for (int64_t step = std::max(buffer->firstStep, 0); step < end; ++step)
      live.add(step, *buffer);
  }
  return live.bytes;
}

Shape heldBytesByTile(const Target &target, const Program &program, int64_t step) {
  std::vector<const Buffer *> live = placedBuffers(program);
  std::erase_if(live, [&](const Buffer *buffer) { return !isLive(*buffer, step); });

  std::vector writers(live.size(), std::vector<bool>(target.totalTiles()));
  for (int64_t writing = 0; writing < std::ssize(program.steps); ++writing) {
    forEachWrite(program.steps[writing], [&](int64_t address, std::span<const int32_t> tiles) {
      auto written = std::ranges::find_if(live, [&](const Buffer *buffer) {
        return isLive(*buffer, writing) && buffer->address <= address &&
               address < buffer->address + buffer->bytes;
      });
      if (written != live.end())
        for (int32_t tile : tiles)
          writers[written - live.begin()][tile] = true;
    });
  }

  Coverage held(target.totalTiles());
  for (size_t index = 0; index < live.size(); ++index)
    for (int64_t tile = 0; tile < target.totalTiles(); ++tile)
      if (writers[index][tile])
        held.add(tile, *live[index]);
  return held.bytes;
}

} // namespace tilec::report
