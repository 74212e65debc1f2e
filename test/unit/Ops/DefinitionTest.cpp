#include "tilec/Ops/Definition.h"

#include "../Support/Expectations.h"

#include <algorithm>

namespace tilec::test {
namespace {

using enum ScalarType;

/// One of each kind. All extents differ, so that no two axes can be mistaken for one another.
std::vector<Task> soundTasks() {
  using enum TaskKind;
  ScalarProgram add = parseScalarProgram("a = in0:f32; b = in1:f32; c = add(a, b); yield c");
  TensorType x{F32, {3, 5}}, row{F32, {5}}, half{F16, {3, 5}}, indices{I32, {7}}, scale{I32, {}};
  TensorType statistics{F32, {4, 2, 3}};
  return {{Map, {x, x}, {x}, add},
          {SumMap, {x, {F32, {4, 3, 5}}}, {x}, add},
          {Contract, {x, {F32, {7, 5}}}, {{F32, {3, 7}}}},
          {Contract, {{F8E4M3, {2, 3, 5}}, {F8E5M2, {2, 7, 5}}, scale}, {{F16, {2, 3, 7}}}},
          {Reduce, {x}, {row}},
          {Fold, {x, row}, {row}, add},
          {Scan, {x, row}, {x}, add},
          {Gather, {x, indices}, {{F32, {7, 5}}}},
          {Scatter, {x, indices, {F32, {7, 5}}}, {x}, add},
          {Segments, {indices, {F32, {7, 5}}}, {x}},
          {ExactContract, {half, {F16, {7, 5}}}, {{F32, {3, 7}}}},
          {Norm, {x, row, row}, {x}},
          {Softmax, {x}, {x}},
          {Attention,
           {{F16, {2, 3, 5}}, {F16, {2, 7, 5}}, {F16, {2, 7, 9}}, {F16, {2, 3, 7}}},
           {{F16, {2, 3, 9}}}},
          {Gelu, {half, half}, {half}},
          {Quantize, {half, scale}, {{F8E4M3, {3, 5}}}},
          {Merge, {{F16, {4, 2, 3, 9}}, statistics, statistics}, {{F16, {2, 3, 9}}}}};
}

TEST(Task, RefusesAnyOneChangeOfType) {
  for (const Task &sound : soundTasks()) {
    SCOPED_TRACE(nameOf(sound.kind));
    ASSERT_NO_THROW(verify(sound));
    for (auto side : {&Task::operands, &Task::results}) {
      auto refusesChange = [&](const auto &change) {
        Task task = sound;
        change(task.*side);
        return refuses([&] { verify(task); }, "");
      };
      using Types = std::vector<TensorType>;
      EXPECT_TRUE(refusesChange([](Types &types) { types.clear(); }));
      for (size_t i = 0; i < (sound.*side).size(); ++i) {
        EXPECT_TRUE(refusesChange([&](Types &types) { types[i].element = I16; })) << i;
        EXPECT_TRUE(refusesChange([&](Types &types) { types[i].shape.push_back(2); })) << i;
        if (!(sound.*side)[i].shape.empty())
          EXPECT_TRUE(refusesChange([&](Types &types) { ++types[i].shape.back(); })) << i;
      }
    }
  }
}

TEST(Task, CountsMultiplyAdds) {
  std::vector<Task> tasks = soundTasks();
  auto countOf = [&](TaskKind kind) {
    return multiplyAddsOf(*std::ranges::find(tasks, kind, &Task::kind));
  };
  EXPECT_EQ(countOf(TaskKind::Contract), 3 * 7 * 5);
  EXPECT_EQ(countOf(TaskKind::Attention), 2 * 3 * 7 * (5 + 9));
  EXPECT_EQ(countOf(TaskKind::Softmax), 0);
}

TEST(Task, EveryKindIsTested) {
  for (size_t kind = 0; kind < enumNames(TaskKind{}).size(); ++kind)
    EXPECT_GT(std::ranges::count(soundTasks(), TaskKind(kind), &Task::kind), 0)
        << nameOf(TaskKind(kind));
}

} // namespace
} // namespace tilec::test
