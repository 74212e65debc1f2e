#include "Residents.h"

#include <algorithm>
#include <numeric>

namespace tilec::schedule {
namespace {

constexpr int64_t operandAlignment = 8;

/// How the gemm calls of all programs use a resident.
struct GemmUse {
  bool read = false;
  int64_t weightsStake = 0;
};

std::vector<GemmUse> gemmUses(const Executable &executable, std::span<const Demands> demands) {
  std::vector<GemmUse> uses(executable.residents.size());
  for (size_t program = 0; program < demands.size(); ++program) {
    auto note = [&](int32_t buffer, int64_t stake) {
      if (int32_t resident = executable.programs[program].buffers[buffer].resident; resident >= 0)
        uses[resident] = {true, uses[resident].weightsStake + stake};
    };
    for (auto [left, out] : demands[program].mustPart)
      note(left, 0);
    for (auto [weights, stake] : demands[program].wishRegion1)
      note(weights, stake);
  }
  return uses;
}

/// The depths in use on one tile.
class Column {
public:
  int64_t depth() const { return bottom; }

  /// Takes [from, from + bytes), which lies below all else, and returns its end.
  int64_t takeAt(int64_t from, int64_t bytes) {
    if (from > bottom)
      holes.push_back({bottom, from});
    return bottom = from + bytes;
  }

  /// Takes the first space that will do, and returns its end.
  int64_t take(int64_t bytes, int64_t alignment) {
    for (auto hole = holes.begin(); hole != holes.end(); ++hole) {
      int64_t end = roundUp(hole->begin + bytes, alignment);
      if (end > hole->end)
        continue;
      hole->begin = end;
      if (hole->size() == 0)
        holes.erase(hole);
      return end;
    }
    return bottom = roundUp(bottom + bytes, alignment);
  }

private:
  int64_t bottom = 0;
  std::vector<ByteRange> holes;
};

Shape hangPinned(const Resident &resident, std::vector<Column> &columns) {
  int64_t from = 0;
  for (int32_t tile : resident.tiles)
    from = std::max(from, roundUp(columns[tile].depth(), bufferAlignment));
  Shape depths;
  for (int32_t tile : resident.tiles)
    depths.push_back(columns[tile].takeAt(from, roundUp(resident.bytes, bufferAlignment)));
  return depths;
}

Shape hangEach(const Resident &resident, int64_t alignment, std::vector<Column> &columns) {
  Shape depths;
  for (int32_t tile : resident.tiles)
    depths.push_back(columns[tile].take(resident.bytes, alignment));
  return depths;
}

/// Pinned residents come first, since the others can fill the holes that they leave. Among them
/// the widest come first, which leaves the fewest holes.
std::vector<size_t> hangingOrder(std::span<const Resident> residents,
                                 std::span<const GemmUse> uses) {
  auto rank = [&](size_t index) {
    const Resident &resident = residents[index];
    return std::tuple(resident.pinned, uses[index].weightsStake > 0,
                      resident.pinned ? resident.tiles.size() : 0, resident.bytes);
  };
  std::vector<size_t> order(residents.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), rank);
  return order;
}

} // namespace

ResidentLayout layOutResidents(const Executable &executable, std::span<const Demands> demands) {
  std::vector<GemmUse> uses = gemmUses(executable, demands);
  std::vector<Column> columns(executable.target.totalTiles());
  ResidentLayout layout;
  layout.depths.resize(executable.residents.size());
  for (size_t index : hangingOrder(executable.residents, uses)) {
    const Resident &resident = executable.residents[index];
    int64_t alignment = uses[index].read ? bufferAlignment : operandAlignment;
    Shape &depths = layout.depths[index];
    depths =
        resident.pinned ? hangPinned(resident, columns) : hangEach(resident, alignment, columns);
    if (uses[index].weightsStake > 0 && !depths.empty())
      layout.weightsDepth = std::max(layout.weightsDepth, std::ranges::max(depths));
  }
  auto fullest = std::ranges::max_element(columns, {}, &Column::depth);
  layout.depth = fullest->depth();
  layout.fullestTile = static_cast<int32_t>(fullest - columns.begin());
  return layout;
}

} // namespace tilec::schedule
