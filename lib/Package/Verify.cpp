#include "tilec/Package/Verify.h"

#include "Checks.h"
#include "tilec/Package/Cost.h"
#include "tilec/Support/Limits.h"
#include "tilec/Support/Text.h"
#include "tilec/Target/Elements.h"
#include "tilec/Timetable/Checker.h"

namespace tilec {
namespace {

/// How many times the step names a tile, when lists and sets are written out.
int64_t tileUses(const Step &step) {
  int64_t uses = 0;
  if (const auto *compute = std::get_if<ComputeStep>(&step))
    for (const auto &[tiles, call, origin] : compute->calls)
      uses += std::ssize(tiles) * (std::ssize(call.reads) + std::ssize(call.writes));
  if (const auto *exchange = std::get_if<ExchangeStep>(&step))
    for (const TransferGroup &group : exchange->groups)
      for (const Transfer &transfer : group.transfers)
        uses += 1 + std::ssize(group.receiversOf(transfer));
  return uses;
}

/// A small file can name many tiles many times, and checking it must still end soon.
void checkWork(const Executable &executable) {
  int64_t steps = 0, uses = 0;
  for (const Program &program : executable.programs)
    for (const Step &step : program.steps) {
      ++steps;
      uses += tileUses(step);
    }
  int64_t tiles = executable.target.totalTiles();
  if (steps * tiles > limits::tileSteps)
    fail("it has {} steps for {} tiles, and the limit is {} for their product", withCommas(steps),
         withCommas(tiles), withCommas(limits::tileSteps));
  if (uses > limits::tileUses)
    fail("it has {} operands and ends of transfers on all tiles, and the limit is {}",
         withCommas(uses), withCommas(limits::tileUses));
}

ByteRange dataMemory(const Target &target, const Program &program) {
  ReservedBytes reserved = reservedBytes(target, program);
  if (reserved.floor > target.region1Base)
    fail("code ({} bytes) and exchange tables ({} bytes) overflow region 0 by {} bytes",
         withCommas(reserved.code), withCommas(reserved.tables),
         withCommas(reserved.floor - target.region1Base));
  return {reserved.floor, target.memoryLimit};
}

bool gemmSharesElement(const Target &target, const Call &call, const Placer &place) {
  return ElementMap(target).share(place(extentOf(call, Access::Read, 0), call.reads[0].advance),
                                  place(extentOf(call, Access::Write, 0), call.writes[0].advance));
}

void checkGemmElements(const Target &target, const Call &call, const Placer &place) {
  if (gemmSharesElement(target, call, place))
    fail("a gemm's left operand and output share a memory element");
}

void checkHazards(const Target &target, const Deliveries &deliveries, const Placer &place) {
  if (std::optional<Hazard> hazard = findHazard(target, deliveries, place))
    fail("tile {}: {:#x} is written, and also read or written, in one phase", hazard->tile,
         hazard->address);
}

/// Either every transfer of an executable has a start, or none has.
bool hasAnyStart(const Executable &executable) {
  for (const Program &program : executable.programs)
    for (const Step &step : program.steps)
      if (const auto *phase = std::get_if<ExchangeStep>(&step))
        for (const TransferGroup &group : phase->groups)
          if (std::ranges::any_of(group.transfers, [](const Transfer &t) { return t.start != -1; }))
            return true;
  return false;
}

ByteRange onFirstIteration(ByteRange range, const Shape &) { return range; }

/// Checks where one step's data lies.
struct PlacementChecker {
  const Target &target;
  const ResidentMap &residents;
  ByteRange memory;
  const Shape &repeats;
  bool isTimetabled;

  void operator()(const ComputeStep &step) const {
    for (const TileCall &tileCall : step.calls) {
      const Call &call = tileCall.call;
      for (Access access : {Access::Read, Access::Write})
        for (size_t index = 0; index < operandsOf(call, access).size(); ++index)
          checkOperand(tileCall, access, index);
      if (call.kernel == Kernel::Gemm)
        checkGemmElements(target, call, onFirstIteration);
    }
  }

  void operator()(const ExchangeStep &step) const {
    Deliveries deliveries(step);
    checkTransfers(target, deliveries, repeats, memory, residents);
    checkHazards(target, deliveries, onFirstIteration);
    if (isTimetabled)
      timetable::check({target, step.groups, repeats}, timetable::Iterations::First);
  }

  void operator()(const HostStep &step) const {
    for (const HostGroup &group : step.groups)
      for (const HostRun &run : group.runs) {
        ByteRange range = {run.address, run.address + run.bytes};
        checkInside(range, memory);
        if (!readsTiles(step.purpose))
          residents.checkWritable(run.tile, range);
      }
  }

