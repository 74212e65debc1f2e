#ifndef TILEC_FORMATS_DIAGNOSIS_H
#define TILEC_FORMATS_DIAGNOSIS_H

#include "tilec/Formats/Parsers.h"

/// The refusals that the formats have in common.
namespace tilec {

inline std::string_view asText(ByteSpan bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

/// Text from a file, in quotes, printable and of bounded length.
std::string quote(std::string_view text);

/// Runs `body`, and puts "'fileName': " before the message of any error.
template <typename Body> auto inFile(std::string_view fileName, const Body &body) {
  try {
    return body();
  } catch (const Error &error) {
    fail("'{}': {}", fileName, error.what());
  }
}

/// Throws if the shape is past a limit.
void checkShapeLimits(const Shape &shape);

/// Says that the file is not `wanted` ("an .npy file") and, if its start tells, what it is.
[[noreturn]] void refuseFormat(ByteSpan file, std::string_view wanted);

} // namespace tilec

#endif // TILEC_FORMATS_DIAGNOSIS_H
