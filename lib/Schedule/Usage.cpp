#include "Usage.h"

#include "tilec/Package/Walk.h"

#include <algorithm>
#include <numeric>

namespace tilec::schedule {

Usage::Usage(const Program &program)
    : touches(program.buffers.size()), stackingRepeats(touches.size()), firstMoments{0},
      ends(program.steps.size()), counts(program.steps.size()) {
  for (const Buffer &buffer : program.buffers)
    isResident.push_back(buffer.resident >= 0);
  int32_t open = -1;
  for (int32_t index = 0; index < std::ssize(program.steps); ++index) {
    const Step &step = program.steps[index];
    if (std::holds_alternative<EndStep>(step)) {
      if (open < 0)
        fail("step {} ends a repeat that never began", index);
      ends[open] = index;
      open = parents[open];
    }
    parents.push_back(open);
    if (std::holds_alternative<RepeatStep>(step))
      open = index;

    const auto *compute = std::get_if<ComputeStep>(&step);
    auto calls = static_cast<int32_t>(compute ? compute->calls.size() : 0);
    computes.push_back(compute != nullptr);
    firstMoments.push_back(firstMoments.back() + std::max(calls, 1));
    recordTouches(step, index);
  }
  if (open >= 0)
    fail("the repeat at step {} has no end", open);
  // A repeat's next step, if only its end, lies inside it.
  std::vector<Shape> repeats = enclosingRepeats(program);
  for (size_t index = 0; index < counts.size(); ++index)
    if (std::holds_alternative<RepeatStep>(program.steps[index]))
      counts[index] = repeats[index + 1].back();
}

void Usage::record(int32_t buffer, const Touch &touch, std::span<const int64_t> advance) {
  if (buffer < 0 || buffer >= std::ssize(touches))
    fail("step {} uses buffer {}, and the program has {}", touch.step, buffer, touches.size());
  touches[buffer].push_back(touch);
  auto moving = std::ranges::find_if(advance, [](int64_t stride) { return stride != 0; });
  if (moving == advance.end())
    return;
  std::vector<int32_t> around;
  for (int32_t repeat = parents[touch.step]; repeat >= 0; repeat = parents[repeat])
    around.insert(around.begin(), repeat);
  if (around.size() < advance.size())
    fail("step {} advances with more repeats than it lies in", touch.step);
  stackingRepeats[buffer].push_back(around[moving - advance.begin()]);
}

void Usage::recordTouches(const Step &step, int32_t index) {
  if (const auto *compute = std::get_if<ComputeStep>(&step)) {
    for (int32_t item = 0; item < std::ssize(compute->calls); ++item) {
      const Call &call = compute->calls[item].call;
      for (int32_t operand = 0; operand < std::ssize(call.reads); ++operand)
        record(call.reads[operand].buffer, {index, item, operand, Access::Read});
      for (int32_t operand = 0; operand < std::ssize(call.writes); ++operand)
        record(call.writes[operand].buffer, {index, item, operand, Access::Write},
               call.writes[operand].advance);
    }
  } else if (const auto *exchange = std::get_if<ExchangeStep>(&step)) {
    for (int32_t item = 0; item < std::ssize(exchange->groups); ++item)
      record(exchange->groups[item].sourceBuffer, {index, item, 0, Access::Read});
    for (int32_t item = 0; item < std::ssize(exchange->groups); ++item)
      record(exchange->groups[item].destinationBuffer, {index, item, 0, Access::Write},
             exchange->groups[item].destinationAdvance);
  } else if (const auto *host = std::get_if<HostStep>(&step)) {
    Access access = readsTiles(host->purpose) ? Access::Read : Access::Write;
    for (int32_t item = 0; item < std::ssize(host->groups); ++item)
      record(host->groups[item].buffer, {index, item, 0, access});
  }
}

int32_t Usage::momentOf(const Touch &touch) const {
  return firstMoments[touch.step] + (computes[touch.step] ? touch.item : 0);
}

int32_t Usage::stepAt(int32_t moment) const {
  auto after = std::ranges::upper_bound(firstMoments, moment);
  return static_cast<int32_t>(after - firstMoments.begin()) - 1;
}

LiveRange Usage::liveRangeOf(int32_t buffer) const {
  if (touches[buffer].empty())
    return {};
  if (isResident[buffer] && std::ranges::count(touches[buffer], Access::Write, &Touch::access) > 0)
    return {0, momentCount() - 1};
  const Touch &first = touches[buffer].front(), &last = touches[buffer].back();
  LiveRange range = {momentOf(first), momentOf(last)};
  for (int32_t repeat = parents[first.step]; repeat >= 0 && ends[repeat] < last.step;
       repeat = parents[repeat])
    range.first = spanOf(repeat).first;
  for (int32_t repeat = parents[last.step]; repeat > first.step; repeat = parents[repeat])
    range.last = spanOf(repeat).last;
  for (int32_t repeat : stackingRepeats[buffer])
    range = {std::min(range.first, spanOf(repeat).first),
             std::max(range.last, spanOf(repeat).last)};
  return range;
}

Shape Usage::countsAround(int32_t step) const {
  Shape around;
  for (int32_t repeat = parents[step]; repeat >= 0; repeat = parents[repeat])
    around.push_back(counts[repeat]);
  std::ranges::reverse(around);
  return around;
}

int64_t arenaBytesOf(const Buffer &buffer) {
  return buffer.resident >= 0 ? 0 : roundUp(std::max<int64_t>(buffer.bytes, 1), bufferAlignment);
}

Shape liveBytesByMoment(const Program &program, const Usage &usage) {
  Shape live(usage.momentCount() + 1);
  for (int32_t buffer = 0; buffer < std::ssize(program.buffers); ++buffer) {
    LiveRange range = usage.liveRangeOf(buffer);
    live[range.first] += arenaBytesOf(program.buffers[buffer]);
    live[range.last + 1] -= arenaBytesOf(program.buffers[buffer]);
  }
  std::partial_sum(live.begin(), live.end(), live.begin());
  live.pop_back();
  return live;
}

} // namespace tilec::schedule
