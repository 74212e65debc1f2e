#ifndef TILEC_PLANNER_PLANFILE_H
#define TILEC_PLANNER_PLANFILE_H

#include "tilec/Planner/Problem.h"
#include "tilec/Planner/Strategy.h"

/// The JSON of `--plan` and `--save-plan`; docs/plans.md describes it.
namespace tilec {

/// Version 2 added the mesh and the economy. A plan without them is still written as version 1.
constexpr int planVersion = 2;

enum class Precision : uint8_t { AsWritten, F32, F16, F8 };
std::span<const std::string_view> enumNames(Precision);

struct PlanEntry {
  /// An operation's name, or a pattern of names.
  std::string name;
  std::optional<Precision> precision;
  Pin pin, finishPin;

  bool operator==(const PlanEntry &) const = default;
};

struct PlanFile {
  /// The prices under which a saved plan was found.
  std::optional<planner::Policy> policy;
  /// Where several entries match an operation, the last counts.
  std::vector<PlanEntry> entries;
  /// Whether the plan is for one chip, and is dealt out to all. Unset, the quicker way wins.
  std::optional<bool> chipsTakeTurns;
  /// Says more than that, and overrides it.
  std::optional<Mesh> mesh = {};
  std::optional<Economy> economy = {};

  bool operator==(const PlanFile &) const = default;
};

/// `fileName` is for errors.
PlanFile parsePlan(std::string_view json, std::string_view fileName);
std::string toJson(const PlanFile &plan);

std::string toJson(const Pin &pin);
Pin parsePin(std::string_view json);

/// `*` matches any text, `?` any character, `{2..5}` a number in that range, and `a|b` either.
bool matchesPattern(std::string_view pattern, std::string_view name);

} // namespace tilec

#endif // TILEC_PLANNER_PLANFILE_H
