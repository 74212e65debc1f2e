#include "Zip.h"

#include "ByteReader.h"
#include "Diagnosis.h"

#include "tilec/Support/Limits.h"
#include "tilec/Support/Text.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <limits>

namespace tilec {
namespace {

constexpr std::string_view memberSignature = "PK\3\4", entrySignature = "PK\1\2",
                           endSignature = "PK\5\6", end64Signature = "PK\6\6",
                           locatorSignature = "PK\6\7";

/// A reader of the record at `offset`, past its signature.
ByteReader openRecord(ByteSpan file, uint64_t offset, std::string_view signature) {
  if (offset > file.size() || !asText(file.subspan(offset)).starts_with(signature))
    fail("the zip archive is damaged: a record is missing at byte {}", offset);
  return {file.subspan(offset + signature.size()), "the zip archive"};
}

struct Directory {
  uint64_t entries = 0, offset = 0;
};

Directory findDirectory64(ByteSpan file, uint64_t locatorOffset) {
  ByteReader locator = openRecord(file, locatorOffset, locatorSignature);
  locator.skip(4); // disk
  ByteReader end = openRecord(file, locator.read<uint64_t>(), end64Signature);
  end.skip(28); // record size, versions, disks, entries on this disk
  auto entries = end.read<uint64_t>();
  end.skip(8); // directory size
  return {entries, end.read<uint64_t>()};
}

Directory findDirectory(ByteSpan file) {
  // Only a comment of at most 64 KiB may follow the end record.
  constexpr size_t endBytes = 22, locatorBytes = 20, longestTail = endBytes + 0xffff;
  size_t tail = file.size() - std::min(file.size(), longestTail);
  size_t found = file.size() < endBytes
                     ? std::string_view::npos
                     : asText(file).substr(tail).rfind(endSignature, file.size() - endBytes - tail);
  if (found == std::string_view::npos)
    fail("the zip archive is cut short: it has no directory at its end");
  size_t offset = tail + found;
  if (offset >= locatorBytes &&
      asText(file).substr(offset - locatorBytes).starts_with(locatorSignature))
    return findDirectory64(file, offset - locatorBytes);

  ByteReader end = openRecord(file, offset, endSignature);
  end.skip(6); // disks, entries on this disk
  auto entries = end.read<uint16_t>();
  end.skip(4); // directory size
  return {entries, end.read<uint32_t>()};
}

/// A 32-bit field of all ones has its true value, in turn, in the extra block with tag 1.
void widenFields(ByteSpan extra, std::initializer_list<uint64_t *> fields) {
  ByteReader blocks(extra, "the zip directory");
  while (blocks.remaining().size() >= 4) {
    auto tag = blocks.read<uint16_t>();
    ByteReader block(blocks.take(blocks.read<uint16_t>()), "the zip directory");
    for (uint64_t *field : fields)
      if (tag == 1 && *field == std::numeric_limits<uint32_t>::max())
        *field = block.read<uint64_t>();
  }
}

ByteSpan findData(ByteSpan file, uint64_t offset, uint64_t size) {
  ByteReader header = openRecord(file, offset, memberSignature);
  header.skip(22); // what the directory also has, and a streaming writer leaves blank here
  uint64_t nameBytes = header.read<uint16_t>(), extraBytes = header.read<uint16_t>();
  header.skip(nameBytes + extraBytes);
  return header.take(size);
}

/// Reads the directory entry at `offset`, and advances that.
ZipMember readEntry(ByteSpan file, uint64_t &offset) {
  ByteReader entry = openRecord(file, offset, entrySignature);
  ZipMember member;
  entry.skip(4); // versions
  auto flags = entry.read<uint16_t>(), method = entry.read<uint16_t>();
  entry.skip(4); // time and date
  member.checksum = entry.read<uint32_t>();
  uint64_t packedSize = entry.read<uint32_t>();
  member.size = entry.read<uint32_t>();
  auto nameBytes = entry.read<uint16_t>(), extraBytes = entry.read<uint16_t>(),
       commentBytes = entry.read<uint16_t>();
  entry.skip(8); // disk and attributes
  uint64_t memberOffset = entry.read<uint32_t>();
  member.name = asText(entry.take(nameBytes));
  widenFields(entry.take(extraBytes), {&member.size, &packedSize, &memberOffset});
  entry.skip(commentBytes);
  offset = file.size() - entry.remaining().size();

  if (flags & 1)
    fail("{} is encrypted", quote(member.name));
  if (method != 0 && method != Z_DEFLATED)
    fail("{} is compressed by zip method {}, and only deflate (8) is supported", quote(member.name),
         method);
  member.deflated = method == Z_DEFLATED;
  member.packed = findData(file, memberOffset, packedSize);
  return member;
}

/// Whether `packed` inflates to exactly `contents`' size.
bool inflateInto(ByteSpan packed, std::span<std::byte> contents) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
    throw std::bad_alloc();
  stream.next_in = reinterpret_cast<const Bytef *>(packed.data());
  stream.next_out = reinterpret_cast<Bytef *>(contents.data());
  int status = Z_OK;
  while (status == Z_OK) {
    constexpr size_t longestPiece = std::numeric_limits<uInt>::max();
    stream.avail_in = std::min<size_t>(packed.size() - stream.total_in, longestPiece);
    stream.avail_out = std::min<size_t>(contents.size() - stream.total_out, longestPiece);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  bool complete = status == Z_STREAM_END && stream.total_out == contents.size();
  inflateEnd(&stream);
  return complete;
}

ByteSpan inflateMember(const ZipMember &member, std::shared_ptr<const void> &owner) {
  if (member.size > limits::fileBytes)
    fail("{} unpacks to {} bytes, and the limit is {}", quote(member.name), member.size,
         limits::fileBytes);
  // Deflate cannot do better than this, so a false size is refused before it is allocated.
  constexpr uint64_t bestRatio = 1032;
  if (member.size / bestRatio > member.packed.size())
    fail("{} is damaged: {} bytes cannot unpack to {}", quote(member.name), member.packed.size(),
         member.size);
  Tensor buffer = Tensor::allocate(ScalarType::I8, {static_cast<int64_t>(member.size)});
  std::span<std::byte> contents(buffer.data.get(), member.size);
  if (!inflateInto(member.packed, contents))
    fail("{} is damaged: it does not unpack to its stated {} bytes", quote(member.name),
         member.size);
  owner = buffer.data;
  return contents;
}

} // namespace

bool looksLikeZip(ByteSpan file) {
  return asText(file).starts_with(memberSignature) || asText(file).starts_with(endSignature);
}

std::vector<ZipMember> listZip(ByteSpan file) {
  Directory directory = findDirectory(file);
  std::vector<ZipMember> members;
  uint64_t packedBytes = 0;
  for (uint64_t entry = 0; entry < directory.entries; ++entry) {
    members.push_back(readEntry(file, directory.offset));
    // Members that share their bytes could multiply a small file without bound.
    packedBytes += members.back().packed.size();
    if (packedBytes > file.size())
      fail("the zip archive is damaged: its members overlap");
  }
  return members;
}

ByteSpan unpack(const ZipMember &member, std::shared_ptr<const void> &owner) {
  ByteSpan contents = member.deflated ? inflateMember(member, owner) : member.packed;
  if (crc32_z(0, reinterpret_cast<const Bytef *>(contents.data()), contents.size()) !=
      member.checksum)
    fail("{} is damaged: its checksum is wrong", quote(member.name));
  return contents;
}

} // namespace tilec
