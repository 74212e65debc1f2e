#include "../Package/Samples.h"
#include "Processes.h"
#include "tilec/Package/Cost.h"
#include "tilec/Package/Schedule.h"
#include "tilec/Package/Verify.h"
#include "tilec/Simulator/Simulator.h"

#include <numeric>

using namespace tilec;
using namespace tilec::test;
using enum ScalarType;

namespace {

using Floats = std::vector<float>;

Floats valuesOf(const Tensor &tensor) {
  return {tensor.as<float>(), tensor.as<float>() + tensor.elements()};
}

/// Three chips of one tile, each with three columns of rows that all live on the host. Each row of
/// x goes to a spill. Then row i of the state gains the spill's rows before i, and is row i of y.
class Spilling : public testing::Test {
protected:
  static constexpr int64_t rows = 5, width = 9, row = 0x70000, sum = 0x74000;
  enum Subject : uint8_t { X, Y, Copy, Total };
  enum StepIndex : uint8_t { LoadX = 2, StoreCopy, Outer = 5, Triangle = 7 };

  static HostGroup rowOf(Subject subject, int64_t address, const Shape &advance) {
    HostGroup group{.subject = subject, .type = F16, .sectionAdvance = advance};
    for (int32_t tile = 0; tile < 3; ++tile)
      group.runs.push_back({tile, address, 8, {{tile, 0, {3}, {3}, {1}}}});
    return group;
  }

  Spilling() {
    Call add{.kernel = Kernel::Map, .width = 4};
    add.program = parseScalarProgram("a = in0:f16; b = in1:f16; c = add(a, b); yield c");
    add.reads = {{-1, sum, F16, {8, 2}}, {-1, row, F16, {8, 2}}};
    add.writes = {add.reads[0]};
    executable.target.chips = 3;
    executable.target.tiles = 1;
    executable.sections = {{"ones", rows * width * 4}};
    executable.spills = {{"copy", F16, rows * width},
                         {"total", F32, rows * width, true, 0},
                         {"never named", F32, int64_t{1} << 40}};
    executable.state = {{{"total", F32, {rows, width}},
                         -1,
                         F32,
                         {{0, 0, rows * width * 4, {{0, 0, {rows * width}, {1}, {1}}}}},
                         1}};
    executable.programs = {
        {.size = rows,
         .inputs = {{"x", F32, {rows, width}, {0}}},
         .outputs = {{"y", F32, {rows, width}, {0}}},
         .steps = {HostStep{Purpose::Input}, RepeatStep{rows},
                   HostStep{Purpose::Load, {rowOf(X, row, {width})}},
                   HostStep{Purpose::Store, {rowOf(Copy, row, {width})}}, EndStep{},
                   RepeatStep{rows}, HostStep{Purpose::Load, {rowOf(Total, sum, {width})}},
                   RepeatStep{0, {1}}, HostStep{Purpose::Load, {rowOf(Copy, row, {0, width})}},
                   ComputeStep{{{{0, 1, 2}, add}}}, EndStep{},
                   HostStep{Purpose::Store, {rowOf(Total, sum, {width}), rowOf(Y, sum, {width})}},
                   EndStep{}, HostStep{Purpose::Output}}}};
    std::iota(x.as<float>(), x.as<float>() + x.elements(), 0.0F);
  }

  Package package() {
    writePackage(folder / "model.pkg", executable, [](size_t, std::span<std::byte> bytes) {
      std::ranges::fill(std::span(reinterpret_cast<float *>(bytes.data()), rows * width), 1.0F);
    });
    return loadPackage(folder / "model.pkg");
  }
  static Floats expected(int runs) {
    Floats values(rows * width, 1);
    for (int64_t at = 0; at < rows * width; ++at)
      for (int64_t before = at - width; before >= 0; before -= width)
        values[at] += float(runs * before);
    return values;
  }
  Program &program() { return executable.programs[0]; }
  std::vector<HostGroup> &groups(StepIndex step) {
    return std::get<HostStep>(program().steps[step]).groups;
  }

