#ifndef TILEC_FORMATS_WEIGHTSTORE_H
#define TILEC_FORMATS_WEIGHTSTORE_H

#include "tilec/Support/Tensor.h"

#include <filesystem>

namespace tilec {

/// A model's weights, by key. Opening reads only the headers. Safe to use from several threads.
class WeightStore {
public:
  /// A safetensors file, an index of shards (.json), or a folder of shards with or without one.
  explicit WeightStore(const std::filesystem::path &path);

  /// Throws if the key is missing, or its shape or type will not do. Reads no data.
  void check(std::string_view name, ScalarType type, const Shape &shape) const;

  /// The weight, coerced to `type`. It may outlive the store, and its pages go when it does.
  Tensor load(std::string_view name, ScalarType type, const Shape &shape) const;

private:
  struct Catalog;
  std::shared_ptr<const Catalog> catalog;
};

} // namespace tilec

#endif // TILEC_FORMATS_WEIGHTSTORE_H
