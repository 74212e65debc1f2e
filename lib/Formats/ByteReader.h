#ifndef TILEC_FORMATS_BYTEREADER_H
#define TILEC_FORMATS_BYTEREADER_H

#include "tilec/Formats/Parsers.h"

#include <cstring>

namespace tilec {

/// Reads little-endian fields in order, and throws rather than pass the end.
class ByteReader {
public:
  /// `subject` names the bytes in that error, as in "the zip directory".
  ByteReader(ByteSpan bytes, std::string_view subject) : rest(bytes), subject(subject) {}

  ByteSpan take(uint64_t count) {
    if (count > rest.size())
      fail("{} is cut short: it needs {} more bytes, and {} are left", subject, count, rest.size());
    ByteSpan taken = rest.first(count);
    rest = rest.subspan(count);
    return taken;
  }

  void skip(uint64_t count) { take(count); }

  template <typename T> T read() {
    T value;
    std::memcpy(&value, take(sizeof(T)).data(), sizeof(T));
    return value;
  }

  ByteSpan remaining() const { return rest; }

private:
  ByteSpan rest;
  std::string_view subject;
};

} // namespace tilec

#endif // TILEC_FORMATS_BYTEREADER_H
