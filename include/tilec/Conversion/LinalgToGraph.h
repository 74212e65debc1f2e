#ifndef TILEC_CONVERSION_LINALGTOGRAPH_H
#define TILEC_CONVERSION_LINALGTOGRAPH_H

#include "mlir/IR/BuiltinOps.h"
#include "tilec/Support/Arithmetic.h"

namespace tilec {

struct ImportOptions {
  /// Empty for the only public function, or else `main`.
  std::string entry;
  /// Each is NAME=4x128, as `--shape` takes it.
  std::vector<std::string> shapes;
  /// The sizes that the `?`s left in the inputs take, one for each program.
  Shape dynamicSizes;
  /// Whether constants may lack their data.
  bool withoutWeights = false;
};

/// Replaces the module's contents by one graph function for each size, largest first. Calls are
/// inlined, loops unrolled and sizes folded. Throws, listing all that cannot be compiled.
void convertLinalgToGraph(mlir::ModuleOp module, const ImportOptions &options);

} // namespace tilec

#endif // TILEC_CONVERSION_LINALGTOGRAPH_H
