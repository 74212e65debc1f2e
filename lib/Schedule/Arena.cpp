#include "Arena.h"

#include "tilec/Allocator/Solver.h"

#include <algorithm>

namespace tilec::schedule {
namespace {

/// Translates a program into the allocator's terms.
class ProblemBuilder {
public:
  ProblemBuilder(const Target &target, const Program &program, allocator::AddressRange arena)
      : program(program), slots(program.buffers.size(), -1), region1Base(target.region1Base) {
    problem.arena = arena;
    problem.elements = elementsOf(target);
    // Every resident lies below the arena, so keeping out of its elements is a lower bound.
    aboveResidents = std::min(problem.elements.around(arena.begin - 1).end, arena.end);
  }

  void addBuffers(const Usage &usage) {
    for (int32_t buffer = 0; buffer < std::ssize(slots); ++buffer) {
      LiveRange range = usage.liveRangeOf(buffer);
      if (range.empty() || program.buffers[buffer].resident >= 0)
        continue;
      slots[buffer] = static_cast<int32_t>(problem.buffers.size());
      problem.buffers.push_back({.birth = range.first,
                                 .death = range.last + 1,
                                 .size = arenaBytesOf(program.buffers[buffer]),
                                 .alignment = bufferAlignment});
    }
  }

  void addDemands(const Demands &demands) {
    for (auto [left, out] : demands.mustPart)
      requireApart(left, out);
    for (const auto &[pair, stake] : demands.wishToPart)
      wishApart(pair.first, pair.second, stake);
    for (auto [weights, stake] : demands.wishRegion1)
      wishAbove(weights, region1Base, stake);
  }

  const allocator::Problem &result() const { return problem; }
  /// The buffer's index in the problem, or -1.
  int32_t slotOf(size_t buffer) const { return slots[buffer]; }

private:
  void requireApart(int32_t left, int32_t out) {
    if (left == out || slots[out] < 0)
      fail("a gemm cannot write '{}': its output needs a transient buffer that does not hold its "
           "left operand",
           program.buffers[out].name);
    int64_t &lowest = problem.buffers[slots[out]].allowed.begin;
    lowest = std::max(lowest, region1Base);
    if (slots[left] < 0)
      lowest = std::max(lowest, aboveResidents);
    else
      problem.required.push_back({slots[left], slots[out]});
  }

  void wishApart(int32_t read, int32_t written, int64_t stake) {
    if (slots[read] < 0)
      wishAbove(written, aboveResidents, stake);
    else if (slots[written] < 0)
      wishAbove(read, aboveResidents, stake);
    else if (read != written && stake > 0)
      problem.wished.push_back({slots[read], slots[written], stake});
  }

  void wishAbove(int32_t buffer, int64_t address, int64_t stake) {
    if (slots[buffer] < 0 || address <= problem.arena.begin)
      return;
    allocator::Buffer &wishing = problem.buffers[slots[buffer]];
    wishing.preferred.begin = std::max(wishing.preferred.begin, address);
    wishing.preferenceWeight += stake;
  }

  const Program &program;
  std::vector<int32_t> slots;
  int64_t region1Base, aboveResidents = 0;
  allocator::Problem problem;
};

} // namespace

allocator::Elements elementsOf(const Target &target) {
  return {target.region1Base, target.region0Element, target.region1Element};
}

Arena packArena(const Target &target, const Program &program, const Usage &usage,
                const Demands &demands, int64_t ceiling) {
  int64_t top = target.memoryLimit / bufferAlignment * bufferAlignment;
  ProblemBuilder builder(target, program, {std::min(ceiling, top), top});
  builder.addBuffers(usage);
  builder.addDemands(demands);
  allocator::Solution solution = allocator::allocate(builder.result());

  Arena arena;
  arena.bottom = top - solution.extent;
  arena.shortfall = std::max(solution.shortfall, ceiling - arena.bottom);
  arena.addresses.resize(program.buffers.size());
  for (size_t buffer = 0; buffer < program.buffers.size(); ++buffer)
    if (int32_t slot = builder.slotOf(buffer); slot >= 0)
      arena.addresses[buffer] = solution.addresses[slot];
  return arena;
}

} // namespace tilec::schedule
