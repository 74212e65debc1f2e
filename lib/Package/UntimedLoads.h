#ifndef TILEC_LIB_PACKAGE_UNTIMEDLOADS_H
#define TILEC_LIB_PACKAGE_UNTIMEDLOADS_H

#include "tilec/Package/Walk.h"

namespace tilec {

/// What prices a phase without a timetable: for each tile, the load on the busiest of its two sides
/// and its elements.
Shape untimedLoadsByTile(const Target &target, const ExchangeStep &phase);

} // namespace tilec

#endif // TILEC_LIB_PACKAGE_UNTIMEDLOADS_H
