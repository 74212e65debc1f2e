#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "tilec/Compiler/Passes.h"
#include "tilec/Support/Error.h"
#include "tilec/Support/FileTransaction.h"
#include "tilec/Support/Files.h"
#include "tilec/Support/Tool.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"

/// MLIR's own driver would empty the output first, and remove it after a failure.
static int runIntoFile(const std::string &input, const std::string &output,
                       mlir::DialectRegistry &registry) {
  tilec::FileTransaction files({{input}}, {{output}});
  auto source = llvm::MemoryBuffer::getFileOrSTDIN(input);
  if (!source)
    tilec::fail("cannot read '{}': {}", input, source.getError().message());
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (mlir::failed(mlir::MlirOptMain(stream, std::move(*source), registry,
                                     mlir::MlirOptMainConfig::createFromCLOptions())))
    return static_cast<int>(tilec::ExitCode::BadInput);
  tilec::writeFile(output, text);
  files.commit();
  return 0;
}

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  tilec::registerDialects(registry);
  tilec::registerPasses();
  mlir::registerTransformsPasses();
  llvm::cl::SetVersionPrinter(
      [](llvm::raw_ostream &out) { out << "tile-opt " TILEC_VERSION "\n"; });
  auto [input, output] =
      mlir::registerAndParseCLIOptions(argc, argv,
                                       "Runs tilec's passes one at a time. Example: tile-opt "
                                       "model.mlir --linalg-to-graph --raise-idioms\n",
                                       registry);
  if (output == "-")
    return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, input, output, registry));
  return tilec::runTool([&] { return runIntoFile(input, output, registry); });
}
