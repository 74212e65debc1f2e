#include "Catalogue.h"

#include "tilec/Ops/LocalProgram.h"

#include <numeric>

namespace tilec::planner {

const Candidate &Catalogue::candidateFor(const Choice &choice) {
  auto [entry, isNew] = candidates.try_emplace(choice);
  Candidate &candidate = entry->second;
  if (!isNew)
    return candidate;

  Rule rule = ruleFor(signature, choice);
  Layouts layouts = layoutsFor(rule, choice);
  candidate = {.choice = choice, .partials = layouts.partials};
  for (const Layout &layout : layouts.operands)
    candidate.operands.push_back(router.intern(layout));
  for (const Layout &layout : layouts.results)
    candidate.results.push_back(router.intern(layout));
  if (layouts.operands.empty())
    return candidate;

  LocalProgram program = localProgram(signature.task, layouts.operands, layouts.results, target);
  candidate.share = shareOfChunks(rule, choice);
  candidate.cycles = int64_t(candidate.share * double(program.cycles(target)));
  candidate.calls = program.calls();
  candidate.scratchBytes = std::reduce(program.scratchBytes.begin(), program.scratchBytes.end());
  return candidate;
}

const std::vector<const Candidate *> &Catalogue::propose(const Pin &pin, const Budget &budget) {
  for (const Shortlist &known : shortlists)
    if (known.pin == pin && known.budget == budget)
      return known.candidates;
  Shortlist shortlist{pin, budget, {}};
  for (const Choice &choice : proposeChoices(signature, pin, budget, target))
    shortlist.candidates.push_back(&candidateFor(choice));
  return shortlists.emplace_back(std::move(shortlist)).candidates;
}

const Candidate *Catalogue::reading(size_t operand, LayoutId layout) {
  auto [entry, isNew] = readers.try_emplace({operand, layout}, nullptr);
  if (isNew)
    if (std::optional<Choice> choice = choiceReading(signature, operand, router[layout]))
      entry->second = &candidateFor(*choice);
  return entry->second;
}

const Candidate *Catalogue::inherit(LayoutId layout) {
  auto [entry, isNew] = inherited.try_emplace(layout, nullptr);
  if (isNew)
    if (std::optional<Choice> choice = inheritChoice(signature, router[layout]))
      entry->second = &candidateFor(*choice);
  return entry->second;
}

} // namespace tilec::planner
