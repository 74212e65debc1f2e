#ifndef TILEC_LIB_SUPPORT_STAGING_H
#define TILEC_LIB_SUPPORT_STAGING_H

#include <memory>
#include <string>

/// What files and `FileTransaction` know of each other.
namespace tilec {

/// A new file beside `path`, which either takes its place or is removed, even by a fatal signal.
class StagedFile {
public:
  explicit StagedFile(std::string path);
  StagedFile(const StagedFile &) = delete;
  ~StagedFile();

  /// The caller closes it.
  int descriptor() const { return opened; }
  const std::string &path() const { return name; }
  void publish();

private:
  std::string name, destination, temporary;
  int opened = -1;
};

/// Whether the path is a device, a pipe or standard output, which renaming would not write to.
bool isStream(const std::string &path);
[[noreturn]] void failToWrite(const std::string &path, int error);

/// Publishes the file now or, in a transaction, when that commits.
void finishOutput(std::unique_ptr<StagedFile> file);
/// Throws if the file is an output of the transaction.
void noteInput(const std::string &path);

} // namespace tilec

#endif // TILEC_LIB_SUPPORT_STAGING_H
