#ifndef TILEC_FORMATS_PARSERS_H
#define TILEC_FORMATS_PARSERS_H

#include "tilec/Formats/StoredTensor.h"

/// The parsers behind TensorFile.h and WeightStore.h. They open no file: `fileName` is for errors.
namespace tilec {

using ByteSpan = std::span<const std::byte>;

/// Where a tensor lies in a file, and in what form. Its shape is known to match its bytes.
struct EncodedTensor {
  std::string name;
  ScalarType type = ScalarType::F32;
  bool isUnsigned = false;
  bool bigEndian = false;
  bool columnMajor = false;
  /// The file's name for a type that we lack, or empty. Only using such a tensor is an error.
  std::string foreignType;
  Shape shape;
  ByteSpan bytes;
};

/// Shares the bytes, and keeps `owner` alive, if they are already in a tensor's form.
StoredTensor decode(const EncodedTensor &encoded, const std::shared_ptr<const void> &owner);

bool looksLikeNpy(ByteSpan file);
EncodedTensor parseNpy(ByteSpan file, std::string_view fileName);
/// What precedes the data in an .npy file. Not for bf16 or f8, which numpy lacks.
std::string npyHeader(ScalarType type, const Shape &shape);

bool looksLikeZip(ByteSpan file);
/// Arrays that are not compressed may share the file's bytes, and then keep `owner` alive.
std::vector<StoredTensor> parseNpz(ByteSpan file, std::string_view fileName,
                                   const std::shared_ptr<const void> &owner);

bool looksLikeSafetensors(ByteSpan file);
/// In the order of their data.
std::vector<EncodedTensor> parseSafetensors(ByteSpan file, std::string_view fileName);

/// What precedes the tensors' data, which follows in this order.
std::string safetensorsHeader(std::span<const StoredTensor> tensors);

struct IndexEntry {
  std::string name;
  /// A path that stays inside the index's folder.
  std::string shard;
};
std::vector<IndexEntry> parseShardIndex(std::string_view json, std::string_view fileName);

} // namespace tilec

#endif // TILEC_FORMATS_PARSERS_H
