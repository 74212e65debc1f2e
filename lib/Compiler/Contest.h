#ifndef TILEC_LIB_COMPILER_CONTEST_H
#define TILEC_LIB_COMPILER_CONTEST_H

#include "Fitter.h"

#include <memory>
#include <set>

namespace tilec {

/// Strategies in competition. Each is planned, and only those that could win are lowered.
class Contest {
public:
  Contest(const Lowerer &lowerer, mlir::ModuleOp graph) : lowerer(lowerer), graph(graph) {}

  /// Nothing, if the strategy is impossible, has been tried, or cannot win. An error is passed on
  /// only if it is `essential`: one that the user has asked for, or the plainest there is.
  std::optional<Fitter::Forecast> enter(const Strategy &strategy, bool essential = false);
  /// Lowers the entrants so far, best first. Returns whether any has ever fitted.
  bool settle();
  /// Lowers a saved plan at once, and returns whether it fits.
  bool replay(const Strategy &strategy, const planner::Policy &policy);
  /// The best attempt. If none fits, that of least memory or else `plainest`, to be explained.
  Attempt finish(const Strategy &plainest);

  /// The least cycles so far, by estimate.
  double bestForecast = INFINITY;

private:
  struct Entrant {
    Strategy strategy;
    double cycles = 0;
    std::unique_ptr<Fitter> fitter;
  };

  void judge(Attempt attempt);

  const Lowerer &lowerer;
  mlir::ModuleOp graph;
  std::vector<Entrant> waiting;
  std::set<size_t> tried;
  std::optional<Attempt> winner;
  double winnersForecast = INFINITY;
  /// The strategy that needs least memory, with its bytes.
  std::optional<std::pair<int64_t, Strategy>> leanest;
  std::optional<std::pair<Strategy, Attempt>> leanestAttempt;
};

} // namespace tilec

#endif // TILEC_LIB_COMPILER_CONTEST_H
