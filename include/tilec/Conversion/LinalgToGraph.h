#ifndef TILEC_CONVERSION_LINALGTOGRAPH_H
#define TILEC_CONVERSION_LINALGTOGRAPH_H

#include "mlir/IR/BuiltinOps.h"
#include "tilec/Support/Arithmetic.h"

namespace tilec {

struct ImportOptions {
  /// Empty for the only public function, or else `main`.
  std::vector<std::string> entries;
  /// Each is NAME=4x128, as `--shape` takes it.
  std::vector<std::string> shapes;
  /// The sizes that the `?`s left in the inputs take, one for each program.
  Shape dynamicSizes;
  /// Whether constants may lack their data.
  bool withoutWeights = false;
  /// Whether every `scf.for` is written out.
  bool unrollsLoops = false;
};

/// Replaces the module's contents by its state, and one graph function for each entry and size,
/// largest first. Calls are inlined and sizes folded. Throws, listing all that cannot be compiled.
void convertLinalgToGraph(mlir::ModuleOp module, const ImportOptions &options);

} // namespace tilec

#endif // TILEC_CONVERSION_LINALGTOGRAPH_H
