#include "tilec/Planner/Coalesce.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tilec::coalescing {

/// A gemm's operands start on a multiple of this, and their sizes are multiples of it.
constexpr int64_t gemmAlignment = 32;

static bool fitsRows(const Tensor &tensor, const std::map<int64_t, int64_t> &rowBytes) {
  return std::ranges::all_of(tensor.loops, [&](int64_t loop) {
    auto row = rowBytes.find(loop);
    return row == rowBytes.end() ||
           (tensor.bytes <= row->second && !tensor.isPlain &&
            (tensor.bytes % gemmAlignment || row->second % gemmAlignment == 0));
  });
}

bool canShare(const Problem &problem, std::span<const size_t> tensors) {
  std::vector<Lifetime> lives;
  std::map<int64_t, int64_t> rowBytes;
  const Tensor *state = nullptr;
  for (size_t number : tensors) {
    const Tensor &tensor = problem.tensors[number];
    lives.push_back(tensor.life);
    state = tensor.isState ? &tensor : state;
    for (auto [loop, bytes] : tensor.rowBytes)
      if (rowBytes.try_emplace(loop, bytes).first->second != bytes)
        return false;
  }
  std::ranges::sort(lives, {}, &Lifetime::first);
  if (std::ranges::adjacent_find(lives, [](Lifetime a, Lifetime b) { return a.last >= b.first; }) !=
      lives.end())
    return false;
  return std::ranges::all_of(tensors, [&](size_t number) {
    const Tensor &tensor = problem.tensors[number];
    return fitsRows(tensor, rowBytes) &&
           (!state ||
            (tensor.grid == state->grid && tensor.bytes <= state->bytes && !tensor.isPlain));
  });
}

std::vector<size_t> coalesce(const Problem &problem) {
  std::vector<size_t> firsts(problem.tensors.size());
  std::iota(firsts.begin(), firsts.end(), 0);
  std::vector<std::vector<size_t>> members;
  for (size_t tensor : firsts)
    members.push_back({tensor});

  auto merge = [&](std::pair<size_t, size_t> pair, bool isTie) {
    size_t kept = std::min(firsts[pair.first], firsts[pair.second]);
    size_t dropped = std::max(firsts[pair.first], firsts[pair.second]);
    // Two tensors of state never share, even if one is dead: each has its own address.
    auto holdsState = [&](size_t first) {
      return std::ranges::any_of(members[first],
                                 [&](size_t i) { return problem.tensors[i].isState; });
    };
    if (kept == dropped || (!isTie && holdsState(kept) && holdsState(dropped)))
      return;
    std::vector<size_t> both = members[kept];
    both.insert(both.end(), members[dropped].begin(), members[dropped].end());
    if (!isTie && !canShare(problem, both))
      return;
    for (size_t tensor : std::exchange(members[dropped], {}))
      firsts[tensor] = kept;
    members[kept] = std::move(both);
  };
  for (auto pair : problem.ties)
    merge(pair, /*isTie=*/true);
  for (auto pair : problem.wishes)
    merge(pair, /*isTie=*/false);
  return firsts;
}

} // namespace tilec::coalescing
