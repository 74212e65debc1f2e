#include "Fuzz.h"

#include "tilec/Formats/Parsers.h"

void tilec::fuzz(FuzzInput input) {
  std::optional<EncodedTensor> encoded = unlessRefused([&] { return parseNpy(input.bytes, "x"); });
  if (!encoded)
    return;
  StoredTensor stored = decode(*encoded, nullptr);
  assert(stored.tensor.bytes() == std::ssize(encoded->bytes));
  for (size_t type = 0; type < enumNames(ScalarType()).size(); ++type)
    unlessRefused([&] { return coerce(stored, static_cast<ScalarType>(type), "x"); });
}
