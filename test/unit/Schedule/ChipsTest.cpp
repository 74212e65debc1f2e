#include "../Support/Expectations.h"
#include "Builder.h"

#include "tilec/Package/Cost.h"
#include "tilec/Package/Verify.h"
#include "tilec/Schedule/Chips.h"
#include "tilec/Schedule/Consolidate.h"
#include "tilec/Schedule/Link.h"
#include "tilec/Simulator/Simulator.h"

#include <algorithm>
#include <random>

namespace tilec::test {
namespace {

using enum ScalarType;
using Values = std::vector<int32_t>;

/// An item of a batch is one slot on each of two tiles.
constexpr int64_t slot = 32, slotValues = slot / 4, itemValues = 2 * slotValues;
const Tiles both = {0, 1};

/// out = 3a + b + the counter, so that neither the order nor the iteration can be wrong unseen.
Call mix(Operand a, Operand b, Operand out, const Shape &counting = {}, int64_t bytes = slot) {
  Call call{.kernel = Kernel::Map, .width = bytes / 4, .counters = {{1, counting}, {0}}};
  call.program = parseScalarProgram("a = in0:i32; b = in1:i32; n = index0:i32; c = add(a, a); "
                                    "d = add(c, a); e = add(d, b); f = add(e, n); yield f");
  for (Operand *operand : {&a, &b, &out}) {
    operand->type = I32;
    operand->strides = {bytes, 4};
  }
  call.reads = {a, b};
  call.writes = {out};
  return call;
}

/// A loop over microbatches around one over layers, with a random choice of what may surround them.
class Model : public Builder {
public:
  Model(unsigned seed, int64_t microbatches, int64_t layers)
      : Builder(2), random(seed), microbatches(microbatches) {
    // Microbatches may go in either order.
    stride = maybe() ? slot : -slot;
    first = stride > 0 ? 0 : (microbatches - 1) * slot;
    int32_t x = addInput(), masks = addInput(), shared = buffer(slot), results = stack();
    int32_t weights = constant(layers * slot), bias = constant(slot), fetched = buffer(slot);
    int32_t carried = buffer(slot), mask = buffer(slot), swapped = buffer(slot);
    int32_t early = stack(), byLayer = buffer(layers * slot),
            constants = constant(microbatches * slot);
    call(both, mix(at(bias), at(bias), at(shared)));
    if (maybe())
      call(both, fill(at(results), microbatches * slot));

    repeat(microbatches);
    call(both, mix(sliceOf(x), maybe() ? at(bias) : sliceOf(constants), at(carried), {1}));
    call(both, mix(sliceOf(masks), at(shared), at(mask)));
    call(both, mix(at(carried), at(mask), sliceOf(early)));
    repeat(layers);
    exchange(at(weights, 0, {}, {0, slot}), fetched);
    exchange(at(carried), swapped);
    call(both, mix(at(swapped), at(fetched), at(carried), {5, 7}));
    for (const Operand &operand : {at(mask), at(shared), sliceOf(masks), sliceOf(early), at(bias),
                                   at(weights, (layers - 1) * slot, {}, {0, -slot})})
      maybeMix(carried, operand);
    repeat(2);
    Operand half = at(carried, 0, {}, {0, 0, slot / 2});
    call(both, mix(half, at(weights, 0, {}, {0, slot, slot / 2}), half, {0, 1, 1}, slot / 2));
    end();
    call(both, copy(at(carried), at(byLayer, 0, {}, {0, slot}), slot));
    end();
    for (const Operand &operand : {at(mask), at(shared), sliceOf(x), sliceOf(early), at(byLayer)})
      maybeMix(carried, operand);
    call(both, mix(at(carried), at(bias), sliceOf(results), {1}));
    end();

    if (maybe()) {
      repeat(microbatches);
      call(both, mix(sliceOf(results), maybe() ? at(carried) : sliceOf(x), sliceOf(results)));
      end();
    }
    HostStep outputs{Purpose::Output, {addPort(program().outputs, results)}};
    if (maybe())
      outputs.groups.push_back(addPort(program().outputs, maybe() ? early : masks));
    program().steps.emplace_back(outputs);
  }

private:
  bool maybe() { return random() % 2; }
  int32_t stack() { return buffer(microbatches * slot); }
  Operand sliceOf(int32_t stack) const { return at(stack, first, {}, {stride}); }

