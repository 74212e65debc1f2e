#ifndef TILEC_FORMATS_TENSORFILE_H
#define TILEC_FORMATS_TENSORFILE_H

#include "tilec/Formats/StoredTensor.h"

#include <filesystem>

namespace tilec {

/// The tensors of an .npy, .npz or safetensors file, in the file's order. The contents decide which
/// it is. Only an .npy file gives a tensor with an empty name. Data is mapped where its form
/// allows.
std::vector<StoredTensor> readTensors(const std::filesystem::path &path);

/// The one tensor of an .npy file.
StoredTensor readNpy(const std::filesystem::path &path);

/// Integers are written as signed, i1 as bool, and bf16 and f8 as float32. A failure leaves the
/// previous file as it was.
void writeNpy(const std::filesystem::path &path, const Tensor &tensor);

/// Each tensor keeps its type, and needs a name of its own.
void writeSafetensors(const std::filesystem::path &path, std::vector<StoredTensor> tensors);

} // namespace tilec

#endif // TILEC_FORMATS_TENSORFILE_H
