#include "tilec/Simulator/Simulator.h"

#include "../Package/Samples.h"

#include <cmath>

using namespace tilec;
using namespace tilec::test;

namespace {

using Floats = std::vector<float>;

Tensor ramp(Shape shape = {Layers::rows, Layers::width}) {
  Tensor tensor = Tensor::allocate(ScalarType::F32, std::move(shape));
  for (int64_t at = 0; at < tensor.elements(); ++at)
    tensor.as<float>()[at] = static_cast<float>(at * 7 % 11 - 5);
  return tensor;
}

Floats valuesOf(const Tensor &tensor) {
  return {tensor.as<float>(), tensor.as<float>() + tensor.elements()};
}

/// Small integers throughout, so f16 is exact.
Floats layersOf(const Tensor &input) {
  Floats x = valuesOf(input), y(x.size());
  for (int64_t layer = 0; layer < Layers::count; ++layer, x = y)
    for (int64_t at = 0; at < std::ssize(x); ++at) {
      y[at] = static_cast<float>(Layers::biasOf(layer, at % 16));
      for (int64_t k = 0; k < 16; ++k)
        y[at] += x[at / 16 * 16 + k] * static_cast<float>(Layers::weight(layer, k, at % 16));
    }
  return x;
}

class Simulation : public testing::Test, protected Layers {
protected:
  Simulator load(SimulatorOptions options = {}) {
    writePackage(folder / "model.pkg", executable, produce);
    return Simulator(loadPackage(folder / "model.pkg"), options);
  }
  RunResult run(const Tensor &input, SimulatorOptions options = {}) {
    return load(options).run({&input, 1});
  }

  /// Makes the rows dynamic, with programs for 8 and 4 of them.
  void addSmallerProgram() {
    program().inputs[0].dynamicAxes = program().outputs[0].dynamicAxes = {0};
    program().size = 8;
    Program larger = program();
    program().size = program().inputs[0].shape[0] = program().outputs[0].shape[0] = 4;
    host(Input).runs[0].blocks[0].counts[0] = host(Output).runs[0].blocks[0].counts[0] = 4;
    executable.programs.insert(executable.programs.begin(), larger);
  }

  TemporaryFolder folder;
};

TEST_F(Simulation, ComputesTheModelRunAfterRun) {
  for (bool check : {false, true}) {
    Simulator simulator = load({.check = check});
    for (int again = 0; again < 2; ++again) {
      RunResult result = simulator.run({{ramp()}});
      EXPECT_EQ(valuesOf(result.outputs[0]), layersOf(ramp()));
      EXPECT_EQ(result.cycles, 57072);
    }
  }
}

TEST_F(Simulation, VersionOneStillRuns) {
  Simulator simulator(loadPackage(TILEC_TEST_DIR "/samples/version-1.pkg"));
  EXPECT_EQ(valuesOf(simulator.run({{ramp()}}).outputs[0]), layersOf(ramp()));
}

TEST_F(Simulation, DroppingAnyTransferChangesTheAnswer) {
  for (auto [index, at] : {std::pair(Send, 0), {Send, 1}, {Return, 0}}) {
    executable = Layers().executable;
    group(index, at).transfers.pop_back();
    EXPECT_NE(valuesOf(run(ramp()).outputs[0]), layersOf(ramp()));
  }
}

TEST_F(Simulation, CheckExposesMemoryThatWasNeverWritten) {
  call(0).accumulate = true;
  auto hasNan = [&](bool check) {
    return std::ranges::any_of(valuesOf(run(ramp(), {.check = check}).outputs[0]),
                               [](float value) { return std::isnan(value); });
  };
  EXPECT_FALSE(hasNan(false));
  EXPECT_TRUE(hasNan(true));
}

TEST_F(Simulation, BrokenRulesAreRefused) {
  group(Send).destinationAdvance = {(matrix - left) / 2};
  EXPECT_TRUE(refuses([&] { run(ramp(), {.check = true}); }, "iteration 2"));
  call(0).writes[0].address = bias;
  EXPECT_TRUE(refuses([&] { load(); }, "outside region 1"));
}

TEST_F(Simulation, WhatCannotRunIsRefusedBeforeItStarts) {
  EXPECT_TRUE(refuses([&] { run(ramp({8, 15})); }, "[8, 15], and the model takes [8, 16]"));
  EXPECT_TRUE(refuses([&] { load().run({}); }, "takes 1 input, and was given 0"));
  program().outputs[0].shape = {1 << 20, 1 << 20};
  EXPECT_TRUE(refuses([&] { run(ramp()); }, "4.40 TB of host memory"));
  call(1).times = {1 << 30};
  EXPECT_TRUE(refuses([&] { run(ramp()); }, "limit for a simulation"));
  executable.hasWeights = false;
  EXPECT_TRUE(refuses([&] { load(); }, "--timing-only"));
}

TEST_F(Simulation, AValueOutsideItsRangeIsPlaced) {
  program().inputs[0] = {"ids", ScalarType::I64, {rows, width}, {}, {0, 99}};
  host(Input).type = ScalarType::I16;
  Tensor ids = Tensor::allocate(ScalarType::I32, {rows, width});
  std::fill_n(ids.as<int32_t>(), ids.elements(), 99);
  EXPECT_NO_THROW(run(ids));
  ids.as<int32_t>()[35] = 100;
  EXPECT_TRUE(refuses([&] { run(ids); }, "input 'ids' has the value 100 at [2, 3]"));
}

TEST_F(Simulation, TheInputsSizePicksTheProgram) {
  addSmallerProgram();
  EXPECT_EQ(run(ramp({8, 16})).program, 0);
  EXPECT_EQ(run(ramp({4, 16})).program, 1);
  EXPECT_TRUE(
      refuses([&] { run(ramp({3, 16})); }, "size 3, and the package was compiled for 4, 8"));
  EXPECT_TRUE(refuses([&] { run(ramp({9, 16}), {.pad = true}); }, "--dynamic 9"));
  EXPECT_TRUE(refuses([&] { run(ramp({4, 15})); }, "takes [?, 16]"));
}

TEST_F(Simulation, PaddingWarnsAndIsTrimmed) {
  addSmallerProgram();
  testing::internal::CaptureStderr();
  RunResult result = run(ramp({3, 16}), {.pad = true});
  EXPECT_TRUE(testing::internal::GetCapturedStderr().starts_with("warning: padding"));
  EXPECT_EQ(result.program, 1);
  EXPECT_EQ(valuesOf(result.outputs[0]), layersOf(ramp({3, 16})));
}

TEST_F(Simulation, AChangedPackageWithGoodChecksumsIsRefusedOrRuns) {
  addEveryKernel();
  const std::vector<std::byte> original = packageBytes(executable);
  Tensor input = ramp();
  int ran = 0, refused = 0;
  for (size_t at = 0; at < original.size(); ++at)
    for (int change : {1 << at % 8, 0xff}) {
      std::vector<std::byte> bytes = original;
      bytes[at] ^= std::byte(change);
      resealPackage(bytes);
      try {
        Simulator(parsePackage(bytes, "p"), {.check = at % 2 == 0}).run({&input, 1});
        ++ran;
      } catch (const Error &) {
        ++refused;
      }
    }
  EXPECT_GT(ran, 1000);
  EXPECT_GT(refused, 1000);
}

} // namespace
