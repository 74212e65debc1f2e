#ifndef TILEC_FORMATS_IMPORTEDFILE_H
#define TILEC_FORMATS_IMPORTEDFILE_H

#include <string>

namespace tilec {

/// A model as the compiler reads it. A framework's file goes through `tilec-import`, into a folder
/// that lasts as long as this does. Any other file stands for itself.
class ImportedFile {
public:
  explicit ImportedFile(const std::string &source);
  ImportedFile(const ImportedFile &) = delete;
  ~ImportedFile();

  const std::string &path() const { return model; }

private:
  /// Delegating to this makes the destructor run if the import fails.
  ImportedFile() = default;

  std::string folder, model;
};

} // namespace tilec

#endif // TILEC_FORMATS_IMPORTEDFILE_H
