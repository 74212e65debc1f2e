#ifndef TILEC_LIB_COMPILER_MODULEPASS_H
#define TILEC_LIB_COMPILER_MODULEPASS_H

#include "Pipeline.h"
#include "tilec/Compiler/Passes.h"

namespace tilec {

/// Throws unless every op of the module's programs is of this level.
void requireLevel(mlir::ModuleOp module, Level level, llvm::StringRef flag);

/// Our code reports errors by throwing, which must not pass through MLIR's.
template <Level From> class ModulePass : public mlir::OperationPass<mlir::ModuleOp> {
public:
  explicit ModulePass(mlir::TypeID id) : OperationPass(id) {}
  ModulePass(const ModulePass &other) : OperationPass(other) {}

  void runOnOperation() final {
    mlir::ModuleOp module = getOperation();
    try {
      if (Target target = targetOf(module); tiles) {
        target.tiles = tiles;
        setTarget(module, target);
      }
      requireLevel(module, From, getArgument());
      transform(module);
    } catch (const std::exception &error) {
      mlir::emitError(module.getLoc()) << error.what();
      signalPassFailure();
    }
  }

protected:
  virtual void transform(mlir::ModuleOp module) = 0;

private:
  Option<int64_t> tiles{*this, "tiles", llvm::cl::desc("Sets the module's tile count first")};
};

/// Every pass may create the ops of the levels below its own.
template <typename Base> struct WithDialects : Base {
  using Base::Base;
  void getDependentDialects(mlir::DialectRegistry &registry) const override {
    registerLevels(registry);
  }
};

/// The plan on the module, and the file that it came from.
std::pair<PlanFile, std::string> planOf(mlir::ModuleOp module);

} // namespace tilec

#endif // TILEC_LIB_COMPILER_MODULEPASS_H
