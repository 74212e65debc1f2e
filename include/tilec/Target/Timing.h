#ifndef TILEC_TARGET_TIMING_H
#define TILEC_TARGET_TIMING_H

#include "tilec/Target/Call.h"
#include "tilec/Target/Target.h"

#include <cmath>

/// The machine's cycle formulas. Each exists here and nowhere else.
namespace tilec::timing {

/// All `times` runs of a call. An operand that is still in a buffer is taken to be well placed.
int64_t call(const Target &target, const Call &call);

int64_t gemm(const Target &target, GemmMode mode, int64_t rows, int64_t inner, int64_t columns,
             bool slowWeights = false);
/// On `c600`.
int64_t gemm(GemmMode mode, int64_t rows, int64_t inner, int64_t columns, bool slowWeights = false);
int64_t reduceParts(int64_t parts, int64_t bytes);
int64_t copy(int64_t bytes);
int64_t copyStrided(int64_t rows, int64_t bytes, int64_t word);
int64_t transpose(int64_t elementBytes, int64_t rows, int64_t width);
int64_t fill(int64_t bytes);

/// What takes `cycles` on `c600` takes this long at `scale` times the rate.
inline int64_t atRate(int64_t cycles, double scale) {
  return scale == 1 ? cycles : static_cast<int64_t>(std::ceil(static_cast<double>(cycles) / scale));
}

/// The cycles for which a transfer holds its sender and its receivers.
inline int64_t transferLength(const Target &target, int64_t bytes, bool paired) {
  return atRate(bytes >> (paired ? 3 : 2), target.exchangeScale) + 2;
}
constexpr int64_t exchange(int64_t makespan) { return 340 + makespan; }

/// The same two for a phase without a timetable, which only a package of format 1 has.
inline int64_t untimedLength(const Target &target, int64_t bytes, bool paired) {
  return transferLength(target, bytes, paired) + (paired ? 54 : 0);
}
constexpr int64_t untimedExchange(int64_t load) { return 440 + ceilDiv(27 * load, 20); }

int64_t link(const Target &target, int64_t bytes, int64_t hops);
int64_t host(const Target &target, int64_t chipBytes, int64_t tileBytes);

/// Multiply-adds a cycle on one tile.
double peakRate(const Target &target, GemmMode mode);
/// On `c600`.
int64_t peakRate(GemmMode mode);

} // namespace tilec::timing

#endif // TILEC_TARGET_TIMING_H
