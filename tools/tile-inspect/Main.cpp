#include "Summary.h"
#include "tilec/Package/Cost.h"
#include "tilec/Package/Package.h"
#include "tilec/Package/Schedule.h"
#include "tilec/Report/Report.h"
#include "tilec/Support/CommandLine.h"
#include "tilec/Support/FileTransaction.h"
#include "tilec/Support/Tool.h"

#include <filesystem>

using namespace tilec;

namespace {

struct Options {
  std::string package, entry, report, trace, diff;
  bool schedule = false;
  std::optional<int64_t> size;
};

void addOptions(CLI::App &app, Options &options) {
  app.add_option("package", options.package, "What tilec wrote")->required()->type_name("FILE");
  app.add_option("--report", options.report, "Write a report, as one HTML page")->type_name("FILE");
  app.add_option("--trace", options.trace, "Write the steps in Chrome's trace format, for Perfetto")
      ->type_name("FILE");
  CLI::Option *diff =
      app.add_option("--diff", options.diff, "Compare with another package")->type_name("FILE");
  app.add_flag("--schedule", options.schedule, "Print the program as JSON Lines, a step a line")
      ->excludes(diff);
  app.add_option("--entry", options.entry,
                 "Which entry (default: all, for the summary and the report)")
      ->type_name("NAME");
  app.add_option("--size", options.size,
                 "Which --dynamic size (default: the largest, or a named entry's dearest)")
      ->type_name("N");
  app.footer("Example:\n  tile-inspect model.pkg --report report.html");
}

size_t chosenProgram(const Executable &executable, const Options &options) {
  if (options.size)
    return findProgram(executable, *options.size, options.entry);
  if (!options.entry.empty())
    return dearestProgram(executable, options.entry);
  return programsOfEntry(executable, "").data() - executable.programs.data();
}

void show(const Options &options) {
  Executable executable = loadPackage(options.package).executable;
  auto program = [&] { return chosenProgram(executable, options); };
  bool isChosen = options.size || !options.entry.empty();
  if (!options.report.empty())
    writeFile(options.report,
              renderReport(executable, {.title = std::filesystem::path(options.package).filename(),
                                        .program = isChosen ? program() : 0}));
  if (!options.trace.empty())
    writeFile(options.trace, renderTrace(executable, program()));

  OutputFile out("-");
  std::span<const Program> programs = executable.programs;
  if (options.schedule) {
    printSchedule(executable, programs[program()], out);
  } else if (!options.diff.empty()) {
    Executable other = loadPackage(options.diff).executable;
    out.write(renderDiff(executable, other, program(), chosenProgram(other, options)));
  } else if (options.report.empty() && options.trace.empty()) {
    out.write(summarise(executable, isChosen ? programs.subspan(program(), 1) : programs));
  }
  out.commit();
}

void inspect(const Options &options) {
  FileTransaction files({{options.package, options.diff}}, {{options.report, options.trace}});
  files.commitAfter([&] { show(options); });
}

} // namespace

int main(int argc, char **argv) {
  return runTool([&] {
    CLI::App app("Shows what a package holds, and where its cycles and memory go.", "tile-inspect");
    Options options;
    addOptions(app, options);
    if (parseCommandLine(app, argc, argv))
      inspect(options);
    return 0;
  });
}
