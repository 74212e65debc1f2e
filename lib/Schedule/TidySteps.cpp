#include "Rewrites.h"

#include <algorithm>

namespace tilec::schedule {

void tidySteps(Program &program) {
  std::vector<Step> tidy;
  for (Step &step : program.steps) {
    if (auto *phase = std::get_if<ExchangeStep>(&step)) {
      std::erase_if(phase->groups, [](const auto &group) { return group.transfers.empty(); });
      if (phase->groups.empty())
        continue;
    } else if (auto *compute = std::get_if<ComputeStep>(&step)) {
      std::erase_if(compute->calls, [](const TileCall &call) { return call.tiles.empty(); });
      auto *previous = tidy.empty() ? nullptr : std::get_if<ComputeStep>(&tidy.back());
      if (previous)
        std::ranges::move(compute->calls, std::back_inserter(previous->calls));
      if (previous || compute->calls.empty())
        continue;
    }
    tidy.push_back(std::move(step));
  }
  program.steps = std::move(tidy);
}

} // namespace tilec::schedule