  int32_t constant(int64_t bytes) {
    int32_t index = resident(both, bytes, maybe());
    executable.residents.back().section = int32_t(executable.sections.size());
    executable.residents.back().offsets = {0, bytes};
    executable.sections.push_back({"weights", 2 * bytes});
    return index;
  }

  HostGroup addPort(std::vector<Port> &ports, int32_t stack) const {
    HostGroup group{.buffer = stack, .subject = int32_t(ports.size()), .type = I32};
    ports.push_back({"port", I32, {microbatches, itemValues}});
    for (int32_t tile : both)
      group.runs.push_back(
          {tile,
           0,
           microbatches * slot,
           {{tile * slotValues, 0, {microbatches, slotValues}, {itemValues, 1}, {slotValues, 1}}}});
    return group;
  }

  int32_t addInput() {
    int32_t index = stack();
    std::get<HostStep>(program().steps[0]).groups.push_back(addPort(program().inputs, index));
    return index;
  }

  void exchange(const Operand &from, int32_t to) {
    phase({send(0, from, {1}, at(to), slot), send(1, from, {0}, at(to), slot)});
  }
  void maybeMix(int32_t into, const Operand &operand) {
    if (maybe())
      call(maybe() ? both : Tiles{1}, mix(at(into), operand, at(into)));
  }

  std::mt19937 random;
  int64_t microbatches, stride = 0, first = 0;
};

/// Of an allocated executable. The inputs are items `firstItem` onward of a batch, and then zeros.
std::vector<Values> simulate(Executable executable, int64_t firstItem = 0, int64_t batch = 16) {
  link(executable);
  verify(executable);
  Values data(1 << 12);
  std::ranges::generate(data, std::mt19937(1));
  std::vector<Tensor> inputs;
  for (const Port &port : executable.programs[0].inputs) {
    Tensor &input = inputs.emplace_back(Tensor::allocate(I32, port.shape));
    for (int64_t index = 0, at = firstItem * itemValues; index < input.elements(); ++index, ++at)
      input.as<int32_t>()[index] = at < batch * itemValues ? data[1000 * inputs.size() + at] : 0;
  }
  Package package{executable};
  for (const Section &section : executable.sections)
    package.sections.push_back(
        std::as_bytes(std::span(data)).subspan(4 * package.sections.size(), section.bytes));
  std::vector<Values> results;
  for (const Tensor &output : Simulator(package, {.check = true}).run(inputs).outputs)
    results.emplace_back(output.as<int32_t>(), output.as<int32_t>() + output.elements());
  return results;
}

Executable allocated(Executable executable) {
  EXPECT_TRUE(allocate(executable).fits);
  return executable;
}

TEST(Pipeline, GivesTheSameResults) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    int64_t stages = 2 + seed % 3, microbatches = 1 + seed / 3 % 4;
    Executable executable = Model(seed, microbatches, stages * (1 + seed / 12 % 2)).executable;
    std::vector<Values> expected = simulate(allocated(executable));
    makePipeline(executable, stages);
    ASSERT_EQ(executable.target.chips, stages);
    ASSERT_EQ(simulate(allocated(executable)), expected) << "seed " << seed;
    ASSERT_TRUE(consolidateAndAllocate(executable).fits);
    checkAllocation(executable);
    ASSERT_EQ(simulate(executable), expected) << "seed " << seed;
  }
}

/// Only tile 1 holds the carried value, in a buffer of twice its size.
Builder plainLayers() {
  Builder builder(2);
  int32_t x = builder.input(4 * slot), y = builder.buffer(4 * slot);
  int32_t carried = builder.buffer(2 * slot), weights = builder.resident({1}, 6 * slot);
  builder.repeat(4);
  builder.call({1}, copy(at(x, 0, {}, {slot}), at(carried), slot));
  builder.repeat(6);
  builder.call({1}, mix(at(carried), at(weights, 0, {}, {0, slot}), at(carried)));
  builder.end();
  builder.call({1}, copy(at(carried), at(y, 0, {}, {slot}), slot));
  builder.end();
  builder.output({y});
  return builder;
}

