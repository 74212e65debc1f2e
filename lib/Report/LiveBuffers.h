#ifndef TILEC_LIB_REPORT_LIVEBUFFERS_H
#define TILEC_LIB_REPORT_LIVEBUFFERS_H

#include "tilec/Package/Program.h"

/// The transient buffers of a linked program. Within a compute step one may take over another's
/// bytes, and those then count once.
namespace tilec::report {

/// The transient buffers that have an address, lowest first.
std::vector<const Buffer *> placedBuffers(const Program &program);

/// A name for each of the program's buffers. Placed ones that would share a name get numbers.
std::vector<std::string> distinctNames(const Program &program);

Shape liveBytesByStep(const Program &program);

/// For each tile, the bytes of those buffers that are live at `step` and that the tile writes to.
Shape heldBytesByTile(const Target &target, const Program &program, int64_t step);

} // namespace tilec::report

#endif // TILEC_LIB_REPORT_LIVEBUFFERS_H
