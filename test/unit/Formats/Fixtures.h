#ifndef TILEC_TEST_UNIT_FORMATS_FIXTURES_H
#define TILEC_TEST_UNIT_FORMATS_FIXTURES_H

#include "../Support/Expectations.h"
#include "tilec/Formats/Parsers.h"

#include <algorithm>

namespace tilec {

using test::TemporaryFolder;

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

} // namespace tilec

#endif // TILEC_TEST_UNIT_FORMATS_FIXTURES_H
