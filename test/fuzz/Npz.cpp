#include "Fuzz.h"

#include "tilec/Formats/Parsers.h"

void tilec::fuzz(FuzzInput input) {
  unlessRefused([&] {
    std::vector<StoredTensor> tensors = parseNpz(input.bytes, "x", nullptr);
    // Converting reads each value, and so shows whether the bytes are still owned.
    for (const StoredTensor &stored : tensors)
      coerce(stored, isFloat(stored.tensor.type) ? ScalarType::F64 : ScalarType::I32, "x");
    return tensors;
  });
}
