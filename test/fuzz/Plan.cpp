#include "Fuzz.h"

#include "tilec/Planner/PlanFile.h"

void tilec::fuzz(FuzzInput input) {
  std::optional<PlanFile> plan = unlessRefused([&] { return parsePlan(input.text, "x"); });
  if (!plan)
    return;
  assert(parsePlan(toJson(*plan), "x") == *plan);
  for (const PlanEntry &entry : plan->entries) {
    assert(matchesPattern(entry.name, entry.name));
    matchesPattern(entry.name, "layers.2.mlp.fc1");
  }
}
