#ifndef TILEC_LIB_CONVERSION_TILETOEXCHANGE_WEIGHTKEEPER_H
#define TILEC_LIB_CONVERSION_TILETOEXCHANGE_WEIGHTKEEPER_H

#include "tilec/Dialect/Exchange/IR/ExchangeOps.h"
#include "tilec/Layout/Spread.h"

#include <deque>

namespace tilec {

/// Gives each distinct weight image a section, and tiles to hold it. Programs that read a weight
/// in the same blocks share it.
class WeightKeeper {
public:
  struct Kept {
    /// -1 for state that starts as zeros.
    int32_t section;
    /// -1 if it is streamed.
    int32_t resident = -1;
    /// Unless it is pinned.
    Spread pieces;
    std::vector<int32_t> holders;
    WeightImage weight;
  };

  WeightKeeper(exchange::Image &image, mlir::ModuleOp module)
      : image(image), module(module), symbols(module), target(image.executable.target),
        load(target.totalTiles(), 0) {}

  const Kept &keep(const WeightImage &weight);
  /// Tells the host which spills it has and where each tensor of state lies, once all are kept.
  void describeState();

private:
  void placeInSpill(const SpillInfo &spill, const llvm::StringMap<size_t> &numbers);
  void pin(const WeightImage &weight, Resident &resident);
  std::vector<int32_t> chooseHolders(const Spread &pieces) const;

  bool startsAsZeros(const WeightImage &weight) const;

  exchange::Image &image;
  mlir::ModuleOp module;
  mlir::SymbolTable symbols;
  const Target &target;
  /// Resident bytes so far, for each tile.
  Shape load;
  std::deque<Kept> kept;
  std::multimap<std::string, size_t> keptByExpression;
};

} // namespace tilec

#endif // TILEC_LIB_CONVERSION_TILETOEXCHANGE_WEIGHTKEEPER_H
