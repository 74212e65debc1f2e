#include "Simulate.h"
#include "tilec/Support/CommandLine.h"
#include "tilec/Support/Tool.h"

#include <cmath>

using namespace tilec;

namespace {

void addOptions(CLI::App &app, SimOptions &options) {
  app.add_option("package", options.package, "What tilec wrote")->required()->type_name("FILE");
  app.add_option("--entry", options.entry, "Which entry to run, if the package has several")
      ->type_name("NAME");
  app.add_option("--input", options.inputs,
                 "An input, in order or by name; one .npz or .safetensors file may hold them all")
      ->type_name("[NAME=]FILE")
      ->allow_extra_args(false);
  CLI::Option *folder =
      app.add_option("--output-dir", options.outputFolder,
                     "Write output_0.npy, output_1.npy, ... here, and not a summary of each")
          ->type_name("DIR");
  CLI::Option *expect =
      app.add_option("--expect", options.expected, "Compare a result; exit with 4 if it differs")
          ->type_name("[NAME=]FILE")
          ->allow_extra_args(false);
  app.add_option("--rtol", options.tolerance.relative,
                 "Relative tolerance (default: 1e-3, or 1e-2 for 16-bit results)")
      ->needs(expect);
  app.add_option("--atol", options.tolerance.absolute,
                 "Absolute tolerance (default: 1e-4, or 1e-2 for 16-bit results)")
      ->needs(expect);
  app.add_option("--cosine", options.tolerance.cosine,
                 "Compare floats by their cosine, at least this, and by their length")
      ->needs(expect);
  CLI::Option *load = app.add_option("--load-state", options.loadState,
                                     "Start from this state, and not the initial one")
                          ->type_name("FILE");
  CLI::Option *save =
      app.add_option(
             "--save-state", options.saveState,
             "Write the state after the run, as safetensors; it may be the file that was loaded")
          ->type_name("FILE");
  CLI::Option *timing =
      app.add_flag("--timing-only", options.timingOnly, "Count cycles without inputs or arithmetic")
          ->excludes(folder, expect, load, save);
  app.add_option("--size", options.size, "The one --dynamic size to time")
      ->type_name("N")
      ->needs(timing);
  app.add_flag("--check", options.check,
               "Start from garbage memory, and check every rule on every iteration");
  app.add_flag("--pad", options.pad,
               "Pad inputs with zeros up to the next compiled size, and trim the results");
  app.add_option("--stats", options.stats, "Write cycles and times as JSON")->type_name("FILE");
  app.footer(
      "Example:\n  tile-sim model.pkg --input ids.npy --input mask.npy --output-dir results");
}

void checkBounds(std::string_view flag, std::optional<double> value, double least, double most) {
  if (value && !(*value >= least && *value <= most))
    throw Error(fmt::format("{} is {}, and must be from {} to {}", flag, *value, least, most),
                ExitCode::Usage);
}

} // namespace

int main(int argc, char **argv) {
  return runTool([&] {
    CLI::App app("Runs a package on simulated tiles, and counts its modelled cycles.", "tile-sim");
    SimOptions options;
    addOptions(app, options);
    if (!parseCommandLine(app, argc, argv))
      return 0;
    checkBounds("--rtol", options.tolerance.relative, 0, INFINITY);
    checkBounds("--atol", options.tolerance.absolute, 0, INFINITY);
    checkBounds("--cosine", options.tolerance.cosine, -1, 1);
    return simulate(options);
  });
}
