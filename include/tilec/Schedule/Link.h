#ifndef TILEC_SCHEDULE_LINK_H
#define TILEC_SCHEDULE_LINK_H

#include "tilec/Package/Program.h"

namespace tilec {

/// Turns each buffer and offset of an allocated executable into an address, and sets the `buffer`
/// fields to -1. A call that reads a resident at several addresses becomes one call an address.
/// `Program::buffers` stays, for reports.
void link(Executable &executable);

/// The modelled cycles that one of an allocated executable's programs will take. It links a copy
/// of one step at a time, and leaves the program as it is.
int64_t cyclesOnceLinked(const Executable &executable, const Program &program);

} // namespace tilec

#endif // TILEC_SCHEDULE_LINK_H
