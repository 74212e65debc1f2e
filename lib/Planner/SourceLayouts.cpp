// A source gets its layout before the search has seen its uses, and a cache that lies badly for
// attention is moved, and transposed, on every run. So the uses are asked first.

#include "Search.h"

#include <algorithm>

namespace tilec::planner {

/// A smaller source is cheap to move, however it lies.
constexpr int64_t leastBytesToSuit = 8192;

bool Search::suggestSourceLayouts(std::vector<Step> &all) {
  struct Reader {
    size_t node = 0, operand = 0;
    int64_t elements = 0;
  };
  // The source in whose memory each value lies, and each source's chief reader.
  std::map<size_t, size_t> sourceOf;
  std::map<size_t, Reader> readers;
  std::vector<Step> unbound = all;
  for (Step &step : unbound) {
    const Node &node = problem.nodes[step.node];
    const Value &value = problem.values[step.results[0]];
    if (step.kind == Node::Kind::Source && value.kind >= Value::Kind::Constant && !node.layout &&
        !node.within && node.pin == Pin{} &&
        product(value.type.shape) * sizeOf(value.type.element) >= leastBytesToSuit)
      sourceOf[step.results[0]] = step.node;
    for (size_t i = 0; step.kind == Node::Kind::Compute && i < step.needs.size(); ++i) {
      auto source = sourceOf.find(step.needs[i].value);
      if (source == sourceOf.end())
        continue;
      step.needs[i].freeLayers = all[source->second].layers;
      int64_t elements = step.iterations * product(node.operands[i].view.shape());
      if (aliasingOf(node.task, i) == Aliasing::Must)
        sourceOf[step.results[0]] = source->second;
      else if (multiplyAddsOf(node.task) && elements > readers[source->second].elements)
        readers[source->second] = {step.node, i, elements};
    }
  }
  std::erase_if(readers, [](const auto &entry) { return !entry.second.elements; });
  if (readers.empty())
    return false;

  Plan wishes = planOf(searchAlong(unbound));
  bool any = false;
  for (auto [source, reader] : readers) {
    const Placement &placement = wishes.nodes[reader.node].main;
    Catalogue &catalogue = *all[source].catalogue;
    if (std::optional<Choice> choice = choiceFeeding(
            catalogue.signature, problem.nodes[reader.node].operands[reader.operand].view,
            placement.routes[reader.operand].stage.value_or(
                placement.layouts.operands[reader.operand]))) {
      all[source].suggested = &catalogue.candidateFor(*choice);
      any = true;
    }
  }
  return any;
}

} // namespace tilec::planner
