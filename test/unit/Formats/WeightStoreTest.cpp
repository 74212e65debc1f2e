#include "Fixtures.h"

#include "tilec/Formats/WeightStore.h"
#include "tilec/Support/Parallel.h"

#include <fstream>
#include <numeric>

namespace tilec {
namespace {

using enum ScalarType;

/// A file of one tensor with one axis.
template <typename T>
std::string shard(const char *name, const char *dtype, const std::vector<T> &values) {
  std::string header =
      fmt::format(R"({{"{}":{{"dtype":"{}","shape":[{}],"data_offsets":[0,{}]}}}})", name, dtype,
                  values.size(), values.size() * sizeof(T));
  header.resize(roundUp(std::ssize(header), 8), ' ');
  return safetensors(header, rawBytes(values));
}

float scalar(const WeightStore &store, const char *name) {
  return *store.load(name, F32, {1}).as<float>();
}

TEST(WeightStore, ConvertsEachFloatTypeOfAFolder) {
  TemporaryFolder folder;
  folder.add("1.safetensors", shard<uint16_t>("half", "F16", {0x4000}));
  folder.add("2.safetensors", shard<uint16_t>("brain", "BF16", {0x4040}));
  folder.add("3.safetensors", shard<double>("double", "F64", {4}));
  folder.add("4.safetensors", shard<double>("complex", "C64", {0}));
  folder.add("._1.safetensors", "left by macOS");
  WeightStore store(folder.path);
  EXPECT_EQ(scalar(store, "half"), 2);
  EXPECT_EQ(scalar(store, "brain"), 3);
  EXPECT_EQ(scalar(store, "double"), 4);
  EXPECT_REFUSED(store.check("complex", F32, {1}), "unsupported type 'C64'");
}

TEST(WeightStore, AnIndexSettlesWhichShardCounts) {
  TemporaryFolder folder;
  folder.add("a.safetensors", shard<float>("w", "F32", {1}));
  folder.add("b.safetensors", shard<float>("w", "F32", {2}));
  EXPECT_REFUSED(WeightStore(folder.path).check("w", F32, {1}), "a.safetensors' is also in");

  std::string index =
      folder.add("model.safetensors.index.json",
                 "\xef\xbb\xbf{\r\n\"weight_map\": {\"w\": \"b.safetensors\"}\r\n}");
  EXPECT_EQ(scalar(WeightStore(folder.path), "w"), 2);
  EXPECT_EQ(scalar(WeightStore(index), "w"), 2);
}

TEST(WeightStore, RefusesABadIndexOrFolder) {
  TemporaryFolder folder;
  EXPECT_REFUSED(WeightStore{folder.path}, "has no .safetensors file");
  folder.add("a.safetensors", shard<float>("w", "F32", {1}));
  auto open = [&](const std::string &map) {
    return WeightStore(folder.add("index.json", "{\"weight_map\":" + map + "}"));
  };
  EXPECT_REFUSED(open(R"({"v": "a.safetensors"})"), "says that 'v' is in 'a.safetensors'");
  EXPECT_REFUSED(open(R"({"w": "absent.safetensors"})"), "absent.safetensors");
  EXPECT_REFUSED(open(R"({"w": "../a.safetensors"})"), "in the index's folder");
  EXPECT_REFUSED(open("[]"), "must be a JSON object");
}

TEST(WeightStore, ExplainsAMismatch) {
  WeightStore store(samplePath("safetensors/two.safetensors"));
  EXPECT_REFUSED(store.check("valeus", F32, {2, 3}), "did you mean 'values'?");
  EXPECT_REFUSED(store.check("model.encoder.values", F32, {2, 3}), "did you mean 'values'?");
  EXPECT_REFUSED(store.check("unrelated", F32, {}), "it holds 2 tensors, such as 'ids'");
  EXPECT_REFUSED(store.check("values", F32, {3, 2}), "is 2x3xf32, and the model wants 3x2xf32");
  EXPECT_REFUSED(store.check("ids", F32, {2}), "holds i64, and the model wants f32");
}

TEST(WeightStore, WeightsOutliveTheStoreAndLoadInParallel) {
  std::vector<Tensor> tensors(64);
  {
    WeightStore store(samplePath("safetensors/two.safetensors"));
    parallelFor(std::ssize(tensors),
                [&](int64_t at) { tensors[at] = store.load("values", F32, {2, 3}); });
  }
  for (const Tensor &tensor : tensors)
    EXPECT_EQ(valuesOf<float>(tensor), (std::vector<float>{0, 1, 2, 3, 4, 5}));
}

TEST(WeightStore, PagesGoWithTheTensor) {
  auto residentBytes = [] {
    int64_t total = 0, resident = 0;
    std::ifstream("/proc/self/statm") >> total >> resident;
    return resident * sysconf(_SC_PAGESIZE);
  };
  constexpr int64_t count = 4 << 20;
  TemporaryFolder folder;
  WeightStore store(folder.add("w.safetensors", shard("w", "I32", std::vector<int32_t>(count, 1))));
  Tensor tensor = store.load("w", I32, {count});
  EXPECT_EQ(std::accumulate(tensor.as<int32_t>(), tensor.as<int32_t>() + count, 0), count);
  int64_t before = residentBytes(), bytes = tensor.bytes();
  tensor = {};
  EXPECT_GT(before - residentBytes(), bytes / 2);
}

} // namespace
} // namespace tilec
