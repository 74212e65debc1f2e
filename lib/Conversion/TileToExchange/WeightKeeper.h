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
    int32_t section;
    /// -1 if it is streamed.
    int32_t resident = -1;
    /// Unless it is pinned.
    Spread pieces;
    std::vector<int32_t> holders;
  };

  explicit WeightKeeper(exchange::Image &image)
      : image(image), target(image.executable.target), load(target.totalTiles(), 0) {}

  const Kept &keep(const WeightImage &weight);

private:
  void pin(const WeightImage &weight, Resident &resident);
  std::vector<int32_t> chooseHolders(const Spread &pieces) const;

  exchange::Image &image;
  const Target &target;
  /// Resident bytes so far, for each tile.
  Shape load;
  /// One for each section.
  std::deque<Kept> kept;
  std::multimap<std::string, size_t> sectionsByExpression;
};

} // namespace tilec

#endif // TILEC_LIB_CONVERSION_TILETOEXCHANGE_WEIGHTKEEPER_H
