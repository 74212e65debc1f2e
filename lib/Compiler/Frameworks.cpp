#include "Job.h"
#include "tilec/Support/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace tilec {

namespace {

bool isFrameworkFile(const std::string &path) {
  std::string extension = sys::path::extension(path).lower();
  if (extension == ".onnx" || extension == ".pt2")
    return true;
  if (!sys::fs::is_regular_file(path))
    return false;
  MappedFile file(path);
  StringRef text = file.text();
  bool isPortableStableHlo = text.starts_with("ML\xefR") && text.substr(5).starts_with("StableHLO");
  return isPortableStableHlo ||
         llvm::any_of(std::array{"!torch.vtensor", "= stablehlo.", "= \"stablehlo.", "= chlo."},
                      [&](StringRef mark) { return text.contains(mark); });
}

std::string findImporter() {
  std::string self = sys::fs::getMainExecutable(nullptr, nullptr);
  ErrorOr<std::string> beside =
      sys::findProgramByName("tilec-import", {sys::path::parent_path(self)});
  ErrorOr<std::string> found = beside ? beside : sys::findProgramByName("tilec-import");
  return found ? *found : "";
}

} // namespace

ImportedModel::ImportedModel(CompileOptions &options) {
  if (!isFrameworkFile(options.model))
    return;
  if (!sys::fs::exists(options.model))
    fail("cannot open '{}': there is no such file", options.model);
  std::string importer = findImporter();
  if (importer.empty())
    fail("'{}' must be imported first, and tilec-import is not installed\n  note: in tilec's "
         "source folder, run: pip install \".[torch,onnx,jax]\"",
         options.model);
  SmallString<128> made;
  if (std::error_code error = sys::fs::createUniqueDirectory("tilec", made))
    fail("cannot make a folder for the imported model: {}", error.message());
  folder = made.str();

  SmallVector<StringRef> arguments = {importer, "-o", folder, "--", options.model};
  if (sys::ExecuteAndWait(importer, arguments) != 0) {
    sys::fs::remove_directories(folder);
    fail("tilec-import could not import '{}'", options.model);
  }
  options.model = folder + "/model.mlir";
}

ImportedModel::~ImportedModel() {
  if (!folder.empty())
    sys::fs::remove_directories(folder);
}

} // namespace tilec