  void operator()(const RepeatStep &) const {}
  void operator()(const EndStep &) const {}

  void checkOperand(const TileCall &tileCall, Access access, size_t index) const try {
    const Call &call = tileCall.call;
    const Operand &operand = operandsOf(call, access)[index];
    checkAdvance(operand.advance, repeats, alignmentOf(call, operand));
    ByteRange range = sweep(extentOf(call, access, index), operand.advance, repeats);
    checkInside(range, memory);
    if (access == Access::Read)
      return;
    if (call.kernel == Kernel::Gemm && range.begin < target.region1Base)
      fail("at {:#x} it lies outside region 1", range.begin);
    for (int32_t tile : tileCall.tiles)
      residents.checkWritable(tile, range);
  } catch (const Error &error) {
    fail("{}: {} {}: {}", nameOf(tileCall.call.kernel), nameOf(access), index, error.what());
  }
};

/// Runs `check` for each iteration of those repeats in which any of `advances` moves.
void checkEachIteration(const Shape &repeats, std::span<const Shape *const> advances,
                        const std::function<void(const Placer &)> &check) {
  Shape counts(repeats.size(), 1), iterations(repeats.size());
  for (const Shape *strides : advances)
    for (size_t loop = 0; loop < strides->size(); ++loop)
      if ((*strides)[loop] != 0)
        counts[loop] = repeats[loop];
  auto place = [&](ByteRange range, const Shape &strides) {
    int64_t distance = advanced(strides, iterations);
    return ByteRange{range.begin + distance, range.end + distance};
  };
  auto describe = [&] {
    std::string text = "iteration ";
    for (size_t loop = 0; loop < iterations.size(); ++loop)
      text += fmt::format("{}{}", loop ? ", " : "", iterations[loop]);
    return text;
  };
  do
    within(describe, [&] { check(place); });
  while (nextPosition(iterations, counts));
}

/// What holds for all iterations taken together holds for each, which is the usual case.
void checkIterations(const Target &target, const Step &step, const Shape &repeats) {
  Placer onAll = [&](ByteRange range, const Shape &strides) {
    return sweep(range, strides, repeats);
  };
  if (const auto *compute = std::get_if<ComputeStep>(&step)) {
    for (const auto &[tiles, call, origin] : compute->calls)
      if (call.kernel == Kernel::Gemm && gemmSharesElement(target, call, onAll))
        checkEachIteration(repeats, {{&call.reads[0].advance, &call.writes[0].advance}},
                           [&](const Placer &place) { checkGemmElements(target, call, place); });
  } else if (const auto *exchange = std::get_if<ExchangeStep>(&step)) {
    Deliveries deliveries(*exchange);
    std::vector<const Shape *> advances;
    for (const TransferGroup &group : exchange->groups)
      if (!group.transfers.empty())
        advances.insert(advances.end(), {&group.sourceAdvance, &group.destinationAdvance});
    if (findHazard(target, deliveries, onAll))
      checkEachIteration(repeats, advances,
                         [&](const Placer &place) { checkHazards(target, deliveries, place); });
    if (exchange->hasTimetable())
      timetable::check({target, exchange->groups, repeats}, timetable::Iterations::All);
  }
}

} // namespace

void verify(const Executable &executable) {
  const Target &target = executable.target;
  verify(target);
  checkIndices(executable);
  checkWork(executable);
  ResidentMap residents(executable);
  bool isTimetabled = hasAnyStart(executable);
  for (const Program &program : executable.programs) {
    ByteRange memory = dataMemory(target, program);
    residents.checkAllInside(memory);
    std::vector<Shape> repeats = enclosingRepeats(program);
    checkSteps(program, [&](size_t index) {
      std::visit(PlacementChecker{target, residents, memory, repeats[index], isTimetabled},
                 program.steps[index]);
    });
  }
}

void verifyIterations(const Executable &executable, const Program &program) {
  std::vector<Shape> repeats = enclosingRepeats(program);
  checkSteps(program, [&](size_t index) {
    if (!repeats[index].empty())
      checkIterations(executable.target, program.steps[index], repeats[index]);
    if (const auto *host = std::get_if<HostStep>(&program.steps[index]);
        host && host->purpose == Purpose::Load)
      checkLoadedOnce(executable, program, index);
  });
  checkDeliveredOnce(program);
  std::ranges::for_each(executable.state, checkHeldOnce);
}

} // namespace tilec
