#include "ByteReader.h"
#include "Diagnosis.h"

#include "tilec/Support/Text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cassert>
#include <charconv>
#include <set>

namespace tilec {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

struct NpyType {
  std::string_view code;
  ScalarType type;
  bool isUnsigned = false;
};

constexpr NpyType npyTypes[] = {
    {"b1", ScalarType::I1},        {"i1", ScalarType::I8},        {"i2", ScalarType::I16},
    {"i4", ScalarType::I32},       {"i8", ScalarType::I64},       {"u1", ScalarType::I8, true},
    {"u2", ScalarType::I16, true}, {"u4", ScalarType::I32, true}, {"u8", ScalarType::I64, true},
    {"f2", ScalarType::F16},       {"f4", ScalarType::F32},       {"f8", ScalarType::F64},
    {"V2", ScalarType::BF16}};

std::string_view describeKind(std::string_view code) {
  switch (code.empty() ? ' ' : code[0]) {
  case 'O':
    return "pickled Python objects";
  case 'U':
  case 'S':
    return "strings";
  case 'c':
    return "complex numbers";
  case 'M':
  case 'm':
    return "dates or times";
  default:
    return "elements";
  }
}

void setType(EncodedTensor &tensor, std::string_view descr) {
  std::string_view code = descr;
  if (code.find_first_of("<>|=") == 0)
    code.remove_prefix(1);
  const NpyType *found = std::ranges::find(npyTypes, code, &NpyType::code);
  if (found == std::end(npyTypes))
    fail("the array holds {} of type {}, which are not supported\n"
         "  note: bool, integers of 8 to 64 bits, float16, float32, float64 and |V2 (bf16) are",
         describeKind(code), quote(descr));
  tensor.type = found->type;
  tensor.isUnsigned = found->isUnsigned;
  tensor.bigEndian = descr.starts_with('>');
}

/// The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  EncodedTensor parse() {
    EncodedTensor tensor;
    std::set<std::string_view> seen;
    parseList("{", "}", [&] {
      std::string_view key = parseString();
      if (!seen.insert(key).second)
        fail("the header has {} twice", quote(key));
      expect(":");
      parseField(key, tensor);
    });
    skipSpace();
    if (!rest.empty())
      refuse("nothing more");
    for (std::string_view key : {"descr", "fortran_order", "shape"})
      if (!seen.contains(key))
        fail("the header lacks '{}'", key);
    return tensor;
  }

private:
  void parseField(std::string_view key, EncodedTensor &tensor) {
    if (key == "descr") {
      if (accept("["))
        fail("the array holds records, which are not supported\n"
             "  note: save each field as an array of its own");
      setType(tensor, parseString());
    } else if (key == "fortran_order") {
      tensor.columnMajor = accept("True");
      if (!tensor.columnMajor && !accept("False"))
        refuse("True or False");
    } else if (key == "shape") {
      parseList("(", ")", [&] { tensor.shape.push_back(parseExtent()); });
    } else {
      fail("the header has the unknown key {}", quote(key));
    }
  }

  template <typename Item>
  void parseList(std::string_view open, std::string_view close, const Item &parseItem) {
    expect(open);
    while (!accept(close)) {
      parseItem();
      if (!accept(","))
        return expect(close);
    }
  }

  std::string_view parseString() {
    accept("u"); // Python 2 marks its strings and long integers.
    skipSpace();
    size_t end = rest.find_first_of("'\"") == 0 ? rest.find(rest[0], 1) : rest.npos;
    if (end == rest.npos)
      refuse("a string");
    std::string_view value = rest.substr(1, end - 1);
    rest.remove_prefix(end + 1);
    return value;
  }

  int64_t parseExtent() {
    skipSpace();
    int64_t extent = 0;
    auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), extent);
    if (error != std::errc() || extent < 0)
      refuse("the length of an axis");
    rest.remove_prefix(end - rest.data());
    accept("L");
    return extent;
  }

  void skipSpace() { rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size())); }

  bool accept(std::string_view token) {
    skipSpace();
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token))
      refuse(quote(token));
  }

  [[noreturn]] void refuse(std::string_view wanted) const {
    fail("the header is malformed: expected {}, found {}", wanted,
         rest.empty() ? "its end" : quote(rest.substr(0, 24)));
  }

  std::string_view rest;
};

std::string_view takeHeader(ByteReader &reader) {
  constexpr uint32_t longestHeader = 1 << 20;
  reader.skip(magic.size());
  int major = reader.read<uint8_t>(), minor = reader.read<uint8_t>();
  if (major < 1 || major > 3 || minor != 0)
    fail("the .npy version is {}.{}, and only 1.0, 2.0 and 3.0 are supported", major, minor);
  uint32_t length = major == 1 ? reader.read<uint16_t>() : reader.read<uint32_t>();
  if (length > longestHeader)
    fail("the header has {} bytes, and the limit is {}", withCommas(length),
         withCommas(longestHeader));
  return asText(reader.take(length));
}

} // namespace

bool looksLikeNpy(ByteSpan file) { return asText(file).starts_with(magic); }

EncodedTensor parseNpy(ByteSpan file, std::string_view fileName) {
  return inFile(fileName, [&] {
    if (!looksLikeNpy(file))
      refuseFormat(file, "an .npy file");
    ByteReader reader(file, "the header");
    EncodedTensor tensor = HeaderParser(takeHeader(reader)).parse();
    checkShapeLimits(tensor.shape);
    tensor.bytes = reader.remaining();
    int64_t needed = product(tensor.shape) * sizeOf(tensor.type), held = std::ssize(tensor.bytes);
    if (held != needed)
      fail("{}: {} takes {} bytes, and {} follow the header",
           held < needed ? "the file is cut short" : "the file holds more than its array",
           typeText(tensor.shape, tensor.type), withCommas(needed), withCommas(held));
    return tensor;
  });
}

std::string npyHeader(ScalarType type, const Shape &shape) {
  const NpyType *found = std::ranges::find(npyTypes, type, &NpyType::type);
  assert(found != std::end(npyTypes) && type != ScalarType::BF16);
  checkShapeLimits(shape);
  std::string dictionary =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  sizeOf(type) == 1 ? '|' : '<', found->code, fmt::join(shape, ", "),
                  shape.size() == 1 ? "," : "");

  // Spaces and a newline pad the header, so that the data starts on 64 bytes.
  constexpr int64_t preamble = magic.size() + 4;
  int64_t length = roundUp(preamble + std::ssize(dictionary) + 1, 64) - preamble;
  dictionary.resize(length - 1, ' ');
  std::string versionAndLength = {1, 0, static_cast<char>(length), static_cast<char>(length >> 8)};
  return std::string(magic) + versionAndLength + dictionary + '\n';
}

} // namespace tilec
