#include "tilec/Planner/PlanFile.h"

#include <charconv>

namespace tilec {

namespace {

std::optional<uint64_t> takeNumber(std::string_view &text) {
  uint64_t number = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc())
    return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

bool take(std::string_view &text, std::string_view prefix) {
  if (!text.starts_with(prefix))
    return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Consumes the pattern's first element, which is no star, and what it matches.
bool takeMatch(std::string_view &pattern, std::string_view &name) {
  std::string_view rest = pattern;
  std::optional<uint64_t> low, high;
  if (take(rest, "{") && (low = takeNumber(rest)) && take(rest, "..") &&
      (high = takeNumber(rest)) && take(rest, "}")) {
    pattern = rest;
    std::optional<uint64_t> number = takeNumber(name);
    return number && *low <= *number && *number <= *high;
  }
  if (name.empty() || (pattern[0] != '?' && pattern[0] != name[0]))
    return false;
  pattern.remove_prefix(1);
  name.remove_prefix(1);
  return true;
}

bool matchesOne(std::string_view pattern, std::string_view name) {
  std::optional<std::pair<std::string_view, std::string_view>> afterStar;
  while (!pattern.empty() || !name.empty()) {
    if (take(pattern, "*")) {
      afterStar = {pattern, name};
    } else if (pattern.empty() || !takeMatch(pattern, name)) {
      if (!afterStar || afterStar->second.empty())
        return false;
      afterStar->second.remove_prefix(1);
      std::tie(pattern, name) = *afterStar;
    }
  }
  return true;
}

} // namespace

bool matchesPattern(std::string_view pattern, std::string_view name) {
  if (pattern == name)
    return true;
  for (size_t bar = 0; bar != std::string_view::npos; pattern.remove_prefix(bar + 1)) {
    bar = pattern.find('|');
    if (matchesOne(pattern.substr(0, bar), name))
      return true;
  }
  return false;
}

} // namespace tilec
