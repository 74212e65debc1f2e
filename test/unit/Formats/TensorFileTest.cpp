#include "Fixtures.h"

#include "tilec/Formats/TensorFile.h"

#include <numeric>
#include <random>

namespace tilec {
namespace {

using enum ScalarType;
const std::vector<float> zeroToFive = {0, 1, 2, 3, 4, 5};

std::string npy(const std::string &header, const std::string &data = "") {
  return std::string("\x93NUMPY\1\0", 8) + rawBytes<uint16_t>({uint16_t(header.size())}) + header +
         data;
}

std::string header(const std::string &descr, const std::string &shape, bool fortran = false) {
  return fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}}}", descr,
                     fortran ? "True" : "False", shape);
}

Tensor readBack(const std::string &contents) {
  return readNpy(TemporaryFolder().add("a.npy", contents)).tensor;
}

TEST(Npy, ReadsEachVersionAndFloatType) {
  for (auto [name, type] :
       {std::pair("f32", F32), {"f16-version-2", F16}, {"f64-version-3", F64}, {"bf16", BF16}}) {
    Tensor tensor = readNpy(samplePath(fmt::format("npy/{}.npy", name))).tensor;
    EXPECT_EQ(tensor.type, type);
    EXPECT_EQ(tensor.shape, (Shape{2, 3}));
    EXPECT_EQ(valuesOf<float>(coerce(tensor, F32, name)), zeroToFive);
  }
}

TEST(Npy, ReadsIntegersScalarsAndEmptyArrays) {
  EXPECT_EQ(valuesOf<int32_t>(readNpy(samplePath("npy/i32-big-endian-fortran.npy")).tensor),
            (std::vector{0, 1, 2, 3, 4, 5}));
  EXPECT_TRUE(readNpy(samplePath("npy/u8.npy")).isUnsigned);
  EXPECT_EQ(readNpy(samplePath("npy/bool-scalar.npy")).tensor.shape, Shape());
  EXPECT_EQ(readNpy(samplePath("npy/empty.npy")).tensor.shape, (Shape{0, 3}));
}

TEST(Npy, FortranOrderReversesAllAxes) {
  std::vector<int16_t> stored(24), expected;
  std::iota(stored.begin(), stored.end(), 0);
  for (int at = 0; at < 24; ++at)
    expected.push_back(int16_t(at / 12 + at / 4 % 3 * 2 + at % 4 * 6));
  EXPECT_EQ(valuesOf<int16_t>(readBack(npy(header("'<i2'", "(2,3,4)", true), rawBytes(stored)))),
            expected);
}

TEST(Npy, AcceptsOtherWritersSpellings) {
  std::string file =
      npy(R"({"shape":(6L,),u'fortran_order':False,"descr":"=f4"})", rawBytes(zeroToFive));
  EXPECT_EQ(valuesOf<float>(readBack(file)), zeroToFive);
  EXPECT_EQ(valuesOf<uint8_t>(readBack(npy(header("'|b1'", "(3,)"), {0, 1, -1}))),
            (std::vector<uint8_t>{0, 1, 1}));
}

TEST(Npy, SharesTheFilesBytes) {
  MappedFile file(samplePath("npy/f32.npy"));
  EXPECT_EQ(decode(parseNpy(file.bytes(), "x"), nullptr).tensor.data.get(), file.data() + 128);
}

TEST(Npy, RefusalsNameTheCause) {
  EXPECT_REFUSED(readBack(""), "a.npy': this is not an .npy file: it is empty");
  EXPECT_REFUSED(readBack("version https://git-lfs.github.com/spec/v1"), "Git LFS");
  EXPECT_REFUSED(readBack("\x93NUMPY\4\1"), "version is 4.1");
  EXPECT_REFUSED(readBack(npy(header("'|O'", "()"))), "pickled Python objects");
  EXPECT_REFUSED(readBack(npy(header("'<c8'", "()"))), "complex numbers");
  EXPECT_REFUSED(readBack(npy(header("[('a', '<f4')]", "()"))), "records");
  EXPECT_REFUSED(readBack(npy("{'descr': '<f4', 'shape': ()}")), "lacks 'fortran_order'");
  EXPECT_REFUSED(readBack(npy(header("'<f4'", "(-1,)"))), "expected the length of an axis");
  EXPECT_REFUSED(readBack(npy(header("'<f4'", "(0, 4294967296, 4294967296)"))), "past the limit");
  EXPECT_REFUSED(readBack(npy(header("'<f4'", "(2,)"), "1234")),
                 "cut short: 2xf32 takes 8 bytes, and 4 follow");
  EXPECT_REFUSED(readBack(npy(header("'<f4'", "()"), "12345")), "more than its array");
}

TEST(Npy, WritesWhatNumpyWrites) {
  TemporaryFolder folder;
  for (const char *name : {"npy/f32.npy", "npy/bool-scalar.npy", "npy/empty.npy"}) {
    writeNpy(folder / "a.npy", readNpy(samplePath(name)).tensor);
    EXPECT_EQ(contentsOf(folder / "a.npy"), contentsOf(samplePath(name))) << name;
  }
  writeNpy(folder / "a.npy", readNpy(samplePath("npy/bf16.npy")).tensor);
  EXPECT_EQ(contentsOf(folder / "a.npy"), contentsOf(samplePath("npy/f32.npy")));
}

