#include "tilec/Allocator/Checker.h"
#include "tilec/Allocator/Csv.h"
#include "tilec/Allocator/Solver.h"
#include "tilec/Support/Arithmetic.h"
#include "tilec/Support/CommandLine.h"
#include "tilec/Support/FileTransaction.h"
#include "tilec/Support/Files.h"
#include "tilec/Support/Stopwatch.h"
#include "tilec/Support/Text.h"
#include "tilec/Support/Tool.h"

using namespace tilec;
using namespace tilec::allocator;

namespace {

struct Options {
  std::string problem, output;
  int64_t capacity = 0;
  int64_t work = 20 * defaultWork;
  bool greedy = false;
};

void addOptions(CLI::App &app, Options &options) {
  const CLI::Validator count = CLI::Range(int64_t{0}, addressLimit).description("");
  app.add_option("problem", options.problem,
                 "Columns id,lower,upper,size; live over [lower, upper)")
      ->required()
      ->type_name("FILE");
  app.add_option("--capacity", options.capacity, "Bytes of memory")
      ->required()
      ->check(count)
      ->type_name("N");
  app.add_option("-o,--output", options.output, "The problem with one more column, offset")
      ->type_name("FILE");
  app.add_option("--work", options.work, "Steps that the search may take")
      ->capture_default_str()
      ->check(count)
      ->type_name("N");
  app.add_flag("--greedy", options.greedy, "Leave out the search");
  app.footer("Example:\n  bench-alloc problem.csv --capacity 1048576 -o solution.csv\n\n"
             "If nothing fits, the best solution is written and the exit code is 3.");
}

/// The allocator packs downward, and offsets count up from 0. Returns the bytes that they span.
int64_t shiftToZero(const Problem &problem, Solution &solution) {
  int64_t alignment = 1, height = 0;
  for (const Buffer &buffer : problem.buffers)
    alignment = std::max(alignment, buffer.alignment);
  int64_t shift = floorDiv(problem.arena.end - solution.extent, alignment) * alignment;
  for (size_t index = 0; index < problem.buffers.size(); ++index) {
    solution.addresses[index] -= shift;
    height = std::max(height, solution.addresses[index] + problem.buffers[index].size);
  }
  return height;
}

void run(const Options &options) {
  const BufferTable table = parseCsv(readTextFile(options.problem), options.problem);
  const Problem problem{.buffers = table.buffers, .arena = {0, options.capacity}};
  const Stopwatch stopwatch;
  Solution solution = options.greedy ? allocateGreedily(problem) : allocate(problem, options.work);
  const double seconds = stopwatch.seconds();
  check(problem, solution);

  const int64_t height = shiftToZero(problem, solution), peak = peakLiveBytes(problem);
  if (!options.output.empty())
    writeFile(options.output, toCsv(table, solution));
  if (height > options.capacity)
    throw Error(
        fmt::format("'{}' does not fit: the best solution found needs {} bytes, and the "
                    "capacity is {}\n  note: {} bytes are live at once, so {}",
                    options.problem, withCommas(height), withCommas(options.capacity),
                    withCommas(peak),
                    peak > options.capacity ? "no solution exists" : "more search may find one"),
        ExitCode::DoesNotFit);
  if (verbosity() != Verbosity::Quiet && options.output != "-")
    fmt::print("{} in {} of {} bytes ({} live at once), in {}\n",
               countOf(std::ssize(table.buffers), "buffer"), withCommas(height),
               withCommas(options.capacity), withCommas(peak), humanSeconds(seconds));
}

} // namespace

int main(int argc, char **argv) {
  return runTool([&] {
    CLI::App app("Packs buffers with known live ranges into one memory.", "bench-alloc");
    Options options;
    addOptions(app, options);
    if (!parseCommandLine(app, argc, argv))
      return 0;
    FileTransaction files({}, {{options.output}});
    files.commitAfter([&] { run(options); }, /*diagnostics=*/{{options.output}});
    return 0;
  });
}
