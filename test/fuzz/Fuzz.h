#ifndef TILEC_TEST_FUZZ_FUZZ_H
#define TILEC_TEST_FUZZ_FUZZ_H

#include "tilec/Support/Error.h"

#include <cassert>
#include <optional>
#include <span>

namespace tilec {

struct FuzzInput {
  std::span<const std::byte> bytes;
  std::string_view text;
};

/// Each fuzzer defines this. An exception that leaves it is a finding.
void fuzz(FuzzInput input);

/// The result of `body`, or nothing if it refuses its input with an `Error`.
template <typename Body> auto unlessRefused(const Body &body) -> std::optional<decltype(body())> {
  try {
    return body();
  } catch (const Error &error) {
    assert(*error.what() != '\0');
    return std::nullopt;
  }
}

} // namespace tilec

#endif // TILEC_TEST_FUZZ_FUZZ_H
