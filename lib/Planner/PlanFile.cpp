#include "tilec/Planner/PlanFile.h"

#include "tilec/Support/Limits.h"
#include "tilec/Support/Text.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <ranges>

namespace tilec {

namespace {

using Json = nlohmann::ordered_json;

std::string excerpt(const Json &value) {
  return value.is_structured() ? value.type_name() : printable(value.dump().substr(0, 60));
}

const Json &object(const Json &value, std::string_view what) {
  if (!value.is_object())
    fail("{} must be an object, not {}", what, excerpt(value));
  return value;
}

int64_t whole(const Json &value, std::string_view what, int64_t least = 1,
              int64_t most = int64_t{1} << 31) {
  double number = value.is_number() ? value.get<double>() : 0.5;
  if (number != std::floor(number) || number < double(least) || number > double(most))
    fail("'{}' must be a whole number from {} to {}, not {}", printable(what), least, most,
         excerpt(value));
  return int64_t(number);
}

bool boolean(const Json &value, std::string_view what) {
  if (!value.is_boolean())
    fail("'{}' must be true or false, not {}", what, excerpt(value));
  return value.get<bool>();
}

double price(const Json &value, std::string_view what) {
  if (!value.is_number() || value < 0 || value > 1e9)
    fail("'{}' must be a number from 0 to 1e9, not {}", what, excerpt(value));
  return value.get<double>();
}

Json parseJson(std::string_view text) {
  auto limitDepth = [](int depth, Json::parse_event_t, Json &) {
    if (depth > limits::nesting)
      fail("it nests more than {} deep", limits::nesting);
    return true;
  };
  try {
    return Json::parse(text, limitDepth, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception &error) {
    std::string_view message = error.what();
    fail("it is not JSON: {}", printable(message.substr(message.find(']') + 2)));
  }
}

void readPinField(Pin &pin, const std::string &key, const Json &value) {
  if (key == "grid" || key == "blocks") {
    for (const auto &[axis, size] : object(value, "'" + key + "'").items())
      (key == "grid" ? pin.grid : pin.blocks)[axis] = whole(size, axis);
  } else if (key == "chunks") {
    pin.chunks = whole(value, key, 1, 1 << 20);
  } else if (key == "paired" || key == "swap") {
    (key == "paired" ? pin.paired : pin.swap) = boolean(value, key);
  } else if (key == "tile_order") {
    if (!value.is_array() || !std::ranges::all_of(value, &Json::is_string))
      fail("'tile_order' must be a list of axis names");
    pin.tileOrder = value.get<std::vector<std::string>>();
  } else if (key == "panel") {
    if (object(value, "'panel'").size() > 1)
      fail("'panel' may name only one axis");
    pin.panel.emplace();
    for (const auto &[axis, size] : value.items())
      pin.panel = {axis, whole(size, axis)};
  } else {
    fail("unknown key '{}'; the keys are precision, grid, blocks, chunks, tile_order, paired, "
         "swap, panel and finish",
         printable(key));
  }
}

Pin readPin(const Json &json) {
  Pin pin;
  for (const auto &[key, value] : object(json, "'finish'").items())
    readPinField(pin, key, value);
  return pin;
}

PlanEntry readEntry(const std::string &name, const Json &json) {
  PlanEntry entry{name};
  for (const auto &[key, value] : object(json, "it").items()) {
    if (key == "finish") {
      entry.finishPin = readPin(value);
    } else if (key != "precision") {
      readPinField(entry.pin, key, value);
    } else {
      entry.precision = parseEnum<Precision>(value.is_string() ? value.get<std::string>() : "");
      if (!entry.precision)
        fail("'precision' must be \"f32\", \"f16\" or \"f8\", not {}", excerpt(value));
    }
  }
  return entry;
}

std::vector<PlanEntry> readEntries(const Json &json) {
  std::vector<PlanEntry> entries;
  for (const auto &[name, entry] : object(json, "'operations'").items()) {
    try {
      entries.push_back(readEntry(name, entry));
    } catch (const Error &error) {
      fail("entry '{}': {}", printable(name), error.what());
    }
  }
  return entries;
}

planner::Policy readPolicy(const Json &json) {
  auto field = [&](const char *key) -> const Json & {
    if (!object(json, "'search'").contains(key))
      fail("'search' has no '{}'", key);
    return json[key];
  };
  return {whole(field("transient_bytes"), "transient_bytes", 0),
          whole(field("resident_bytes"), "resident_bytes", -1),
          price(field("resident_price"), "resident_price"),
          price(field("table_price"), "table_price"),
          boolean(field("weights_per_chip"), "weights_per_chip")};
}

template <typename T> using Keys = std::vector<std::pair<std::string_view, int64_t T::*>>;

Keys<Mesh> keysOf(const Mesh &) {
  return {{"replicas", &Mesh::replicas},
          {"stages", &Mesh::stages},
          {"parts", &Mesh::parts},
          {"microbatches", &Mesh::microbatches}};
}

Keys<Economy> keysOf(const Economy &) {
  return {{"piece_bytes", &Economy::pieceBytes},
          {"live_bytes", &Economy::liveBytes},
          {"resident_layers", &Economy::residentLayers}};
}

/// Each number is at least its default.
template <typename T> T readNumbers(const Json &json, const std::string &what, int64_t most) {
  T numbers;
  Keys<T> keys = keysOf(numbers);
  for (const auto &[key, value] : object(json, "'" + what + "'").items()) {
    auto known = std::ranges::find(keys, key, &Keys<T>::value_type::first);
    if (known == keys.end())
      fail("'{}' has no key '{}'; its keys are {}", what, printable(key),
           fmt::join(std::views::keys(keys), ", "));
    numbers.*known->second = whole(value, key, T{}.*known->second, most);
  }
  return numbers;
}

template <typename T> Json writeNumbers(const T &numbers) {
  Json json;
  for (auto [key, field] : keysOf(numbers))
    json[key] = numbers.*field;
  return json;
}

PlanFile readPlan(const Json &json) {
  PlanFile plan;
  if (object(json, "a plan").contains("version") && json["version"] != 1 &&
      json["version"] != planVersion)
    fail("it has version {}, and this tilec reads versions 1 to {}", excerpt(json["version"]),
         planVersion);
  for (const auto &[key, value] : json.items()) {
    if (key == "search")
      plan.policy = readPolicy(value);
    else if (key == "chips_take_turns")
      plan.chipsTakeTurns = boolean(value, key);
    else if (key == "mesh")
      plan.mesh = readNumbers<Mesh>(value, key, int64_t{1} << 20);
    else if (key == "memory")
      plan.economy = readNumbers<Economy>(value, key, int64_t{1} << 50);
    else if (key == "operations")
      plan.entries = readEntries(value);
    else if (key != "version")
      fail("unknown key '{}'; entries go under \"operations\"", printable(key));
  }
  return plan;
}

void writePin(const Pin &pin, Json &json) {
  if (!pin.grid.empty())
    json["grid"] = pin.grid;
  if (!pin.blocks.empty())
    json["blocks"] = pin.blocks;
  if (pin.chunks)
    json["chunks"] = *pin.chunks;
  if (!pin.tileOrder.empty())
    json["tile_order"] = pin.tileOrder;
  if (pin.paired)
    json["paired"] = *pin.paired;
  if (pin.swap)
    json["swap"] = *pin.swap;
  if (pin.panel)
    json["panel"] =
        pin.panel->second ? Json{{pin.panel->first, pin.panel->second}} : Json::object();
}

std::string oneLine(const Json &json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace

std::span<const std::string_view> enumNames(Precision) {
  static constexpr std::string_view names[] = {"as written", "f32", "f16", "f8"};
  return names;
}

PlanFile parsePlan(std::string_view json, std::string_view fileName) {
  try {
    return readPlan(parseJson(json));
  } catch (const Error &error) {
    throw Error(error.what(), error.code, std::string(fileName));
  }
}

std::string toJson(const PlanFile &plan) {
  std::string text =
      fmt::format("{{\n  \"version\": {},\n", plan.mesh || plan.economy ? planVersion : 1);
  if (const std::optional<planner::Policy> &policy = plan.policy)
    text +=
        fmt::format("  \"search\": {},\n", oneLine({{"transient_bytes", policy->transientBytes},
                                                    {"resident_bytes", policy->residentBytes},
                                                    {"resident_price", policy->residentPrice},
                                                    {"table_price", policy->tablePrice},
                                                    {"weights_per_chip", policy->weightsPerChip}}));
  if (plan.chipsTakeTurns)
    text += fmt::format("  \"chips_take_turns\": {},\n", *plan.chipsTakeTurns);
  if (plan.mesh)
    text += fmt::format("  \"mesh\": {},\n", oneLine(writeNumbers(*plan.mesh)));
  if (plan.economy)
    text += fmt::format("  \"memory\": {},\n", oneLine(writeNumbers(*plan.economy)));
  text += "  \"operations\": {";
  for (const PlanEntry &entry : plan.entries) {
    Json json = Json::object();
    if (entry.precision)
      json["precision"] = nameOf(*entry.precision);
    writePin(entry.pin, json);
    if (entry.finishPin != Pin{})
      writePin(entry.finishPin, json["finish"]);
    text += fmt::format("{}\n    {}: {}", &entry == plan.entries.data() ? "" : ",",
                        oneLine(entry.name), oneLine(json));
  }
  return text + "\n  }\n}\n";
}

std::string toJson(const Pin &pin) {
  Json json = Json::object();
  writePin(pin, json);
  return oneLine(json);
}

Pin parsePin(std::string_view json) { return readPin(parseJson(json)); }

} // namespace tilec