TEST(Pipeline, StagesHoldAndSendOnlyWhatTheyMust) {
  Executable executable = plainLayers().executable;
  makePipeline(executable, 3);
  const Resident &weights = executable.residents[0];
  EXPECT_EQ(weights.bytes, 2 * slot);
  EXPECT_EQ(weights.tiles, (Tiles{1, 3, 5}));
  EXPECT_EQ(weights.offsets, (Shape{0, 2 * slot, 4 * slot}));
  // Two links in each of 4 + 3 − 1 ticks.
  EXPECT_EQ(costOf(executable.target, executable.programs[0]).exchangedBytes, 6 * 2 * slot);
}

TEST(Pipeline, RefusesOtherForms) {
  Builder builder = plainLayers();
  EXPECT_REFUSED(makePipeline(builder.executable, 4), "4 stages cannot share 6 layers");
  std::vector<Step> &steps = builder.program().steps;
  steps.insert(steps.begin() + 1, ComputeStep{{{{1}, fill(at(2), slot)}}});
  EXPECT_REFUSED(makePipeline(builder.executable, 2), "each microbatch updates it");
  steps[1] = HostStep{Purpose::Load};
  EXPECT_REFUSED(makePipeline(builder.executable, 2), "cannot load");
  steps = {HostStep{Purpose::Input}, HostStep{Purpose::Output}};
  EXPECT_REFUSED(makePipeline(builder.executable, 2), "needs a loop over layers");
}

/// Sends the results through a spill, and has the first input loaded in mid-program.
void addLoadsAndStores(Executable &executable) {
  Program &program = executable.programs[0];
  executable.spills = {{"results", I32, product(program.outputs[0].shape)}};
  HostGroup results = std::get<HostStep>(program.steps.back()).groups[0];
  results.subject = int32_t(program.inputs.size() + program.outputs.size());
  program.steps.insert(program.steps.end() - 1,
                       {HostStep{Purpose::Store, {results}}, HostStep{Purpose::Load, {results}}});
  std::get<HostStep>(program.steps[0]).purpose = Purpose::Load;
  program.steps.insert(program.steps.begin(), HostStep{Purpose::Input});
}

TEST(Replicas, EachTakesTheNextItems) {
  for (unsigned seed = 0; seed < 36; ++seed) {
    int64_t share = 1 + seed % 3, replicas = 2 + seed / 3 % 3;
    Executable executable = Model(seed, share, 2).executable;
    bool spills = seed / 9 == 0;
    if (spills)
      addLoadsAndStores(executable);
    else if (seed % 2)
      makePipeline(executable, 2);
    ASSERT_TRUE(consolidateAndAllocate(executable).fits);

    int64_t batch = share * replicas - (spills ? 0 : seed / 2 % replicas);
    std::vector<Values> expected(executable.programs[0].outputs.size());
    for (int64_t replica = 0; replica < replicas; ++replica) {
      std::vector<Values> part = simulate(executable, replica * share, batch);
      for (size_t port = 0; port < part.size(); ++port)
        std::ranges::copy(part[port], std::back_inserter(expected[port]));
    }
    for (Values &values : expected)
      values.resize(batch * itemValues);

    int64_t cycles = cyclesOnceLinked(executable, executable.programs[0]);
    replicate(executable, replicas, replicas * executable.target.chips + seed % 2, {batch});
    ASSERT_EQ(simulate(executable), expected) << "seed " << seed;
    ASSERT_EQ(cyclesOnceLinked(executable, executable.programs[0]), cycles) << "seed " << seed;
  }
}

TEST(Replicas, RefuseWhatTheyCannotShare) {
  Model model(0, 2, 2);
  addLoadsAndStores(model.executable);
  EXPECT_REFUSED(replicate(model.executable, 2, 2, {3}), "do not divide its batch of 3");
  EXPECT_REFUSED(replicate(model.executable, 3, 2, {6}), "the number of replicas");
  model.state(both, slot);
  EXPECT_REFUSED(replicate(model.executable, 2, 2, {4}), "state");
}

TEST(Replicas, OddChipsLoseTheirPairs) {
  Builder builder(3);
  int32_t from = builder.input(), to = builder.buffer();
  TransferGroup group = send(2, at(from), both, at(to), 256);
  group.transfers[0].paired = true;
  builder.phase({group});
  builder.output({to});
  Executable &executable = builder.executable;
  replicate(executable, 1, 2, {});
  const auto &phase = std::get<ExchangeStep>(executable.programs[0].steps[1]);
  EXPECT_FALSE(phase.groups[0].transfers[0].paired);
  EXPECT_TRUE(phase.hasTimetable());
}

} // namespace
} // namespace tilec::test