TEST(Npy, RandomTensorsSurviveTheRoundTrip) {
  std::mt19937 random(1);
  TemporaryFolder folder;
  for (int round = 0; round < 70; ++round) {
    Shape shape(random() % 5);
    std::ranges::generate(shape, [&] { return random() % 5; });
    Tensor tensor =
        Tensor::allocate(std::array{I8, I16, I32, I64, F16, F32, F64}[round % 7], shape);
    std::generate_n(tensor.data.get(), tensor.bytes(), [&] { return std::byte(random()); });
    writeNpy(folder / "a.npy", tensor);
    Tensor read = readNpy(folder / "a.npy").tensor;
    ASSERT_EQ(read.type, tensor.type);
    ASSERT_EQ(read.shape, shape);
    EXPECT_TRUE(std::equal(read.data.get(), read.data.get() + read.bytes(), tensor.data.get()));
  }
}

const char *const archives[] = {"npz/stored.npz", "npz/deflated.npz", "npz/zip64.npz",
                                "safetensors/two.safetensors"};

TEST(TensorFile, ReadsEachKindOfArchive) {
  for (const char *name : archives) {
    std::vector<StoredTensor> tensors = readTensors(samplePath(name));
    ASSERT_EQ(tensors.size(), 2) << name;
    std::ranges::sort(tensors, {}, &StoredTensor::name);
    EXPECT_EQ(tensors[0].name, "ids");
    EXPECT_EQ(valuesOf<int64_t>(tensors[0].tensor), (std::vector<int64_t>{7, -1}));
    EXPECT_EQ(tensors[1].name, "values");
    EXPECT_EQ(valuesOf<float>(tensors[1].tensor), zeroToFive);
  }
}

TEST(TensorFile, ArchivesCutShortAreRefused) {
  for (std::string_view name : archives) {
    const std::string whole = contentsOf(samplePath(std::string(name)));
    for (size_t size = 0; size < whole.size(); ++size) {
      ByteSpan part = asBytes(whole).first(size);
      if (name.ends_with(".npz"))
        EXPECT_THROW(parseNpz(part, name, nullptr), Error) << size;
      else
        EXPECT_THROW(parseSafetensors(part, name), Error) << size;
    }
  }
}

TEST(Npz, NoChangedByteChangesAValue) {
  for (const char *name : {"npz/stored.npz", "npz/deflated.npz", "npz/zip64.npz"}) {
    const std::string whole = contentsOf(samplePath(name));
    for (size_t at = 0; at < whole.size(); ++at) {
      std::string changed = whole;
      changed[at] ^= 0x10;
      try {
        EXPECT_EQ(valuesOf<float>(parseNpz(asBytes(changed), name, nullptr).at(0).tensor),
                  zeroToFive);
      } catch (const Error &error) {
        EXPECT_PRED_FORMAT2(testing::IsSubstring, name, error.what());
      }
    }
  }
}

TEST(Npz, APyTorchCheckpointIsCalledOne) {
  std::string file = contentsOf(samplePath("npz/stored.npz"));
  file.replace(file.rfind("ids.npy"), 7, "ids.pkl");
  EXPECT_REFUSED(parseNpz(asBytes(file), "x", nullptr), "PyTorch checkpoint");
}

TEST(Safetensors, RefusalsNameTheCause) {
  auto parse = [](const std::string &entries, size_t bytes) {
    parseSafetensors(asBytes(safetensors("{" + entries + "}", std::string(bytes, 0))), "x");
  };
  auto entry = [](const char *name, const char *shape, const char *offsets) {
    return fmt::format(R"("{}":{{"dtype":"F32","shape":{},"data_offsets":{}}})", name, shape,
                       offsets);
  };
  const std::string a = entry("a", "[2]", "[0,8]");
  EXPECT_REFUSED(parse(a, 4), "tensor 'a': the file is cut short");
  EXPECT_REFUSED(parse(a, 12), "take 8 bytes, and 12 follow");
  EXPECT_REFUSED(parse(a + "," + a, 8), "'a' appears twice");
  EXPECT_REFUSED(parse(a + "," + entry("b", "[2]", "[4,12]"), 12), "'b' starts at byte 4");
  EXPECT_REFUSED(parse(entry("a", "[3]", "[0,8]"), 8), "3xf32 takes 12 bytes");
  EXPECT_REFUSED(parse(entry("a", "[-2]", "[0,8]"), 8), "whole numbers");
  EXPECT_REFUSED(parse(entry("a", "[2]", "[8,0]"), 8), "a start and an end");
  EXPECT_REFUSED(parse(R"("a":7)", 0), "missing");
  EXPECT_REFUSED(parse(R"("a":)" + std::string(100'000, '['), 0), "nests deeper");
  EXPECT_REFUSED(parse("oops", 0), "malformed");
}

} // namespace
} // namespace tilec
