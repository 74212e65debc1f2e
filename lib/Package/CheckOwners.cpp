// The host delivers each value to one tile. A tensor may be far larger than the machine, so this
// works on the stretches that blocks name, and never on the tensor's elements.

#include "Checks.h"

#include "tilec/Package/Repeats.h"
#include "tilec/Package/Spills.h"
#include "tilec/Support/Text.h"

#include <algorithm>
#include <map>

namespace tilec {
namespace {

/// docs/limits.md lists it.
constexpr int64_t stretchLimit = int64_t{1} << 27;

/// Consecutive elements that go to one tile. They fit in its memory.
struct Stretch {
  int64_t begin;
  int32_t length, tile;

  int64_t end() const { return begin + length; }
};
using Stretches = std::vector<Stretch>;
using Runs = std::vector<const HostRun *>;

void addStretches(const HostBlock &block, int32_t tile, Stretches &stretches) {
  std::vector<std::pair<int64_t, int64_t>> axes;
  axes.reserve(block.counts.size());
  for (size_t axis = 0; axis < block.counts.size(); ++axis)
    axes.emplace_back(std::abs(block.tensorStrides[axis]), block.counts[axis]);
  std::ranges::sort(axes);
  int64_t length = 1;
  Shape strides, counts;
  for (auto [stride, count] : axes) {
    if (stride <= length) {
      length += (count - 1) * stride;
    } else {
      strides.push_back(stride);
      counts.push_back(count);
    }
  }
  if (product(counts) > stretchLimit - std::ssize(stretches))
    fail("it moves in more than the {} stretches that can be checked", withCommas(stretchLimit));
  int64_t first = sweep({}, block.tensorStrides, block.counts).begin + block.tensorOffset;
  Shape position(counts.size());
  do
    stretches.push_back({first + advanced(strides, position), static_cast<int32_t>(length), tile});
  while (nextPosition(position, counts));
}

/// Ascending.
Stretches stretchesOf(const Runs &runs) {
  Stretches stretches;
  for (const HostRun *run : runs)
    for (const HostBlock &block : run->blocks)
      if (product(block.counts) > 0)
        addStretches(block, run->tile, stretches);
  std::ranges::stable_sort(stretches, {}, &Stretch::begin);
  return stretches;
}

void checkOneOwner(const Stretches &ascending) {
  const Stretch *furthest = nullptr;
  for (const Stretch &stretch : ascending) {
    if (furthest && stretch.begin < furthest->end() && stretch.tile != furthest->tile)
      fail("the host delivers element {} to tiles {} and {}, and may deliver a value to only one",
           stretch.begin, furthest->tile, stretch.tile);
    if (!furthest || stretch.end() > furthest->end())
      furthest = &stretch;
  }
}

void checkOneOwner(const Runs &runs) {
  if (runs.size() > 1)
    checkOneOwner(stretchesOf(runs));
}

/// The part of a load that moves along its tensor with these strides.
struct MovingPart {
  Shape advance;
  Stretches stretches;
  ByteRange hull = {};

  ByteRange hullAt(const Shape &iterations) const {
    int64_t distance = advanced(advance, iterations);
    return {hull.begin + distance, hull.end + distance};
  }
  void mergeInto(Stretches &all, const Shape &iterations) const {
    int64_t distance = advanced(advance, iterations), before = std::ssize(all);
    for (const Stretch &stretch : stretches)
      all.push_back({stretch.begin + distance, stretch.length, stretch.tile});
    std::ranges::inplace_merge(all, all.begin() + before, {}, &Stretch::begin);
  }
};

void checkApart(const MovingPart &a, const MovingPart &b, const Nest &nest) {
  Shape relative(nest.size());
  std::ranges::transform(a.advance, b.advance, relative.begin(), std::minus());
  forEachIteration(nest, relative, [&](const Shape &iterations) {
    if (!a.hullAt(iterations).overlaps(b.hullAt(iterations)))
      return;
    Stretches both;
    a.mergeInto(both, iterations);
    b.mergeInto(both, iterations);
    checkOneOwner(both);
  });
}

void checkLoadOfOneArray(const std::map<Shape, Runs> &runsByAdvance, const Nest &nest) {
  std::vector<MovingPart> parts;
  for (const auto &[advance, runs] : runsByAdvance) {
    MovingPart part{advance, stretchesOf(runs)};
    if (part.stretches.empty())
      continue;
    checkOneOwner(part.stretches);
    part.hull = {part.stretches.front().begin,
                 std::ranges::max(part.stretches, {}, &Stretch::end).end()};
    for (const MovingPart &other : parts)
      checkApart(other, part, nest);
    parts.push_back(std::move(part));
  }
}

} // namespace

void checkDeliveredOnce(const Program &program) {
  std::vector<Runs> runsByPort(program.inputs.size());
  for (const Step &step : program.steps)
    if (const auto *host = std::get_if<HostStep>(&step); host && host->purpose == Purpose::Input)
      for (const HostGroup &group : host->groups)
        for (const HostRun &run : group.runs)
          runsByPort[group.subject].push_back(&run);

  for (size_t index = 0; index < runsByPort.size(); ++index)
    within([&] { return fmt::format("input '{}'", program.inputs[index].name); },
           [&] { checkOneOwner(runsByPort[index]); });
}

void checkLoadedOnce(const Executable &executable, const Program &program, size_t step) {
  Nest nest = nestAround(program, step);
  std::map<int32_t, std::map<Shape, Runs>> runsBySubject;
  for (const HostGroup &group : std::get<HostStep>(program.steps[step]).groups) {
    Shape advance = group.sectionAdvance;
    advance.resize(nest.size());
    Runs &runs = runsBySubject[group.subject][advance];
    for (const HostRun &run : group.runs)
      runs.push_back(&run);
  }
  for (const auto &entry : runsBySubject)
    within(
        [&] { return fmt::format("load '{}'", subjectOf(executable, program, entry.first).name); },
        [&] { checkLoadOfOneArray(entry.second, nest); });
}

void checkHeldOnce(const StateTensor &tensor) {
  Runs runs;
  runs.reserve(tensor.runs.size());
  for (const HostRun &run : tensor.runs)
    runs.push_back(&run);
  within([&] { return fmt::format("state '{}'", tensor.port.name); }, [&] { checkOneOwner(runs); });
}

} // namespace tilec
