#include "Fuzz.h"

#include "tilec/Formats/Parsers.h"

void tilec::fuzz(FuzzInput input) {
  if (input.text.starts_with('{'))
    unlessRefused([&] { return parseShardIndex(input.text, "x"); });
  unlessRefused([&] {
    std::vector<EncodedTensor> tensors = parseSafetensors(input.bytes, "x");
    for (const EncodedTensor &encoded : tensors)
      coerce(decode(encoded, nullptr), isFloat(encoded.type) ? ScalarType::F64 : ScalarType::I32,
             "x");
    return tensors;
  });
}
