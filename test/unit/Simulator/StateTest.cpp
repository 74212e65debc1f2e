#include "../Package/Samples.h"
#include "tilec/Formats/TensorFile.h"
#include "tilec/Simulator/Simulator.h"

#include <thread>

using namespace tilec;
using namespace tilec::test;

namespace {

using Floats = std::vector<float>;
using Longs = std::vector<int64_t>;

template <typename T> Tensor tensorOf(ScalarType type, const std::vector<T> &values) {
  Tensor tensor = Tensor::allocate(type, {std::ssize(values)});
  std::ranges::copy(values, tensor.as<T>());
  return tensor;
}

template <typename T> std::vector<T> valuesOf(const Tensor &tensor) {
  return {tensor.as<T>(), tensor.as<T>() + tensor.elements()};
}

class KeptState : public testing::Test, protected Accumulator {
protected:
  void SetUp() override { load(); }

  void load() {
    writePackage(folder / "model.pkg", executable, produce);
    simulator.emplace(loadPackage(folder / "model.pkg"), SimulatorOptions{.check = true});
  }
  void add(const Floats &x, const std::stop_token &stop = {}) {
    simulator->run({{tensorOf(ScalarType::F32, x)}}, {"add", stop});
  }
  Floats sum() { return valuesOf<float>(simulator->run({}, {"read"}).outputs[0]); }
  Longs seen() { return valuesOf<int64_t>(simulator->state()[1].tensor); }

  TemporaryFolder folder;
  std::optional<Simulator> simulator;
  std::vector<StoredTensor> other = {{"seen", tensorOf(ScalarType::I64, Longs{-1, 2})},
                                     {"sum", tensorOf(ScalarType::F32, Floats{5, 6, 7, 8})}};
};

TEST_F(KeptState, SurvivesRunsOfAnyEntryUntilItIsReset) {
  add({1, 2, 3, 4});
  EXPECT_EQ(sum(), (Floats{1, 2, 3, 4}));
  add({1, 1, 1, 1});
  EXPECT_EQ(valuesOf<float>(simulator->state()[0].tensor), (Floats{2, 3, 4, 5}));
  simulator->reset();
  EXPECT_EQ(sum(), Floats(4));
  EXPECT_EQ(seen(), (Longs{7, 9}));
}

TEST_F(KeptState, StartsAsZerosWithoutASection) {
  executable.residents[0].section = -1;
  executable.residents[0].offsets = {};
  load();
  EXPECT_EQ(seen(), Longs(2));
  simulator->loadState(other);
  simulator->reset();
  EXPECT_EQ(seen(), Longs(2));
}

TEST_F(KeptState, NothingElseSurvivesACheckedRun) {
  std::get<HostStep>(executable.programs[1].steps[1]).groups[0].runs = halves(input);
  load();
  add({1, 2, 3, 4});
  EXPECT_TRUE(std::ranges::none_of(sum(), [](float value) { return std::abs(value) < 100; }));
}

TEST_F(KeptState, GoesThroughAFileWithoutTouchingItsNeighbours) {
  simulator->loadState(other);
  writeSafetensors(folder / "state", simulator->state());
  simulator->reset();
  simulator->loadState(readTensors(folder / "state"));
  EXPECT_EQ(sum(), (Floats{5, 6, 7, 8}));
  EXPECT_EQ(seen(), (Longs{-1, 2}));
}

TEST_F(KeptState, AWrongTensorIsNamedAndChangesNothing) {
  EXPECT_REFUSED(simulator->loadState(std::span(other).first(1)), "state 'sum' is missing");
  other.push_back({"spare", other[0].tensor});
  EXPECT_REFUSED(simulator->loadState(other), "no state 'spare'");
  other.pop_back();
  other[0].tensor = tensorOf(ScalarType::I64, Longs{1});
  EXPECT_REFUSED(simulator->loadState(other),
                 "state 'seen' is given as 1xi64, and the model has 2xi64");
  other[0].tensor = tensorOf(ScalarType::I64, Longs{1, int64_t{1} << 40});
  EXPECT_REFUSED(simulator->loadState(other), "state 'seen'");
  EXPECT_EQ(sum(), Floats(4));
}

TEST_F(KeptState, AStoppedRunIsUndoneEvenInsideOneCall) {
  Call &call = std::get<ComputeStep>(executable.programs[0].steps[1]).calls[0].call;
  call.extents.push_back(1 << 29);
  call.serialLoops = 1;
  for (Operand *operand : {&call.reads[0], &call.reads[1], &call.writes[0]})
    operand->strides.push_back(0);
  load();
  simulator->loadState(other);
  std::stop_source source;
  std::jthread stopper([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    source.request_stop();
  });
  EXPECT_REFUSED(add({1, 1, 1, 1}, source.get_token()), "interrupted");
  EXPECT_EQ(sum(), (Floats{5, 6, 7, 8}));
}

} // namespace
