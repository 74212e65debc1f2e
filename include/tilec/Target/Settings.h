#ifndef TILEC_TARGET_SETTINGS_H
#define TILEC_TARGET_SETTINGS_H

#include "tilec/Target/Target.h"

#include <span>

namespace tilec {

/// The target with each "KEY=VALUE" applied in turn, as by `--set`. The keys are those of a target
/// file. Throws, giving the keys or the range, unless the result is valid.
Target withSettings(Target target, std::span<const std::string> settings);

/// Gives each tile this much memory. The two regions keep the shares that they have on `c600`, and
/// the elements double or halve with the whole, so a tile always has about as many.
void resizeMemory(Target &target, int64_t bytes);

} // namespace tilec

#endif // TILEC_TARGET_SETTINGS_H
