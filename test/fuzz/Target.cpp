#include "Fuzz.h"

#include "tilec/Target/Target.h"

void tilec::fuzz(FuzzInput input) {
  if (std::optional<Target> target = unlessRefused([&] { return parseTarget(input.text, "x"); }))
    assert(parseTarget(toJson(*target), "x") == *target);
}
