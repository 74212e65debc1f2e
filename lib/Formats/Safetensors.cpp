#include "ByteReader.h"
#include "Diagnosis.h"
#include "StrictJson.h"

#include "tilec/Support/Text.h"

#include <algorithm>
#include <filesystem>

namespace tilec {
namespace {

using nlohmann::json;

struct NamedType {
  std::string_view name;
  ScalarType type;
  bool isUnsigned = false;
};

/// F8_E4M3 and F8_E5M2 are absent: they have another bias than the machine's FNUZ types.
constexpr NamedType namedTypes[] = {
    {"BOOL", ScalarType::I1},           {"I8", ScalarType::I8},
    {"I16", ScalarType::I16},           {"I32", ScalarType::I32},
    {"I64", ScalarType::I64},           {"U8", ScalarType::I8, true},
    {"U16", ScalarType::I16, true},     {"U32", ScalarType::I32, true},
    {"U64", ScalarType::I64, true},     {"F16", ScalarType::F16},
    {"BF16", ScalarType::BF16},         {"F32", ScalarType::F32},
    {"F64", ScalarType::F64},           {"F8_E4M3FNUZ", ScalarType::F8E4M3},
    {"F8_E5M2FNUZ", ScalarType::F8E5M2}};

const json &field(const json &object, const char *key, json::value_t kind) {
  auto found = object.find(key);
  if (found == object.end() || found->type() != kind)
    fail("\"{}\" must be a JSON {}, and is {}", key, json(kind).type_name(),
         found == object.end() ? "missing" : quote(found->dump()));
  return *found;
}

std::vector<int64_t> counts(const json &object, const char *key) {
  std::vector<int64_t> values;
  for (const json &value : field(object, key, json::value_t::array)) {
    if (!value.is_number_unsigned() || value.get<int64_t>() < 0)
      fail("\"{}\" must hold whole numbers from 0, and holds {}", key, quote(value.dump()));
    values.push_back(value.get<int64_t>());
  }
  return values;
}

ByteSpan locate(const json &entry, ByteSpan data) {
  std::vector<int64_t> offsets = counts(entry, "data_offsets");
  if (offsets.size() != 2 || offsets[0] > offsets[1])
    fail("\"data_offsets\" must be a start and an end, in that order");
  if (offsets[1] > std::ssize(data))
    fail("the file is cut short: this tensor ends at byte {} of the data, and there are {}",
         withCommas(offsets[1]), withCommas(std::ssize(data)));
  return data.subspan(offsets[0], offsets[1] - offsets[0]);
}

EncodedTensor parseEntry(const std::string &name, const json &entry, ByteSpan data) {
  if (name.empty())
    fail("a tensor must have a name");
  EncodedTensor tensor{.name = name, .shape = counts(entry, "shape"), .bytes = locate(entry, data)};
  checkShapeLimits(tensor.shape);

  auto typeName = field(entry, "dtype", json::value_t::string).get<std::string>();
  if (typeName.empty())
    fail("\"dtype\" is empty");
  const NamedType *found = std::ranges::find(namedTypes, typeName, &NamedType::name);
  if (found == std::end(namedTypes)) {
    tensor.foreignType = typeName;
    return tensor;
  }
  tensor.type = found->type;
  tensor.isUnsigned = found->isUnsigned;
  int64_t needed = product(tensor.shape) * sizeOf(tensor.type);
  if (needed != std::ssize(tensor.bytes))
    fail("{} takes {} bytes, and \"data_offsets\" spans {}", typeText(tensor.shape, tensor.type),
         withCommas(needed), withCommas(std::ssize(tensor.bytes)));
  return tensor;
}

/// The format has no checksum, so its rule that the tensors tile the data is our sign of damage.
void checkTiling(const std::vector<EncodedTensor> &tensors, ByteSpan data) {
  int64_t covered = 0;
  for (const EncodedTensor &tensor : tensors) {
    int64_t start = tensor.bytes.data() - data.data();
    if (start != covered)
      fail("tensor {} starts at byte {} of the data, and those before it end at {}",
           quote(tensor.name), withCommas(start), withCommas(covered));
    covered += std::ssize(tensor.bytes);
  }
  if (covered != std::ssize(data))
    fail("the tensors take {} bytes, and {} follow the header", withCommas(covered),
         withCommas(std::ssize(data)));
}

std::vector<EncodedTensor> parseEntries(const json &header, ByteSpan data) {
  std::vector<EncodedTensor> tensors;
  for (auto entry = header.begin(); entry != header.end(); ++entry) {
    try {
      if (entry.key() != "__metadata__")
        tensors.push_back(parseEntry(entry.key(), *entry, data));
    } catch (const Error &error) {
      fail("tensor {}: {}", quote(entry.key()), error.what());
    }
  }
  std::ranges::stable_sort(tensors, {}, [](const EncodedTensor &tensor) {
    return std::pair(tensor.bytes.data(), tensor.bytes.size());
  });
  checkTiling(tensors, data);
  return tensors;
}

bool staysInFolder(const std::string &shard) {
  std::filesystem::path path(shard);
  return !shard.empty() && shard == printable(shard) && path.is_relative() &&
         std::find(path.begin(), path.end(), "..") == path.end();
}

} // namespace

bool looksLikeSafetensors(ByteSpan file) {
  // A header length below 2^32, then the header's brace.
  using namespace std::string_view_literals;
  return file.size() > 8 && asText(file).substr(4).starts_with("\0\0\0\0{"sv);
}

std::vector<EncodedTensor> parseSafetensors(ByteSpan file, std::string_view fileName) {
  return inFile(fileName, [&] {
    if (!looksLikeSafetensors(file))
      refuseFormat(file, "a safetensors file");
    ByteReader reader(file, "the header");
    json header = parseStrictJson(asText(reader.take(reader.read<uint64_t>())));
    return parseEntries(header, reader.remaining());
  });
}

std::string safetensorsHeader(std::span<const StoredTensor> tensors) {
  json header = json::object();
  int64_t offset = 0;
  for (const StoredTensor &stored : tensors) {
    const NamedType *type = std::ranges::find_if(namedTypes, [&](const NamedType &named) {
      return named.type == stored.tensor.type && named.isUnsigned == stored.isUnsigned;
    });
    int64_t end = offset + stored.tensor.bytes();
    header[stored.name] = {
        {"dtype", type->name}, {"shape", stored.tensor.shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = header.dump();
  text.resize(roundUp(std::ssize(text), 8), ' ');
  uint64_t length = text.size();
  return std::string(reinterpret_cast<const char *>(&length), sizeof length) + text;
}

std::vector<IndexEntry> parseShardIndex(std::string_view text, std::string_view fileName) {
  return inFile(fileName, [&] {
    const json index = parseStrictJson(text);
    const json &shards = field(index, "weight_map", json::value_t::object);
    std::vector<IndexEntry> entries;
    for (auto entry = shards.begin(); entry != shards.end(); ++entry) {
      if (!entry->is_string() || !staysInFolder(entry->get<std::string>()))
        fail("the shard of {} must be a file in the index's folder, and is {}", quote(entry.key()),
             quote(entry->dump()));
      entries.push_back({entry.key(), entry->get<std::string>()});
    }
    return entries;
  });
}

} // namespace tilec
