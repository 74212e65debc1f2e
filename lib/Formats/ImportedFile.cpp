#include "tilec/Formats/ImportedFile.h"

#include "tilec/Support/Error.h"
#include "tilec/Support/Files.h"
#include "tilec/Support/Log.h"
#include "tilec/Support/Process.h"

#include <cstring>
#include <filesystem>

namespace tilec {
namespace {

namespace fs = std::filesystem;

bool isFrameworkFile(const std::string &path) {
  std::string extension = fs::path(path).extension();
  if (strcasecmp(extension.c_str(), ".onnx") == 0 || strcasecmp(extension.c_str(), ".pt2") == 0)
    return true;
  if (std::error_code missing; !fs::is_regular_file(path, missing))
    return false;
  MappedFile file(path);
  auto holds = [&](std::string_view mark) { return file.text().find(mark) != std::string::npos; };
  return holds("!torch.vtensor") || holds("= stablehlo.") || holds("= \"stablehlo.") ||
         holds("= chlo.") ||
         (file.text().starts_with("ML\xEFR") && file.text().find("StableHLO") < 32);
}

} // namespace

ImportedFile::ImportedFile(const std::string &source) : ImportedFile() {
  model = source;
  if (!isFrameworkFile(source))
    return;
  if (std::error_code missing; !fs::exists(source, missing))
    fail("cannot open '{}': there is no such file", source);
  std::string importer = findTool("tilec-import");
  if (importer.empty())
    fail("'{}' must be imported first, and tilec-import is not installed\n  note: in tilec's "
         "source folder, run: pip install \".[torch,onnx,jax]\"",
         source);
  std::string made = fs::temp_directory_path() / "tilec-XXXXXX";
  if (!mkdtemp(made.data()))
    fail("cannot make a folder for the imported model: {}", std::strerror(errno));
  folder = made;
  model = folder + "/model.mlir";

  Progress progress("importing");
  ProcessResult result = runProcess({{importer, "-o", folder, "--", source}});
  logVerbatim(result.output);
  if (result.status != 0)
    fail("tilec-import could not import '{}'", source);
}

ImportedFile::~ImportedFile() {
  if (std::error_code unused; !folder.empty())
    fs::remove_all(folder, unused);
}

} // namespace tilec
