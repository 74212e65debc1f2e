#include "Fields.h"
#include "tilec/Support/Error.h"
#include "tilec/Support/Text.h"
#include "tilec/Target/Settings.h"

#include <nlohmann/json.hpp>

#include <set>

namespace tilec {
namespace {

using Json = nlohmann::ordered_json;

/// Version 1 lacks five keys, whose defaults give what it meant.
constexpr int64_t formatVersion = 2;

/// What `resizeMemory` sets.
constexpr const char *memoryMapKeys[] = {"region1_base", "memory_limit", "region0_element_bytes",
                                         "region1_element_bytes"};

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
    return Json::parse(text, inspect, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception &error) {
    std::string_view message = error.what();
    fail("the target is not valid JSON: {}", message.substr(message.find(' ') + 1));
  }
}

std::string textOf(const Json &value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// 7e9 is as good as 7000000000.
int64_t wholeNumber(const std::string &key, const Json &value) {
  double number = value.is_number() ? value.get<double>() : 0.5;
  if (number != std::trunc(number) || std::abs(number) > 0x1p53)
    fail("the target's '{}' must be a whole number below 2^53, and is {}", key, textOf(value));
  return static_cast<int64_t>(number);
}

Json objectOf(Target target) {
  target.hostLatencyCycles = hostLatencyOf(target);
  Json object = {{"version", formatVersion},
                 {"name", printable(target.name)},
                 {tileMemory.key, target.tileMemoryBytes()}};
  for (const Field &field : fields)
    object[field.key] = target.*field.member;
  for (const Scale &scale : scales)
    object[scale.key] = target.*scale.member;
  return object;
}

[[noreturn]] void refuseKey(const std::string &key) {
  std::string known;
  for (Json usual = objectOf({}); const auto &entry : usual.items())
    if (entry.key() != "version")
      known += (known.empty() ? "" : ", ") + entry.key();
  fail("a target has no field '{}'\n  note: the fields are {}", key, known);
}

void assign(Target &target, const std::string &key, const Json &value) {
  auto named = [&](const auto &field) { return key == field.key; };
  if (key == "name") {
    if (!value.is_string())
      fail("the target's 'name' must be a string, and is {}", textOf(value));
    target.name = printable(value.get<std::string>());
  } else if (key == tileMemory.key) {
    resizeMemory(target, wholeNumber(key, value));
  } else if (const Field *field = std::ranges::find_if(fields, named); field != std::end(fields)) {
    checkValue(*field, target.*field->member = wholeNumber(key, value));
  } else if (const Scale *scale = std::ranges::find_if(scales, named); scale != std::end(scales)) {
    if (!value.is_number())
      fail("the target's '{}' must be a number, and is {}", key, textOf(value));
    target.*scale->member = value.get<double>();
  } else {
    refuseKey(key);
  }
}

/// Gives equal machines equal fields.
Target finished(Target target) {
  verify(target);
  Target byClock{.clockHz = target.clockHz};
  if (target.hostLatencyCycles == hostLatencyOf(byClock))
    target.hostLatencyCycles = byClock.hostLatencyCycles;
  return target;
}

/// A printed target gives its memory twice, as a size and as a map, and either may have been
/// edited. If they disagree, what differs from `c600` is what was meant.
void reconcileMemory(Target &target, const Json &object) {
  const Json usual = objectOf({});
  auto isEdited = [&](const char *key) {
    return object.contains(key) && object[key] != usual[key];
  };
  if (!isEdited(tileMemory.key) || object[tileMemory.key] == target.tileMemoryBytes())
    return;
  if (isEdited("memory_limit"))
    fail("the target's '{}' is {}, but its 'memory_limit' leaves {}\n  note: remove the first, or "
         "else "
         "'memory_limit' and the three keys of the regions",
         tileMemory.key, textOf(object[tileMemory.key]), target.tileMemoryBytes());
  assign(target, tileMemory.key, object[tileMemory.key]);
  for (const char *key : memoryMapKeys)
    if (isEdited(key))
      assign(target, key, object[key]);
}

} // namespace

std::string toJson(const Target &target) { return objectOf(target).dump(2) + '\n'; }

Target parseTarget(std::string_view json, std::string_view fileName) try {
  const Json object = parseFlatObject(json);
  if (int64_t version = wholeNumber("version", object.value("version", Json(formatVersion)));
      version < 1 || version > formatVersion)
    fail("the target has version {}, and this release reads versions 1 to {}", version,
         formatVersion);
  Target target;
  for (const auto &entry : object.items())
    if (entry.key() != "version" && entry.key() != tileMemory.key)
      assign(target, entry.key(), entry.value());
  reconcileMemory(target, object);
  return finished(target);
} catch (const Error &error) {
  throw Error(error.what(), ExitCode::BadInput, std::string(fileName));
}

Target withSettings(Target target, std::span<const std::string> settings) {
  // A new clock must not change the latency's key too.
  target.hostLatencyCycles = hostLatencyOf(target);
  for (const std::string &setting : settings) {
    size_t equals = setting.find('=');
    if (equals == std::string::npos)
      throw Error(fmt::format("--set takes KEY=VALUE, and was given '{}'", setting),
                  ExitCode::Usage);
    std::string key = setting.substr(0, equals), text = setting.substr(equals + 1);
    Json number = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    assign(target, key, number.is_number() && key != "name" ? number : Json(text));
  }
  return finished(target);
}

} // namespace tilec
