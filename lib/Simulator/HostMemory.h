#ifndef TILEC_LIB_SIMULATOR_HOSTMEMORY_H
#define TILEC_LIB_SIMULATOR_HOSTMEMORY_H

#include <cstdint>
#include <string_view>

namespace tilec {

/// What this process can still use without being killed, as far as the system says.
int64_t availableHostMemory();

/// Throws unless that is at least `bytes`.
void requireHostMemory(int64_t bytes, std::string_view purpose);

} // namespace tilec

#endif // TILEC_LIB_SIMULATOR_HOSTMEMORY_H
