#include "Fuzz.h"

#include "tilec/Support/Log.h"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chose these names.

extern "C" int LLVMFuzzerInitialize(int *, char ***) {
  tilec::setVerbosity(tilec::Verbosity::Quiet);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  tilec::fuzz({std::as_bytes(std::span(data, size)), {reinterpret_cast<const char *>(data), size}});
  return 0;
}

// NOLINTEND(readability-identifier-naming)
