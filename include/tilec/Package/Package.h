#ifndef TILEC_PACKAGE_PACKAGE_H
#define TILEC_PACKAGE_PACKAGE_H

#include "tilec/Package/Program.h"

#include <functional>
#include <memory>

/// The package file; docs/package-format.md describes it.
namespace tilec {

class MappedFile;

/// The version that is written. Every earlier one is read too.
constexpr uint32_t packageVersion = 2;

/// Fills in one section's bytes, which start as zeros.
using SectionProducer = std::function<void(size_t section, std::span<std::byte> bytes)>;

/// Writes a linked executable as it is, without verifying it. `produce` is called for each section
/// in order, unless there are no weights, and only one section is in memory at a time.
void writePackage(const std::string &path, const Executable &executable,
                  const SectionProducer &produce);

struct Package {
  Executable executable;
  /// The data of each section, mapped from the file. Each is empty if there are no weights.
  std::vector<std::span<const std::byte>> sections;
  /// Keeps `sections` alive. Null for a package that was put together in memory.
  std::shared_ptr<const MappedFile> file;
};

/// Checks every checksum, and verifies the executable (Package/Verify.h).
Package loadPackage(const std::string &path);
/// The same from memory, which must be aligned to 8 and outlive the result. `name` is for errors.
Package parsePackage(std::span<const std::byte> bytes, const std::string &name);

/// Makes the checksums of a changed package good again, as far as they can be found, so that tests
/// and fuzzers reach the checks behind them.
void resealPackage(std::span<std::byte> bytes);

/// In the order of their programs.
std::vector<std::string> entriesOf(const Executable &executable);

/// The programs of one entry, largest first. The name may be empty if there is only one entry.
/// Otherwise this throws, listing the entries.
std::span<const Program> programsOfEntry(const Executable &executable, std::string_view entry);

/// The index of the entry's program for `--dynamic` size `size`. Throws, listing the sizes, if
/// there is none.
size_t findProgram(const Executable &executable, int64_t size, std::string_view entry = {});

} // namespace tilec

#endif // TILEC_PACKAGE_PACKAGE_H
