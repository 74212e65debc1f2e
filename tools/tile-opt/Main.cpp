#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "tilec/Compiler/Passes.h"
#include "llvm/Support/CommandLine.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  tilec::registerDialects(registry);
  tilec::registerPasses();
  mlir::registerTransformsPasses();
  llvm::cl::SetVersionPrinter(
      [](llvm::raw_ostream &out) { out << "tile-opt " TILEC_VERSION "\n"; });
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv,
                        "Runs tilec's passes one at a time. Example: tile-opt model.mlir "
                        "--linalg-to-graph --raise-idioms\n",
                        registry));
}
