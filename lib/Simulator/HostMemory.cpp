#include "HostMemory.h"

#include "tilec/Support/Error.h"
#include "tilec/Support/Text.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>

namespace tilec {
namespace {

/// The number after `key` in a file of the kernel's, or its first word if `key` is empty.
std::optional<int64_t> readNumber(const std::filesystem::path &path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  int64_t value = 0;
  return file >> value ? std::optional(value) : std::nullopt;
}

std::filesystem::path ownControlGroup() {
  std::ifstream file("/proc/self/cgroup");
  for (std::string line; std::getline(file, line);)
    if (line.starts_with("0::/"))
      return line.substr(4);
  return {};
}

} // namespace

int64_t availableHostMemory() {
  int64_t available = std::numeric_limits<int64_t>::max();
  if (std::optional<int64_t> free = readNumber("/proc/meminfo", "MemAvailable:"))
    available = (*free + readNumber("/proc/meminfo", "SwapFree:").value_or(0)) * 1024;
  // A container has a limit of its own. Its cache of files would be given up, so it does not count.
  for (std::filesystem::path group = ownControlGroup();; group = group.parent_path()) {
    std::filesystem::path folder = "/sys/fs/cgroup" / group;
    if (std::optional<int64_t> limit = readNumber(folder / "memory.max"))
      available =
          std::min(available, *limit - readNumber(folder / "memory.stat", "anon").value_or(0));
    if (!group.has_relative_path())
      return available;
  }
}

void requireHostMemory(int64_t bytes, std::string_view purpose) {
  constexpr int64_t notWorthAsking = 16 << 20;
  if (bytes <= notWorthAsking)
    return;
  if (int64_t available = availableHostMemory(); bytes > available)
    fail("the simulation needs {} of host memory for {}, and {} is available\n  note: "
         "--timing-only needs none, and under mpirun each process holds only some of the chips",
         humanBytes(bytes), purpose, humanBytes(available));
}

} // namespace tilec
