#ifndef TILEC_TARGET_TILELISTS_H
#define TILEC_TARGET_TILELISTS_H

#include <cstdint>
#include <span>
#include <vector>

namespace tilec {

/// A list of items for each tile, or each value of another small key, in one array.
template <typename Item> class TileLists {
public:
  TileLists() = default;

  /// `enumerate` is called twice, with a function add(tile, item).
  template <typename Enumerate>
  TileLists(int64_t tiles, const Enumerate &enumerate) : starts(tiles + 2) {
    enumerate([&](int32_t tile, const Item &) { ++starts[tile + 2]; });
    for (int32_t tile = 0; tile < tiles; ++tile) {
      if (starts[tile + 2] > 0)
        nonEmpty.push_back(tile);
      starts[tile + 2] += starts[tile + 1];
    }
    items.resize(starts.back());
    enumerate([&](int32_t tile, const Item &item) { items[starts[tile + 1]++] = item; });
  }

  std::span<Item> operator[](int32_t tile) {
    return {items.data() + starts[tile], items.data() + starts[tile + 1]};
  }
  std::span<const Item> operator[](int32_t tile) const {
    return {items.data() + starts[tile], items.data() + starts[tile + 1]};
  }
  /// The tiles with any item, ascending.
  std::span<const int32_t> tiles() const { return nonEmpty; }
  /// All the lists, one after another.
  std::vector<Item> joined() && { return std::move(items); }

private:
  std::vector<uint32_t> starts;
  std::vector<Item> items;
  std::vector<int32_t> nonEmpty;
};

} // namespace tilec

#endif // TILEC_TARGET_TILELISTS_H
