#include "tilec/Package/Package.h"

#include "tilec/Support/Text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace tilec {

std::vector<std::string> entriesOf(const Executable &executable) {
  std::vector<std::string> entries;
  for (const Program &program : executable.programs)
    if (entries.empty() || entries.back() != program.entry)
      entries.push_back(program.entry);
  return entries;
}

std::span<const Program> programsOfEntry(const Executable &executable, std::string_view entry) {
  std::span<const Program> programs = executable.programs;
  std::vector<std::string> entries = entriesOf(executable);
  if (entry.empty() && entries.size() == 1)
    return programs;
  if (entry.empty())
    throw Error(
        fmt::format("the package has several entries, so name one: '{}'\n  note: as in --entry {}",
                    fmt::join(entries, "', '"), entries.front()),
        ExitCode::Usage);
  auto first = std::ranges::find(programs, entry, &Program::entry);
  if (first == programs.end())
    fail("the package has no entry '{}'; it has '{}'", printable(entry),
         fmt::join(entries, "', '"));
  return {first, first + std::ranges::count(programs, entry, &Program::entry)};
}

size_t findProgram(const Executable &executable, int64_t size, std::string_view entry) {
  Shape sizes;
  for (const Program &program : programsOfEntry(executable, entry)) {
    if (program.size == size)
      return &program - executable.programs.data();
    sizes.insert(sizes.begin(), program.size);
  }
  if (sizes == Shape{0})
    fail("the package has no program for size {}: it was compiled without --dynamic", size);
  fail("the package has no program for size {}; its sizes are {}", size, fmt::join(sizes, ", "));
}

} // namespace tilec
