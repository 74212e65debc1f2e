#ifndef TILEC_FORMATS_NEARNAMES_H
#define TILEC_FORMATS_NEARNAMES_H

#include <span>
#include <string_view>
#include <vector>

namespace tilec {

/// Up to three of `names` that someone who wrote `wanted` may have meant, likeliest first.
std::vector<std::string_view> nearNames(std::string_view wanted,
                                        std::span<const std::string_view> names);

} // namespace tilec

#endif // TILEC_FORMATS_NEARNAMES_H
