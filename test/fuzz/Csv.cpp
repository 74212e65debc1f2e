#include "Fuzz.h"

#include "tilec/Allocator/Checker.h"
#include "tilec/Allocator/Csv.h"
#include "tilec/Allocator/Solver.h"

void tilec::fuzz(FuzzInput input) {
  using namespace allocator;
  std::optional<BufferTable> table = unlessRefused([&] { return parseCsv(input.text, "x"); });
  if (!table)
    return;
  Problem problem{.buffers = table->buffers};
  if (!unlessRefused([&] { return verify(problem), true; }))
    return;

  // The tightest capacity that could do, so that the search runs too.
  problem.arena = {0, peakLiveBytes(problem)};
  Solution solution = allocate(problem, 20'000);
  check(problem, solution);
  assert(parseCsv(toCsv(*table, solution), "x").ids == table->ids);
}
