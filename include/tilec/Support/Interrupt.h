#ifndef TILEC_SUPPORT_INTERRUPT_H
#define TILEC_SUPPORT_INTERRUPT_H

#include "tilec/Support/Error.h"

#include <stop_token>

namespace tilec {

/// Long work calls this often, so that another thread can end it.
inline void throwIfStopped(const std::stop_token &stop) {
  if (stop.stop_requested()) [[unlikely]]
    fail("the run was interrupted");
}

} // namespace tilec

#endif // TILEC_SUPPORT_INTERRUPT_H
