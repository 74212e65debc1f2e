#ifndef TILEC_LIB_PACKAGE_STRUCTURE_H
#define TILEC_LIB_PACKAGE_STRUCTURE_H

#include "tilec/Package/Program.h"

#include <functional>

/// An executable as a FlatBuffer (Package.fbs).
namespace tilec {

/// The bytes live only for the call of `consume`.
void encodeStructure(const Executable &executable,
                     const std::function<void(std::span<const std::byte>)> &consume);

/// Safe on any bytes, in time and memory linear in their number. The result is not yet verified.
Executable decodeStructure(std::span<const std::byte> bytes, uint32_t version);

/// The sum, modulo 2^64, of the counts that no address need bound. It is stored, so that a count
/// which has changed is refused, and does not become a valid program that runs for days.
uint64_t loopTotal(const Program &program);

} // namespace tilec

#endif // TILEC_LIB_PACKAGE_STRUCTURE_H
