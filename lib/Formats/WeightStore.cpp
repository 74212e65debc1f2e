#include "tilec/Formats/WeightStore.h"

#include "Diagnosis.h"
#include "NearNames.h"

#include "tilec/Support/Files.h"
#include "tilec/Support/Text.h"

#include <algorithm>
#include <map>

namespace tilec {
namespace fs = std::filesystem;
namespace {

struct Weight {
  EncodedTensor encoded;
  std::shared_ptr<const MappedFile> file;
  std::string fileName;
  /// Another shard with the same key, or empty. Only using such a weight is an error.
  std::string rivalFileName;

  std::string description() const {
    return fmt::format("weight {} in '{}'", quote(encoded.name), fileName);
  }
};

using Weights = std::map<std::string, Weight, std::less<>>;

void addShard(const fs::path &path, Weights &weights) {
  auto file = std::make_shared<const MappedFile>(path.native());
  for (const EncodedTensor &encoded : parseSafetensors(file->bytes(), path.native())) {
    auto [entry, isNew] = weights.try_emplace(encoded.name, Weight{encoded, file, path.native()});
    if (!isNew)
      entry->second.rivalFileName = path.native();
  }
}

Weights openIndex(const fs::path &path) {
  std::map<std::string, Weights> shards;
  Weights weights;
  for (const IndexEntry &entry : parseShardIndex(readTextFile(path.native()), path.native())) {
    auto [shard, isNew] = shards.try_emplace(entry.shard);
    if (isNew)
      inFile(path.native(), [&] { addShard(path.parent_path() / entry.shard, shard->second); });
    if (!weights.insert(shard->second.extract(entry.name)).inserted)
      fail("'{}' says that {} is in {}, and it is not", path.native(), quote(entry.name),
           quote(entry.shard));
  }
  return weights;
}

/// Sorted, and without hidden files: macOS leaves a "._" twin of each file on foreign disks.
std::vector<fs::path> listFolder(const fs::path &folder, std::string_view suffix) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    std::string name = entry->path().filename();
    if (name.ends_with(suffix) && !name.starts_with('.'))
      paths.push_back(entry->path());
  }
  if (error)
    fail("cannot list '{}': {}", folder.native(), error.message());
  std::ranges::sort(paths);
  return paths;
}

Weights openShards(const std::vector<fs::path> &paths) {
  Weights weights;
  for (const fs::path &path : paths)
    addShard(path, weights);
  return weights;
}

Weights openFolder(const fs::path &folder) {
  std::vector<fs::path> indices = listFolder(folder, ".safetensors.index.json");
  if (indices.size() > 1)
    fail("both '{}' and '{}' are indices of shards\n  note: give the one to use, not its folder",
         indices[0].native(), indices[1].native());
  if (indices.size() == 1)
    return openIndex(indices[0]);
  std::vector<fs::path> shards = listFolder(folder, ".safetensors");
  if (shards.empty())
    fail("the folder '{}' has no .safetensors file", folder.native());
  return openShards(shards);
}

Weights openWeights(const fs::path &path) {
  std::error_code leftForOpenToReport;
  if (fs::is_directory(path, leftForOpenToReport))
    return openFolder(path);
  return path.extension() == ".json" ? openIndex(path) : openShards({path});
}

std::string suggest(std::string_view wanted, const Weights &weights) {
  if (weights.empty())
    return "it holds no tensors";
  std::vector<std::string_view> names;
  for (const auto &entry : weights)
    names.push_back(entry.first);
  std::string list;
  for (std::string_view name : nearNames(wanted, names))
    list += (list.empty() ? "" : " or ") + quote(name);
  if (!list.empty())
    return fmt::format("did you mean {}?", list);
  return fmt::format("it holds {}, such as {}", countOf(std::ssize(names), "tensor"),
                     quote(names.front()));
}

void checkUse(const Weight &weight, ScalarType type, const Shape &shape) {
  const EncodedTensor &encoded = weight.encoded;
  if (!weight.rivalFileName.empty())
    fail("{} is also in '{}'\n  note: give one file, or an index of the shards to use",
         weight.description(), weight.rivalFileName);
  if (!encoded.foreignType.empty())
    fail("{} has the unsupported type {}, and the model wants {}", weight.description(),
         quote(encoded.foreignType), nameOf(type));
  if (encoded.shape != shape)
    fail("{} is {}, and the model wants {}", weight.description(),
         typeText(encoded.shape, encoded.type), typeText(shape, type));
  checkCoercible(encoded.type, encoded.isUnsigned, type, weight.description());
}

} // namespace

struct WeightStore::Catalog {
  std::string path;
  Weights weights;

  const Weight &find(std::string_view name, ScalarType type, const Shape &shape) const {
    auto found = weights.find(name);
    if (found == weights.end())
      fail("weight {} is missing from '{}'\n  note: {}", quote(name), path, suggest(name, weights));
    checkUse(found->second, type, shape);
    return found->second;
  }
};

WeightStore::WeightStore(const fs::path &path)
    : catalog(std::make_shared<const Catalog>(Catalog{path.native(), openWeights(path)})) {}

void WeightStore::check(std::string_view name, ScalarType type, const Shape &shape) const {
  catalog->find(name, type, shape);
}

Tensor WeightStore::load(std::string_view name, ScalarType type, const Shape &shape) const {
  const Weight &weight = catalog->find(name, type, shape);
  ByteSpan bytes = weight.encoded.bytes;
  std::shared_ptr<const void> pages(
      bytes.data(), [file = weight.file, bytes](const void *) { file->release(bytes); });
  return coerce(decode(weight.encoded, pages), type, weight.description());
}

} // namespace tilec
