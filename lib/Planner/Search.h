#ifndef TILEC_LIB_PLANNER_SEARCH_H
#define TILEC_LIB_PLANNER_SEARCH_H

#include "Pricer.h"

namespace tilec::planner {

/// Dynamic programming along the nodes. Each candidate of a step keeps the best plan that leads to
/// it, and the best few of those go on. What it has priced stays cached from one run to the next.
class Search {
public:
  explicit Search(const Problem &problem);

  Plan run(const Policy &policy);

  /// The even share of a tile that weights take, if each is stored once.
  int64_t weightBytes() const;

private:
  using States = std::vector<State>;
  struct Weight {
    size_t node, operand;
    int64_t tileBytes;
  };

  void findLastUses();
  void noteWaitingBytes();
  Catalogue &catalogueOf(const Signature &signature);
  Step stepFor(size_t node);
  void chooseStreams(std::vector<Step> &steps) const;
  void holdStreams(std::vector<Step> &steps) const;
  /// If the step writes a few rows of state: the candidates that leave it where it lies.
  std::vector<const Candidate *> updatesInPlace(const Step &step, const States &states) const;
  std::vector<const Candidate *> candidatesFor(const Step &step, const Pin &pin,
                                               const States &states, const Pricer &pricer);
  States advance(const Step &step, const Pin &pin, const States &states, Pricer &pricer);
  /// For a step whose result has its layout already.
  States keepLayout(const Step &step, const States &states, Pricer &pricer);
  States finish(const Step &step, States states, Pricer &pricer);
  /// The operands by which the next node alone reads this one's result, if it could add its parts.
  std::vector<size_t> summedByNext(size_t node) const;
  /// For the step after such a node.
  States advanceWithSum(const Step &step, std::span<const size_t> operands, States states,
                        Pricer &pricer);
  State searchAlong(const std::vector<Step> &steps);
  State searchAndCheck(const std::vector<Step> &steps);
  Plan planOf(State last) const;
  void pinInSpareMemory(Plan &plan, const Decision *last) const;
  /// Gives large resident sources the layouts that their chief uses would like. False if none has.
  bool suggestSourceLayouts(std::vector<Step> &steps);

  const Problem &problem;
  Policy policy;
  Router router;
  std::deque<Catalogue> catalogues;
  std::map<LayoutId, Candidate> givenLayouts;
  /// An output is used to the end, though no node may read it.
  std::vector<size_t> lastUse, lastRead, lastWrite;
  double breadth = 1;
  std::vector<bool> hasSource;
  std::vector<Step> steps;
  std::vector<Weight> weights;
  int64_t sharedWeightBytes = 0, tried = 0;
};

} // namespace tilec::planner

#endif // TILEC_LIB_PLANNER_SEARCH_H
