#include "Contest.h"

#include "tilec/Support/Log.h"

namespace tilec {

/// Estimates this close cannot tell two plans apart.
constexpr double tooCloseToCall = 1.02;

std::optional<Fitter::Forecast> Contest::enter(const Strategy &strategy, bool essential) try {
  if (lowerer.options.isProbe && settle())
    return std::nullopt;
  auto fitter = std::make_unique<Fitter>(lowerer, graph, strategy);
  if ((!strategy.streams && fitter->needsStreaming()) || fitter->leastCycles() > bestForecast ||
      !tried.insert(fitter->fingerprint()).second)
    return std::nullopt;
  if (fitter->isHopeless())
    return Fitter::Forecast{};
  logInfo(fmt::format(
      "trying {}{}{}{}", describe(strategy.mesh, targetOf(graph).chips),
      strategy.streams ? ", streaming" : "",
      strategy.economy.pieceBytes ? ", pieces of " + humanBytes(strategy.economy.pieceBytes) : "",
      strategy.economy.liveBytes ? ", spilling past " + humanBytes(strategy.economy.liveBytes)
                                 : ""));
  Fitter::Forecast forecast = fitter->forecast();
  if (!leanest || forecast.bytes < leanest->first)
    leanest = {forecast.bytes, strategy};
  if (!forecast.mayFit || forecast.hasTooMuchCode)
    return forecast;

  // A planner's caches are large, so only the favourite keeps them.
  waiting.push_back({strategy, forecast.cycles, std::move(fitter)});
  std::ranges::stable_sort(waiting, {}, &Entrant::cycles);
  for (Entrant &other : llvm::drop_begin(waiting))
    other.fitter.reset();
  if (const Target machine = targetOf(graph);
      forecast.bytes <= machine.memoryLimit - machine.memoryBase)
    bestForecast = std::min(bestForecast, forecast.cycles);
  return forecast;
} catch (const Error &error) {
  if (essential)
    throw;
  logInfo(fmt::format("{} is impossible: {}", describe(strategy.mesh, targetOf(graph).chips),
                      error.what()));
  return std::nullopt;
}

void Contest::judge(Attempt attempt) {
  if (attempt.findings.memory.fits && (!winner || attempt.cycles < winner->cycles))
    winner = std::move(attempt);
}

bool Contest::settle() {
  for (Entrant &entrant : std::exchange(waiting, {})) {
    if (entrant.cycles > tooCloseToCall * winnersForecast || (winner && lowerer.options.isProbe))
      break;
    std::unique_ptr<Fitter> fitter =
        entrant.fitter ? std::move(entrant.fitter)
                       : std::make_unique<Fitter>(lowerer, graph, entrant.strategy);
    try {
      Attempt attempt = fitter->run(std::nullopt, /*lastResort=*/false);
      // A pipeline's forecast is only a bound, and retries may have made a plan slower.
      if (attempt.findings.memory.fits)
        winnersForecast = std::min(winnersForecast, entrant.strategy.mesh.isPipeline()
                                                        ? double(attempt.cycles)
                                                        : double(attempt.findings.estimatedCycles));
      if (!attempt.findings.memory.fits && attempt.mid && entrant.strategy == leanest->second)
        leanestAttempt = {entrant.strategy, std::move(attempt)};
      else
        judge(std::move(attempt));
    } catch (const Error &error) {
      if (!entrant.strategy.mesh.isPipeline() && entrant.strategy.mesh.replicas == 1)
        throw;
      logInfo(fmt::format("that is impossible: {}", error.what()));
    }
  }
  bestForecast = winnersForecast;
  return winner.has_value();
}

bool Contest::replay(const Strategy &strategy, const planner::Policy &policy) {
  if (Fitter fitter(lowerer, graph, strategy); strategy.streams || !fitter.needsStreaming())
    judge(fitter.run(policy, /*lastResort=*/false));
  return winner.has_value();
}

Attempt Contest::finish(const Strategy &plainest) {
  if (settle())
    return std::move(*winner);
  if (leanestAttempt && leanestAttempt->first == leanest->second)
    return std::move(leanestAttempt->second);
  return Fitter(lowerer, graph, leanest ? leanest->second : plainest)
      .run(std::nullopt, /*lastResort=*/!lowerer.options.isProbe);
}

} // namespace tilec
