#include "tilec/Formats/TensorFile.h"

#include "Diagnosis.h"

#include "tilec/Support/Files.h"

#include <algorithm>

namespace tilec {

std::vector<StoredTensor> readTensors(const std::filesystem::path &path) {
  const std::string &name = path.native();
  auto file = std::make_shared<const MappedFile>(name);
  ByteSpan bytes = file->bytes();
  if (looksLikeNpy(bytes))
    return {decode(parseNpy(bytes, name), file)};
  if (looksLikeZip(bytes))
    return parseNpz(bytes, name, file);
  if (!looksLikeSafetensors(bytes))
    inFile(name, [&] { refuseFormat(bytes, "an .npy, .npz or safetensors file"); });

  std::vector<StoredTensor> tensors;
  for (const EncodedTensor &encoded : parseSafetensors(bytes, name))
    tensors.push_back(inFile(name, [&] { return decode(encoded, file); }));
  return tensors;
}

StoredTensor readNpy(const std::filesystem::path &path) {
  auto file = std::make_shared<const MappedFile>(path.native());
  return decode(parseNpy(file->bytes(), path.native()), file);
}

void writeNpy(const std::filesystem::path &path, const Tensor &tensor) {
  if (tensor.type == ScalarType::BF16 || isF8(tensor.type))
    return writeNpy(path, coerce(tensor, ScalarType::F32, path.native()));
  OutputFile file(path.native());
  file.write(npyHeader(tensor.type, tensor.shape));
  file.write(ByteSpan(tensor.data.get(), tensor.bytes()));
  file.commit();
}

void writeSafetensors(const std::filesystem::path &path, std::vector<StoredTensor> tensors) {
  // The format allows no gaps, so only this order keeps every tensor aligned.
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const StoredTensor &stored) { return sizeOf(stored.tensor.type); });
  OutputFile file(path.native());
  file.write(safetensorsHeader(tensors));
  for (const StoredTensor &stored : tensors)
    file.write(ByteSpan(stored.tensor.data.get(), stored.tensor.bytes()));
  file.commit();
}

} // namespace tilec
