#include "tilec/Package/Package.h"

#include "Structure.h"
#include "tilec/Package/Verify.h"
#include "tilec/Support/Files.h"
#include "tilec/Support/Limits.h"
#include "tilec/Support/Parallel.h"
#include "tilec/Support/Text.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace tilec {
namespace {

static_assert(std::endian::native == std::endian::little, "packages are read in place");

using Bytes = std::span<const std::byte>;

constexpr std::array<char, 8> packageMagic = {'T', 'I', 'L', 'E', 'C', 'P', 'K', 'G'};
constexpr int64_t sectionAlignment = 64;
/// Each block of the body has its own checksum, so that they can be checked in parallel.
constexpr int64_t blockBytes = 1 << 20;

struct Header {
  std::array<char, 8> magic = packageMagic;
  uint32_t version = packageVersion, reserved = 0;
  int64_t structureBytes = 0;
  /// All of the file but the checksums that end it.
  int64_t bodyBytes = 0;
};

int64_t fileBytes(int64_t bodyBytes) {
  return bodyBytes + ceilDiv(bodyBytes, blockBytes) * int64_t{sizeof(uint64_t)};
}

/// Where each stored section starts, then where the body ends.
Shape layOutSections(const Executable &executable, int64_t structureBytes) {
  Shape offsets = {roundUp(int64_t{sizeof(Header)} + structureBytes, sectionAlignment)};
  for (size_t index = 0; executable.hasWeights && index < executable.sections.size(); ++index) {
    int64_t bytes = executable.sections[index].bytes;
    if (bytes < 0 || bytes > limits::fileBytes - offsets.back())
      fail("the weights are past the limit of {} for a file", humanBytes(limits::fileBytes));
    offsets.push_back(offsets.back() + roundUp(bytes, sectionAlignment));
  }
  return offsets;
}

Bytes blockOf(Bytes body, int64_t index) {
  Bytes rest = body.subspan(index * blockBytes);
  return rest.first(std::min<size_t>(rest.size(), blockBytes));
}

uint64_t checksumOf(Bytes block) { return XXH3_64bits(block.data(), block.size()); }

/// Writes a body, and then its checksums.
class SealedWriter {
public:
  explicit SealedWriter(const std::string &path) : file(path) {}

  void write(Bytes bytes) {
    file.write(bytes);
    while (!bytes.empty()) {
      if (written % blockBytes == 0) {
        XXH3_64bits_reset(&state);
        checksums.emplace_back();
      }
      size_t length = std::min<size_t>(bytes.size(), blockBytes - written % blockBytes);
      XXH3_64bits_update(&state, bytes.data(), length);
      checksums.back() = XXH3_64bits_digest(&state);
      written += static_cast<int64_t>(length);
      bytes = bytes.subspan(length);
    }
  }

  void padTo(int64_t offset) { write(std::vector<std::byte>(offset - written)); }

  void commit() {
    file.write(std::as_bytes(std::span(checksums)));
    file.commit();
  }

private:
  XXH3_state_t state = {};
  OutputFile file;
  std::vector<uint64_t> checksums;
  int64_t written = 0;
};

Header readHeader(Bytes bytes) {
  std::string_view magic(packageMagic.data(), packageMagic.size());
  std::string_view start(reinterpret_cast<const char *>(bytes.data()),
                         std::min(bytes.size(), magic.size()));
  if (bytes.empty() || !magic.starts_with(start))
    fail("this is not a package{}\n  note: 'tilec model.mlir -o model.pkg' makes one",
         bytes.empty() ? ": the file is empty" : "");
  Header header;
  if (bytes.size() < sizeof header)
    fail("the package is cut short: it has only {}", countOf(std::ssize(bytes), "byte"));
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.version < 1 || header.version > packageVersion)
    fail("the package has format version {}, and this release reads versions 1 to {}\n  note: "
         "compile the model again",
         header.version, packageVersion);
  if (header.reserved != 0 || header.bodyBytes < int64_t{sizeof header} ||
      header.bodyBytes > limits::fileBytes || header.structureBytes < 0 ||
      header.structureBytes > header.bodyBytes - int64_t{sizeof header})
    fail("the package is damaged: its header is not valid");
  if (int64_t expected = fileBytes(header.bodyBytes); expected != std::ssize(bytes))
    fail("the package is {}: it has {} bytes, and its header says {}",
         expected > std::ssize(bytes) ? "cut short" : "damaged", withCommas(std::ssize(bytes)),
         withCommas(expected));
  return header;
}

