#ifndef TILEC_SUPPORT_COMMANDLINE_H
#define TILEC_SUPPORT_COMMANDLINE_H

#include "tilec/Support/Error.h"
#include "tilec/Support/Limits.h"
#include "tilec/Support/Log.h"
#include "tilec/Support/Parallel.h"

#include <CLI/CLI.hpp>

/// Only for the file that holds a program's `main`: CLI11 takes seconds to compile.
namespace tilec {

/// Adds --version, -v, -q and --threads to the options, parses, and applies those four. Returns
/// false after printing the help or the version. Wrong usage is an `Error` with exit code 2.
inline bool parseCommandLine(CLI::App &app, int argc, char **argv) {
  int threads = 0;
  app.set_version_flag("--version", app.get_name() + " " TILEC_VERSION);
  app.add_option("--threads", threads, "Threads to use (default: one a core)")
      ->check(CLI::Range(1, limits::threads).description(""))
      ->type_name("N");
  CLI::Option *verbose = app.add_flag("-v,--verbose")->description("Log each stage");
  CLI::Option *quiet =
      app.add_flag("-q,--quiet")->description("Print only errors")->excludes(verbose);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success &request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError &error) {
    throw Error(fmt::format("{}\n  note: see '{} --help'", error.what(), app.get_name()),
                ExitCode::Usage);
  }
  if (*verbose || *quiet)
    setVerbosity(*verbose ? Verbosity::Verbose : Verbosity::Quiet);
  if (threads > 0)
    setThreads(threads);
  return true;
}

} // namespace tilec

#endif // TILEC_SUPPORT_COMMANDLINE_H
