#ifndef TILEC_LIB_SCHEDULE_BOUNDARY_H
#define TILEC_LIB_SCHEDULE_BOUNDARY_H

#include "Hazards.h"

namespace tilec::schedule {

/// Two phases and the calls between them, and what may move over what. It refers to all three.
class Boundary {
public:
  /// Which of the calls cannot be hoisted above the first phase, and which cannot be sunk below
  /// the second: through a hazard with that phase, or with another call that cannot.
  struct Ties {
    std::vector<bool> toFirst, toSecond;
  };

  /// `counts` are those of the repeats around it.
  Boundary(const ExchangeStep &first, std::span<const TileCall *const> calls,
           const ExchangeStep &second, Shape counts);

  Hazards hazardsWithFirst(size_t call);
  Hazards hazardsWithSecond(size_t call);
  Hazards hazardsBetweenPhases();
  Ties ties();

  /// The ties, if the phases are independent and no call is tied to both.
  std::optional<Ties> tiesIfMergeable();
  /// Whether a group of the second phase could run in the first, with all calls left in place.
  bool canHoist(size_t group);

private:
  std::vector<bool> tiedToFirst();
  std::vector<bool> tiedToSecond();

  std::vector<GroupFootprint> first, second;
  std::vector<CallFootprint> calls;
  Shape counts;
};

} // namespace tilec::schedule

#endif // TILEC_LIB_SCHEDULE_BOUNDARY_H