void checkChecksums(Bytes bytes, int64_t bodyBytes, const MappedFile *file) {
  parallelFor(ceilDiv(bodyBytes, blockBytes), [&](int64_t index) {
    Bytes block = blockOf(bytes.first(bodyBytes), index);
    uint64_t checksum = checksumOf(block);
    if (std::memcmp(&checksum, &bytes[bodyBytes + index * sizeof checksum], sizeof checksum) != 0)
      fail("the package is damaged: bytes {} to {} do not match their checksum",
           withCommas(index * blockBytes), withCommas(index * blockBytes + std::ssize(block) - 1));
    if (file)
      file->release(block);
  });
}

Package unpack(Bytes bytes, const Header &header) try {
  Package package;
  package.executable =
      decodeStructure(bytes.subspan(sizeof header, header.structureBytes), header.version);
  const Executable &executable = package.executable;
  verify(executable);
  Shape offsets = layOutSections(executable, header.structureBytes);
  if (offsets.back() != header.bodyBytes)
    fail("its sections end at byte {}, and its data at byte {}", offsets.back(), header.bodyBytes);
  package.sections.resize(executable.sections.size());
  for (size_t index = 0; index + 1 < offsets.size(); ++index)
    package.sections[index] = bytes.subspan(offsets[index], executable.sections[index].bytes);
  return package;
} catch (const Error &error) {
  fail("the package is not valid: {}", error.what());
}

Package parse(Bytes bytes, const std::string &name, const MappedFile *file) try {
  Header header = readHeader(bytes);
  checkChecksums(bytes, header.bodyBytes, file);
  return unpack(bytes, header);
} catch (const Error &error) {
  throw Error(error.what(), ExitCode::BadInput, name);
}

} // namespace

void writePackage(const std::string &path, const Executable &executable,
                  const SectionProducer &produce) {
  SealedWriter writer(path);
  Shape offsets;
  encodeStructure(executable, [&](Bytes structure) {
    offsets = layOutSections(executable, std::ssize(structure));
    Header header{.structureBytes = std::ssize(structure), .bodyBytes = offsets.back()};
    writer.write(std::as_bytes(std::span(&header, 1)));
    writer.write(structure);
  });
  std::vector<std::byte> section;
  for (size_t index = 0; index + 1 < offsets.size(); ++index) {
    section.assign(executable.sections[index].bytes, std::byte{0});
    produce(index, section);
    writer.padTo(offsets[index]);
    writer.write(section);
  }
  writer.padTo(offsets.back());
  writer.commit();
}

Package loadPackage(const std::string &path) {
  auto file = std::make_shared<const MappedFile>(path);
  Package package = parse(file->bytes(), path, file.get());
  file->release(file->bytes());
  package.file = std::move(file);
  return package;
}

Package parsePackage(Bytes bytes, const std::string &name) { return parse(bytes, name, nullptr); }

void resealPackage(std::span<std::byte> bytes) {
  constexpr int64_t size = sizeof(uint64_t);
  int64_t blocks = ceilDiv(std::ssize(bytes), blockBytes + size);
  int64_t bodyBytes = std::ssize(bytes) - blocks * size;
  if (bodyBytes < int64_t{sizeof(Header)} || fileBytes(bodyBytes) != std::ssize(bytes))
    return;
  for (int64_t index = 0; index < blocks; ++index) {
    uint64_t checksum = checksumOf(blockOf(bytes.first(bodyBytes), index));
    std::memcpy(&bytes[bodyBytes + index * size], &checksum, size);
  }
}

} // namespace tilec