  Executable executable;
  TemporaryFolder folder;
  Tensor x = Tensor::allocate(F32, {rows, width});
};

TEST_F(Spilling, GivesTheSameValuesOnAnyNumberOfProcesses) {
  Package loaded = package();
  for (int ranks : {1, 2, 3, 4})
    onProcesses(ranks, [&](Communicator &peer) {
      Simulator simulator(loaded, {.check = true, .communicator = &peer});
      auto expectRun = [&](int runs) {
        std::vector<Tensor> outputs = simulator.run({&x, 1}).outputs;
        std::vector<StoredTensor> state = simulator.state();
        if (peer.rank() == 0) {
          EXPECT_EQ(valuesOf(outputs.at(0)), expected(runs));
          EXPECT_EQ(valuesOf(state.at(0).tensor), expected(runs));
        }
      };
      expectRun(1);
      expectRun(2);
      simulator.reset();
      expectRun(1);
      Tensor saved = Tensor::allocate(F32, {rows, width});
      std::ranges::copy(expected(5), saved.as<float>());
      simulator.loadState({{{"total", saved}}});
      expectRun(6);
    });
}

TEST_F(Spilling, PadsAndTrims) {
  x.shape[0] = 3;
  Floats wanted = expected(1);
  wanted.resize(3 * width);
  Simulator simulator(package(), {.check = true, .pad = true});
  EXPECT_EQ(valuesOf(simulator.run({&x, 1}).outputs[0]), wanted);
  // The last row gains x's three and one of zeros.
  EXPECT_EQ(valuesOf(simulator.state()[0].tensor)[4 * width], 1 + width + 2 * width);
}

TEST_F(Spilling, StartsAsGarbageUnderCheck) {
  groups(StoreCopy).clear();
  Tensor y = Simulator(package(), {.check = true}).run({&x, 1}).outputs[0];
  EXPECT_FALSE(std::abs(valuesOf(y).back()) < 1000);
}

TEST_F(Spilling, AStoppedRunLeavesTheState) {
  std::vector<Step> &steps = program().steps;
  steps.insert(steps.end() - 1, {RepeatStep{1 << 26}, ComputeStep{}, ComputeStep{}, EndStep{}});
  Simulator simulator(package());
  std::stop_source source;
  std::jthread stopper([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    source.request_stop();
  });
  EXPECT_REFUSED(simulator.run({&x, 1}, {.stop = source.get_token()}), "interrupted");
  EXPECT_EQ(valuesOf(simulator.state()[0].tensor), expected(0));
}

TEST_F(Spilling, IsCostedAndScheduled) {
  ProgramCost cost = costOf(executable.target, program());
  // Five steps of 24 bytes in each of the rows, one of them double, and 0 + 1 + … + 4 loads.
  EXPECT_EQ(cost.spilledBytes, (5 * rows + 10) * 24);
  EXPECT_EQ(cost.cycles - cost.byKind[size_t(CostKind::Spill)], 10 * cost.steps[9].cycles);
  OutputFile out(folder / "schedule");
  printSchedule(executable, program(), out);
  out.commit();
  std::vector<std::byte> bytes = bytesOfFile(folder / "schedule");
  std::string_view text(reinterpret_cast<const char *>(bytes.data()), bytes.size());
  EXPECT_NE(text.find(R"({"step":"repeat","count":0,"advance":[1]})"), text.npos);
  EXPECT_NE(text.find(R"("purpose":"store")"), text.npos);
}

TEST_F(Spilling, HugeArraysAreCheckedButNotSimulated) {
  program().inputs[0].shape[0] = program().outputs[0].shape[0] = int64_t{1} << 36;
  verifyIterations(package().executable, program());
  EXPECT_REFUSED(Simulator(package()).load(0), "host memory for its results and spilled values");
}

TEST_F(Spilling, BrokenRulesAreRefused) {
  groups(StoreCopy)[0].subject = X;
  EXPECT_REFUSED(verify(executable), "stores to the input 'x'");
  groups(StoreCopy)[0].subject = Total + 2;
  EXPECT_REFUSED(verify(executable), "no port or spill 5");
  groups(StoreCopy)[0] = rowOf(Copy, row, {width + 1});
  EXPECT_REFUSED(verify(executable), "store 'copy': a block reaches");
  groups(StoreCopy)[0] = rowOf(Copy, row, {width});
  executable.spills[1].isState = false;
  EXPECT_REFUSED(verify(executable), "is not state");
}

TEST_F(Spilling, ALoadDeliversAValueToOneTileOnEveryIteration) {
  // The last row meets the moving one only on the last iteration.
  HostGroup &last = groups(LoadX).emplace_back(rowOf(X, sum, {}));
  for (HostRun &run : last.runs)
    run.blocks[0].tensorOffset += (rows - 1) * width;
  verifyIterations(executable, program());
  std::swap(last.runs[0].tile, last.runs[1].tile);
  EXPECT_REFUSED(verifyIterations(executable, program()), "delivers element 36 to tiles");
}

} // namespace
