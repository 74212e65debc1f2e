#include "tilec/Target/Target.h"

#include "tilec/Support/Limits.h"
#include "tilec/Support/Text.h"
#include "tilec/Target/Elements.h"

#include <nlohmann/json.hpp>

#include <set>

namespace tilec {
namespace {

using Json = nlohmann::ordered_json;

constexpr int64_t formatVersion = 1;

struct Field {
  const char *key;
  int64_t Target::*member;
  int64_t least, most, multiple = 1;
};

constexpr Field fields[] = {
    {"chips", &Target::chips, 1, limits::chips},
    {"tiles", &Target::tiles, 1, limits::tilesPerChip},
    {"clock_hz", &Target::clockHz, 1'000'000, 100'000'000'000},
    {"memory_base", &Target::memoryBase, 0, limits::tileBytes, 32},
    {"region1_base", &Target::region1Base, 0, limits::tileBytes},
    {"memory_limit", &Target::memoryLimit, 0, limits::tileBytes, 8},
    {"region0_element_bytes", &Target::region0Element, 1024, limits::tileBytes},
    {"region1_element_bytes", &Target::region1Element, 1024, limits::tileBytes},
    {"runtime_bytes", &Target::runtimeBytes, 0, limits::tileBytes, 32},
    {"base_code_bytes", &Target::baseCodeBytes, 0, limits::tileBytes},
    {"longest_transfer_bytes", &Target::longestTransfer, 8, limits::tileBytes, 8},
    {"link_bytes_per_cycle", &Target::linkBytesPerCycle, 1, 1 << 20},
    {"host_bytes_per_second", &Target::hostBytesPerSecond, 1'000'000, 1'000'000'000'000'000},
};

void verifyMemoryMap(const Target &target) {
  for (int64_t element : {target.region0Element, target.region1Element})
    if (!std::has_single_bit(static_cast<uint64_t>(element)) || target.region1Base % element != 0)
      fail("the target's elements must be powers of two that divide 'region1_base' ({}), and {} "
           "is not",
           target.region1Base, element);
  int64_t floor = target.memoryBase + target.runtimeBytes + codeBytes(target, 1);
  if (floor > target.region1Base)
    fail("the target's 'region1_base' is {}, but its runtime and code end at {}",
         target.region1Base, floor);
  if (target.memoryLimit <= target.region1Base)
    fail("the target's 'memory_limit' ({}) must be above its 'region1_base' ({})",
         target.memoryLimit, target.region1Base);
  if (int64_t count = ElementMap(target).count(); count > ElementMap::mostElements)
    fail("the target has {} elements below its 'memory_limit', and the limit is {}; make them "
         "larger",
         count, ElementMap::mostElements);
}

Json parseFlatObject(std::string_view text) {
  std::set<std::string> keys;
  auto inspect = [&](int depth, Json::parse_event_t event, Json &value) {
    using Event = Json::parse_event_t;
    bool isObject = event == Event::object_start || event == Event::object_end;
    if (event == Event::array_start || isObject != (depth == 0))
      fail("a target is one JSON object of numbers and a name; --print-target prints one");
    if (event == Event::key && !keys.insert(value.get<std::string>()).second)
      fail("the target has '{}' twice", value.get<std::string>());
    if (keys.size() > 4 * std::size(fields))
      fail("the file has too many fields to be a target; --print-target prints one");
    return true;
  };
  try {
    return Json::parse(text, inspect);
  } catch (const Json::exception &error) {
    std::string_view message = error.what();
    fail("the target is not valid JSON: {}", message.substr(message.find(' ') + 1));
  }
}

/// 7e9 is as good as 7000000000.
int64_t wholeNumber(const std::string &key, const Json &value) {
  double number = value.is_number() ? value.get<double>() : 0.5;
  if (number != std::trunc(number) || std::abs(number) > 0x1p53)
    fail("the target's '{}' must be a whole number below 2^53, and is {}", key, value.dump());
  return static_cast<int64_t>(number);
}

void assign(Target &target, const std::string &key, const Json &value) {
  if (key == "name") {
    if (!value.is_string())
      fail("the target's 'name' must be a string, and is {}", value.dump());
    target.name = printable(value.get<std::string>());
    return;
  }
  std::string known;
  for (const Field &field : fields) {
    if (key == field.key) {
      target.*field.member = wholeNumber(key, value);
      return;
    }
    known += fmt::format(", {}", field.key);
  }
  fail("a target has no field '{}'\n  note: the fields are version, name{}", key, known);
}

} // namespace

void verify(const Target &target) {
  for (const Field &field : fields) {
    int64_t value = target.*field.member;
    if (value < field.least || value > field.most)
      fail("the target's '{}' is {}, and must be from {} to {}", field.key, withCommas(value),
           withCommas(field.least), withCommas(field.most));
    if (value % field.multiple != 0)
      fail("the target's '{}' is {}, and must be a multiple of {}", field.key, value,
           field.multiple);
  }
  if (target.totalTiles() > limits::totalTiles)
    fail("{} chips of {} tiles are {} tiles, and the limit is {}", target.chips, target.tiles,
         withCommas(target.totalTiles()), withCommas(limits::totalTiles));
  verifyMemoryMap(target);
}

std::string toJson(const Target &target) {
  Json json = {{"version", formatVersion}, {"name", printable(target.name)}};
  for (const Field &field : fields)
    json[field.key] = target.*field.member;
  return json.dump(2) + '\n';
}

Target parseTarget(std::string_view json, std::string_view fileName) try {
  Json object = parseFlatObject(json);
  if (int64_t version = wholeNumber("version", object.value("version", Json(formatVersion)));
      version != formatVersion)
    fail("the target has version {}, and this release reads version {}", version, formatVersion);
  Target target;
  for (const auto &entry : object.items())
    if (entry.key() != "version")
      assign(target, entry.key(), entry.value());
  verify(target);
  return target;
} catch (const Error &error) {
  throw Error(error.what(), ExitCode::BadInput, std::string(fileName));
}

int64_t hostLatencyOf(const Target &target) {
  return target.hostLatencyCycles < 0 ? ceilDiv(target.clockHz, 100'000) : target.hostLatencyCycles;
}

int64_t codeBytes(const Target &target, int64_t storedItems) {
  return roundUp(target.baseCodeBytes + 64 * storedItems, target.region0Element);
}

int64_t tableBytes(const Target &target, int64_t entryBytes) {
  return roundUp(entryBytes, target.region0Element);
}

} // namespace tilec
