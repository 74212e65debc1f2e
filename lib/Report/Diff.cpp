#include "MemoryProfile.h"
#include "Steps.h"
#include "tilec/Report/Report.h"
#include "tilec/Support/Text.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace tilec {
namespace {

using namespace report;

/// One of the two programs.
struct Side {
  Side(const Executable &executable, size_t index)
      : target(executable.target), program(programAt(executable, index)),
        cost(costOf(target, program)), memory(profileMemory(executable)) {}

  const Target &target;
  const Program &program;
  ProgramCost cost;
  MemoryProfile memory;
};

std::string changeText(int64_t first, int64_t second) {
  if (first == second)
    return "";
  std::string text = (second > first ? "+" : "") + withCommas(second - first);
  if (first == 0)
    return text;
  double ratio = static_cast<double>(second - first) / static_cast<double>(first);
  return fmt::format("{} ({:+.1f}%)", text, 100 * ratio);
}

/// The label comes last, so that a long name does not push the columns apart.
std::string line(std::string_view first, std::string_view second, std::string_view change,
                 std::string_view label) {
  return fmt::format("{:>15} {:>15} {:>25}  {}\n", first, second, change, printable(label));
}

std::string row(std::string_view label, int64_t first, int64_t second) {
  return line(withCommas(first), withCommas(second), changeText(first, second), label);
}

std::string section(std::string_view title) {
  return fmt::format("{}\n{:>15} {:>15} {:>25}\n", title, "first", "second", "change");
}

std::string compareTotals(const Side &a, const Side &b) {
  return section("Totals") + row("modelled cycles", a.cost.cycles, b.cost.cycles) +
         row("input and output cycles", a.cost.ioCycles, b.cost.ioCycles) +
         row("tiles", a.target.totalTiles(), b.target.totalTiles()) +
         row("exchange phases", a.cost.phases, b.cost.phases) +
         row("transfers", a.cost.transfers, b.cost.transfers) +
         row("exchanged bytes", a.cost.exchangedBytes, b.cost.exchangedBytes) +
         row("streamed bytes", a.cost.streamedBytes, b.cost.streamedBytes) +
         row("spilled bytes", a.cost.spilledBytes, b.cost.spilledBytes) +
         row("resident bytes", a.memory.totalResidentBytes, b.memory.totalResidentBytes);
}

std::string compareMemory(const MemoryProfile &a, const MemoryProfile &b) {
  return section("Bytes on the fullest tile") + row("in all", a.peakTileBytes, b.peakTileBytes) +
         row("weights", a.residentBytes[a.fullestTile], b.residentBytes[b.fullestTile]) +
         row("transient tensors", a.arenaBytes, b.arenaBytes) +
         row("code", a.reserved.code, b.reserved.code) +
         row("exchange tables", a.reserved.tables, b.reserved.tables);
}

std::string compareKinds(const CyclesByKind &a, const CyclesByKind &b) {
  std::string text = section("Cycles by kind");
  for (size_t kind = 0; kind < costKindCount; ++kind)
    if (a[kind] != 0 || b[kind] != 0)
      text += row(nameOf(static_cast<CostKind>(kind)), a[kind], b[kind]);
  return text;
}

struct OperationPlan {
  int64_t cycles = 0;
  std::string choices = "absent";

  bool operator==(const OperationPlan &) const = default;
};

/// The n-th operation of a name in one program matches the n-th of that name in the other.
using OperationKey = std::pair<std::string, int64_t>;

std::map<OperationKey, OperationPlan> plansOf(const Side &side) {
  std::map<OperationKey, OperationPlan> plans;
  std::map<std::string, int64_t> seen;
  for (int32_t origin = 0; origin < std::ssize(side.cost.byOrigin); ++origin) {
    const CyclesByKind &cycles = side.cost.byOrigin[origin];
    std::string name(originName(side.program, origin)), choices;
    if (origin < std::ssize(side.program.operations)) {
      const OperationInfo &operation = side.program.operations[origin];
      choices =
          operation.precision + (operation.grid.empty() ? "" : ", ") + gridText(operation.grid);
    }
    plans[{name, seen[name]++}] = {std::reduce(cycles.begin(), cycles.end()), choices};
  }
  return plans;
}

std::string compareOperations(const Side &a, const Side &b) {
  std::map<OperationKey, std::array<OperationPlan, 2>> pairs;
  for (auto &[key, plan] : plansOf(a))
    pairs[key][0] = std::move(plan);
  for (auto &[key, plan] : plansOf(b))
    pairs[key][1] = std::move(plan);

  std::multimap<int64_t, std::string, std::greater<>> rows;
  for (const auto &[key, plans] : pairs) {
    const auto &[first, second] = plans;
    if (first == second)
      continue;
    std::string text = row(key.first, first.cycles, second.cycles);
    if (first.choices != second.choices)
      text += line("", "", "", fmt::format("  {} → {}", first.choices, second.choices));
    rows.emplace(std::abs(second.cycles - first.cycles), std::move(text));
  }
  if (rows.empty())
    return "Every operation has the same grid, precision and cycles.\n";
  std::string text = section("Cycles of the operations that differ, largest change first");
  for (const auto &[change, lines] : rows)
    text += lines;
  return text;
}

} // namespace

std::string renderDiff(const Executable &first, const Executable &second, size_t firstProgram,
                       size_t secondProgram) {
  Side a(first, firstProgram), b(second, secondProgram);
  return fmt::format("{}\n{}\n{}\n{}", compareTotals(a, b), compareMemory(a.memory, b.memory),
                     compareKinds(a.cost.byKind, b.cost.byKind), compareOperations(a, b));
}

} // namespace tilec
