#include "tilec/Planner/Strategy.h"

#include "tilec/Support/Text.h"

#include <fmt/ranges.h>
#include <vector>

namespace tilec {

std::string describe(const Mesh &mesh, int64_t chips) {
  std::vector<std::string> factors, clauses;
  if (mesh.replicas > 1)
    factors.push_back(countOf(mesh.replicas, "replica"));
  if (mesh.stages > 1)
    factors.push_back(fmt::format(
        "{} {}", mesh.stages, mesh.isPipeline() ? "pipeline stages" : "stages that take turns"));
  if (mesh.parts > 1)
    factors.push_back(countOf(mesh.parts, "tensor-parallel part"));
  clauses.push_back(factors.empty() ? "one chip" : fmt::format("{}", fmt::join(factors, " × ")));
  if (mesh.microbatches > 1)
    clauses.push_back(fmt::format("{} microbatches", mesh.microbatches));
  if (chips > mesh.chips())
    clauses.push_back(countOf(chips - mesh.chips(), "chip") + " idle");
  return fmt::format("{}", fmt::join(clauses, ", "));
}

} // namespace tilec
