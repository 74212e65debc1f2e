#include "NearNames.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tilec {

static size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column < row.size(); ++column) {
      size_t best =
          std::min({row[column] + 1, row[column - 1] + 1, diagonal + (letter != b[column - 1])});
      diagonal = std::exchange(row[column], best);
    }
  }
  return row.back();
}

/// Checkpoints of one model often differ by a wrapper's prefix, such as "model." or "bert.".
static bool addsPrefix(std::string_view longer, std::string_view shorter) {
  return longer.size() > shorter.size() && longer.ends_with(shorter) &&
         longer[longer.size() - shorter.size() - 1] == '.';
}

std::vector<std::string_view> nearNames(std::string_view wanted,
                                        std::span<const std::string_view> names) {
  constexpr size_t mostNames = 3, longestCompared = 200;
  std::string_view compared = wanted.substr(0, longestCompared);
  std::vector<std::pair<size_t, std::string_view>> ranked;
  for (std::string_view name : names) {
    size_t distance = addsPrefix(name, wanted) || addsPrefix(wanted, name)
                          ? 0
                          : editDistance(compared, name.substr(0, longestCompared));
    if (distance <= 1 + compared.size() / 3)
      ranked.emplace_back(distance, name);
  }
  std::ranges::sort(ranked);

  std::vector<std::string_view> nearest;
  for (auto [distance, name] : ranked)
    if (nearest.size() < mostNames && distance <= 2 * ranked.front().first)
      nearest.push_back(name);
  return nearest;
}

} // namespace tilec
