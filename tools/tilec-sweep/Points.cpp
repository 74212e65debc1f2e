#include "Points.h"

#include "tilec/Support/Error.h"
#include "tilec/Support/Limits.h"
#include "tilec/Support/Text.h"
#include "tilec/Target/Settings.h"

#include <algorithm>
#include <charconv>
#include <set>
#include <sstream>

namespace tilec::sweeping {
namespace {

template <typename... Args> [[noreturn]] void misuse(fmt::string_view format, const Args &...args) {
  throw Error(fmt::vformat(format, fmt::make_format_args(args...)), ExitCode::Usage);
}

std::string trimmed(std::string text) {
  text.erase(text.find_last_not_of(" \t") + 1);
  return text.erase(0, text.find_first_not_of(" \t"));
}

VariedKey parseVariedKey(const std::string &argument) {
  size_t equals = argument.find('=');
  if (equals == std::string::npos)
    misuse("--vary takes KEY=A,B,C, and was given '{}'", argument);
  VariedKey key{trimmed(argument.substr(0, equals))};
  std::set<std::string> seen;
  std::istringstream values(argument.substr(equals + 1) + ",");
  for (std::string text; std::getline(values, text, ',');) {
    const std::string &value = key.values.emplace_back(trimmed(text));
    if (value.empty())
      misuse("--vary {} has an empty value", key.name);
    if (!seen.insert(value).second)
      misuse("--vary {} has the value '{}' twice\n  note: commas part the values, so write "
             "numbers without them",
             key.name, value);
  }
  return key;
}

int64_t countPoints(std::span<const VariedKey> keys) {
  double count = 1;
  for (const VariedKey &key : keys)
    count *= double(key.values.size());
  if (count > limits::sweepPoints)
    fail("the sweep has {:.0f} points, and the limit is {}", count,
         withCommas(limits::sweepPoints));
  return int64_t(count);
}

int64_t parseSize(const std::string &text) {
  int64_t size = 0;
  const char *end = text.data() + text.size();
  if (std::from_chars(text.data(), end, size).ptr != end || size < 1 || size > limits::elements)
    fail("'dynamic' must be a whole number from 1 to {}, and is {}", withCommas(limits::elements),
         text);
  return size;
}

Point pointAt(std::span<const VariedKey> keys, std::vector<std::string> values,
              const Target &base) {
  Point point{std::move(values)};
  std::vector<std::string> settings;
  for (size_t index = 0; index < keys.size(); ++index) {
    const std::string &key = keys[index].name, &value = point.values[index];
    std::string setting = fmt::format("{}={}", key, value);
    point.label += (index ? ", " : "") + printable(setting);
    if (key == "dynamic") {
      point.size = parseSize(value);
      point.flags.push_back(fmt::format("--dynamic={}", point.size));
    } else if (key == "precision") {
      if (value != "f32" && value != "f16" && value != "f8")
        fail("'precision' must be f32, f16 or f8, and is {}", value);
      point.flags.push_back("--" + setting);
    } else {
      point.flags.push_back("--set=" + settings.emplace_back(setting));
    }
  }
  try {
    point.clockHz = withSettings(base, settings).clockHz;
  } catch (const Error &error) {
    fail("{}\n  note: that is at the point {}; a sweep varies the target's keys, 'precision' and "
         "'dynamic'",
         error.what(), point.label);
  }
  return point;
}

} // namespace

std::vector<VariedKey> parseVariedKeys(std::span<const std::string> arguments,
                                       std::span<const std::string> fixed) {
  std::vector<VariedKey> keys;
  for (const std::string &argument : arguments) {
    const std::string &name = keys.emplace_back(parseVariedKey(argument)).name;
    if (std::ranges::count(keys, name, &VariedKey::name) > 1)
      misuse("'{}' is varied twice; give all its values to one --vary", name);
    if (std::ranges::count(fixed, name))
      misuse("'{}' is varied, and another flag fixes it", name);
  }
  return keys;
}

std::vector<Point> pointsOf(std::span<const VariedKey> keys, const Target &base) {
  std::vector<Point> points(countPoints(keys));
  for (size_t index = 0; index < points.size(); ++index) {
    std::vector<std::string> values(keys.size());
    for (size_t key = keys.size(), rest = index; key-- > 0; rest /= keys[key].values.size())
      values[key] = keys[key].values[rest % keys[key].values.size()];
    points[index] = pointAt(keys, std::move(values), base);
  }
  return points;
}

} // namespace tilec::sweeping
