#include "Staging.h"
#include "tilec/Support/Error.h"
#include "tilec/Support/Files.h"
#include "tilec/Support/Limits.h"
#include "tilec/Support/Text.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tilec {
namespace {

/// A pipe or a device has no size to check beforehand, and may never end.
constexpr size_t longestStream = size_t{1} << 30;

[[noreturn]] void failToRead(const std::string &path, int error) {
  fail("cannot read '{}': {}", path, std::strerror(error));
}

struct OpenFile {
  explicit OpenFile(const std::string &path)
      : descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor < 0)
      failToRead(path, errno);
  }
  OpenFile(const OpenFile &) = delete;
  ~OpenFile() { close(descriptor); }

  int descriptor;
};

void checkSize(const std::string &path, size_t size, int64_t limit) {
  if (size > static_cast<size_t>(limit))
    fail("'{}' has {}, and the limit is {}", path, humanBytes(static_cast<int64_t>(size)),
         humanBytes(limit));
}

std::string readToEnd(const OpenFile &file, const std::string &path) {
  std::string contents;
  // Keeps the bytes on the heap, where they are aligned.
  contents.reserve(64);
  char block[1 << 16];
  while (ssize_t count = read(file.descriptor, block, sizeof block)) {
    if (count < 0 && errno != EINTR)
      failToRead(path, errno);
    if (count > 0 && contents.size() + count > longestStream)
      fail("'{}' is a stream of more than {}; save it as a file", path, humanBytes(longestStream));
    contents.append(block, std::max<ssize_t>(count, 0));
  }
  return contents;
}

void appendUtf8(std::string &text, uint32_t point) {
  int trailing = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
  constexpr uint32_t leads[] = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(leads[trailing] | point >> 6 * trailing);
  while (trailing-- > 0)
    text += static_cast<char>(0x80 | (point >> 6 * trailing & 0x3f));
}

std::string decodeUtf16(std::string_view bytes, bool bigEndian, const std::string &path) {
  auto unitAt = [&](size_t at) -> uint32_t {
    if (at + 2 > bytes.size())
      fail("'{}' is UTF-16 text that ends inside a character", path);
    return static_cast<uint8_t>(bytes[at + bigEndian]) |
           static_cast<uint8_t>(bytes[at + !bigEndian]) << 8;
  };
  std::string text;
  for (size_t at = 2; at < bytes.size(); at += 2) {
    uint32_t point = unitAt(at);
    if (point >= 0xd800 && point < 0xe000) {
      at += 2;
      if (point >= 0xdc00 || (unitAt(at) & 0xfc00) != 0xdc00)
        fail("'{}' is not valid UTF-16 at byte {}; save it as UTF-8", path, at - 2);
      point = 0x10000 + ((point - 0xd800) << 10) + (unitAt(at) - 0xdc00);
    }
    appendUtf8(text, point);
  }
  return text;
}

/// ASCII in a wide encoding has a zero in every other byte.
bool looksWide(std::string_view text) {
  return text.size() >= 4 &&
         ((text[0] && !text[1] && !text[3]) || (!text[0] && !text[2] && text[3]));
}

} // namespace

MappedFile::MappedFile(const std::string &path) {
  noteInput(path);
  OpenFile file(path);
  struct stat status = {};
  if (fstat(file.descriptor, &status) != 0)
    failToRead(path, errno);
  if (!S_ISREG(status.st_mode) || status.st_size == 0) {
    copy = readToEnd(file, path);
    start = reinterpret_cast<const std::byte *>(copy.data());
    length = copy.size();
    return;
  }
  length = status.st_size;
  checkSize(path, length, limits::fileBytes);
  void *mapping = mmap(nullptr, length, PROT_READ, MAP_PRIVATE, file.descriptor, 0);
  if (mapping == MAP_FAILED)
    failToRead(path, errno);
  start = static_cast<const std::byte *>(mapping);
  mapped = true;
}

MappedFile::~MappedFile() {
  if (mapped)
    munmap(const_cast<std::byte *>(start), length);
}

void MappedFile::release(std::span<const std::byte> part) const {
  if (!mapped || part.empty())
    return;
  size_t intoPage = (part.data() - start) % sysconf(_SC_PAGESIZE);
  madvise(const_cast<std::byte *>(part.data() - intoPage), part.size() + intoPage, MADV_DONTNEED);
}

std::string readTextFile(const std::string &path) {
  MappedFile file(path);
  checkSize(path, file.size(), limits::textFileBytes);
  std::string_view text = file.text();
  if (text.starts_with(std::string_view("\xff\xfe\0\0", 4)) || looksWide(text))
    fail("'{}' is not UTF-8 text: it looks like UTF-16 or UTF-32; save it as UTF-8", path);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    return decodeUtf16(text, text[0] == '\xfe', path);
  if (text.starts_with("\xef\xbb\xbf"))
    text.remove_prefix(3);
  return std::string(text);
}

} // namespace tilec
