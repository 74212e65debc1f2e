#ifndef TILEC_LIB_SIMULATOR_FOOTPRINT_H
#define TILEC_LIB_SIMULATOR_FOOTPRINT_H

#include "tilec/Package/Walk.h"

#include <bitset>

namespace tilec {

/// The pages of each tile that a program may touch, weights included. Only those are ever mapped.
class Footprint {
public:
  /// Of the weights alone.
  explicit Footprint(const Executable &executable);

  void add(const Program &program);
  void add(const Footprint &other);

  /// The tile's runs of pages, ascending.
  std::vector<ByteRange> rangesOf(int32_t tile) const;
  int64_t bytesOf(int32_t tile) const;
  /// From the lowest page of any tile to the highest.
  ByteRange hull() const;

private:
  /// A large target has larger pages, and no more of them.
  using Pages = std::bitset<256>;

  Pages pagesOf(const ByteRange &range) const;
  std::vector<ByteRange> rangesOf(const Pages &pages) const;
  void add(const ComputeStep &step, const Shape &repeats);
  void add(const ExchangeStep &step, const Shape &repeats);
  void add(const HostStep &step);

  int pageShift;
  std::vector<Pages> byTile;
};

} // namespace tilec

#endif // TILEC_LIB_SIMULATOR_FOOTPRINT_H
