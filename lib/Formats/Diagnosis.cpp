#include "Diagnosis.h"

#include "tilec/Support/Limits.h"
#include "tilec/Support/Text.h"

#include <algorithm>

namespace tilec {

std::string quote(std::string_view text) {
  constexpr size_t longest = 200;
  return fmt::format("'{}{}'", printable(text.substr(0, longest)),
                     text.size() > longest ? "…" : "");
}

void checkShapeLimits(const Shape &shape) {
  if (std::ssize(shape) > limits::rank)
    fail("the shape has {} axes, and the limit is {}", shape.size(), limits::rank);
  // An empty axis counts as 1, so that the strides of an empty tensor cannot overflow either.
  int64_t elements = 1;
  for (int64_t extent : shape) {
    if (extent > limits::elements / elements)
      fail("the shape is past the limit of {} elements", withCommas(limits::elements));
    elements *= std::max<int64_t>(extent, 1);
  }
}

static std::string guessContents(ByteSpan file) {
  std::string_view text = asText(file);
  if (text.empty())
    return "it is empty";
  if (text.starts_with("version https://git-lfs"))
    return "it is a Git LFS pointer\n  note: 'git lfs pull' fetches the file itself";
  if (looksLikeNpy(file))
    return "it is an .npy file";
  if (looksLikeZip(file))
    return "it is a zip archive, such as an .npz file or a PyTorch checkpoint";
  if (looksLikeSafetensors(file))
    return "it is a safetensors file";
  if (text.starts_with("\x1f\x8b"))
    return "it is compressed with gzip";
  if (text.starts_with("GGUF"))
    return "it is a GGUF file";
  return "it starts with " + quote(text.substr(0, 16));
}

void refuseFormat(ByteSpan file, std::string_view wanted) {
  fail("this is not {}: {}", wanted, guessContents(file));
}

} // namespace tilec
