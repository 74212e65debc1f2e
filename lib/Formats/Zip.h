#ifndef TILEC_FORMATS_ZIP_H
#define TILEC_FORMATS_ZIP_H

#include "tilec/Formats/Parsers.h"

/// As much of the zip format as .npz needs: stored and deflated members, with 64-bit sizes.
namespace tilec {

struct ZipMember {
  std::string_view name;
  /// As it lies in the archive.
  ByteSpan packed;
  bool deflated = false;
  uint64_t size = 0;
  uint32_t checksum = 0;
};

std::vector<ZipMember> listZip(ByteSpan file);

/// The member's contents, checked against its checksum. If they had to be inflated, `owner` is set
/// to their owner.
ByteSpan unpack(const ZipMember &member, std::shared_ptr<const void> &owner);

} // namespace tilec

#endif // TILEC_FORMATS_ZIP_H
