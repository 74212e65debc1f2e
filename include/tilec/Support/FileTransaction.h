#ifndef TILEC_SUPPORT_FILETRANSACTION_H
#define TILEC_SUPPORT_FILETRANSACTION_H

#include <functional>
#include <span>
#include <string>

namespace tilec {

/// Makes a command's files appear together or not at all, and keeps it from writing over its own.
///
/// While this lives, an `OutputFile` stays under its temporary name until `commit`, and opening one
/// of the outputs for reading is an error. Paths are compared by the files that they lead to.
/// Devices, pipes and "-" cannot be held back, and are written at once. A process has at most one.
class FileTransaction {
public:
  /// Empty paths are skipped. `inputs` need list only what is not read through Support/Files.h, or
  /// is read late. Throws as `addOutput` does.
  explicit FileTransaction(std::span<const std::string> inputs = {},
                           std::span<const std::string> outputs = {});
  FileTransaction(const FileTransaction &) = delete;
  FileTransaction &operator=(const FileTransaction &) = delete;
  /// Removes what was not committed.
  ~FileTransaction();

  /// Throws if the file is an input, is an output already, or cannot be written. It may be the
  /// input `updates`, if that has been opened, and only once.
  void addOutput(const std::string &path, const std::string &updates = {});

  void commit();
  /// Runs a command's body, and commits unless that fails. Results that differ from what was
  /// expected count as done. If the model does not fit, only `diagnostics` are committed.
  void commitAfter(const std::function<void()> &body,
                   std::span<const std::string> diagnostics = {});
};

} // namespace tilec

#endif // TILEC_SUPPORT_FILETRANSACTION_H
