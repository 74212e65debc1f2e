#ifndef TILEC_TEST_UNIT_FORMATS_FIXTURES_H
#define TILEC_TEST_UNIT_FORMATS_FIXTURES_H

#include "tilec/Formats/Parsers.h"
#include "tilec/Support/Files.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#define EXPECT_REFUSED(statement, part)                                                            \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, part, tilec::errorOf([&] { statement; }))

namespace tilec {

template <typename Body> std::string errorOf(const Body &body) {
  try {
    body();
  } catch (const Error &error) {
    return error.what();
  }
  return "";
}

/// A file written by numpy or safetensors; test/fuzz/seeds/make_arrays.py says what it holds.
inline std::string samplePath(const std::string &name) {
  return TILEC_TEST_DIR "/fuzz/seeds/" + name;
}

inline std::string contentsOf(const std::string &path) {
  return std::string(MappedFile(path).text());
}

inline ByteSpan asBytes(std::string_view text) { return std::as_bytes(std::span(text)); }

template <typename T> std::string rawBytes(const std::vector<T> &values) {
  return {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(T)};
}

template <typename T> Tensor tensorOf(ScalarType type, const std::vector<T> &values) {
  Tensor tensor = Tensor::allocate(type, {std::ssize(values)});
  std::ranges::copy(values, tensor.as<T>());
  return tensor;
}

template <typename T> std::vector<T> valuesOf(const Tensor &tensor) {
  EXPECT_EQ(sizeOf(tensor.type), sizeof(T));
  return {tensor.as<T>(), tensor.as<T>() + tensor.elements()};
}

inline std::string safetensors(const std::string &header, const std::string &data) {
  return rawBytes<uint64_t>({header.size()}) + header + data;
}

/// An empty folder for one test, with a space and an accent in its name.
class Folder {
public:
  Folder() {
    std::string pattern = testing::TempDir() + "tilec é XXXXXX";
    EXPECT_NE(mkdtemp(pattern.data()), nullptr);
    path = pattern;
  }
  ~Folder() { std::filesystem::remove_all(path); }

  std::string add(const std::string &name, std::string_view contents) const {
    writeFile(path / name, contents);
    return path / name;
  }

  std::filesystem::path path;
};

} // namespace tilec

#endif // TILEC_TEST_UNIT_FORMATS_FIXTURES_H
