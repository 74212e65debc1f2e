#ifndef TILEC_SUPPORT_FILES_H
#define TILEC_SUPPORT_FILES_H

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

/// Every failure here is an `Error` that names the file.
namespace tilec {

/// The file as UTF-8 without a byte-order mark. UTF-16 with a mark is decoded.
std::string readTextFile(const std::string &path);

/// A file's bytes, read-only and aligned to at least 16. What cannot be mapped (a pipe) is read.
class MappedFile {
public:
  explicit MappedFile(const std::string &path);
  MappedFile(const MappedFile &) = delete;
  MappedFile &operator=(const MappedFile &) = delete;
  ~MappedFile();

  const std::byte *data() const { return start; }
  size_t size() const { return length; }
  std::span<const std::byte> bytes() const { return {start, length}; }
  std::string_view text() const { return {reinterpret_cast<const char *>(start), length}; }

  /// Gives back the memory behind a part that has been read. The part stays readable.
  void release(std::span<const std::byte> part) const;

private:
  const std::byte *start = nullptr;
  size_t length = 0;
  bool mapped = false;
  std::string copy;
};

class StagedFile;

/// A file that appears whole or not at all: it is written under another name until `commit`, and
/// removed on destruction or a fatal signal. Devices, pipes and "-" (stdout) are written directly.
class OutputFile {
public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  /// Small writes are buffered.
  void write(std::string_view text);
  void write(std::span<const std::byte> bytes) {
    write({reinterpret_cast<const char *>(bytes.data()), bytes.size()});
  }
  void commit();

private:
  void writeThrough(std::string_view text);

  std::string path, pending;
  std::unique_ptr<StagedFile> staged;
  int descriptor = -1;
};

void writeFile(const std::string &path, std::string_view contents);

/// Creates the folder and its parents, unless they exist.
void createFolder(const std::string &path);

} // namespace tilec

#endif // TILEC_SUPPORT_FILES_H
