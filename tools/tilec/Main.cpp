#include "tilec/Compiler/Compiler.h"
#include "tilec/Support/CommandLine.h"
#include "tilec/Support/Files.h"
#include "tilec/Support/Text.h"
#include "tilec/Support/Tool.h"

#include "tilec/Target/Settings.h"

using namespace tilec;

namespace {

/// The flags that need more work before they are options.
struct Flags {
  std::string target = "c600", precision, emit;
  std::optional<int64_t> tiles, chips;
  std::vector<std::string> settings;
  bool printTarget = false, noStream = false, noConsolidate = false;
};

void addFlags(CLI::App &app, CompileOptions &options, Flags &flags) {
  app.option_defaults()->take_last();
  auto path = [&](const char *name, std::string &value, const char *type, const char *help) {
    return app.add_option(name, value, help)->type_name(type);
  };
  path("model", options.model, "FILE",
       "MLIR text, or an .onnx or .pt2 file if tilec-import is installed");
  path("-o,--output", options.output, "FILE",
       "The package, or with --emit the MLIR (default: standard output)");
  CLI::Option *weights = path(
      "--weights", options.weights, "PATH",
      "A safetensors file or a folder of shards (default: weights.safetensors beside the model)");
  CLI::Option *noWeights =
      app.add_flag("--no-weights", options.withoutWeights, "Plan without weight data")
          ->excludes(weights);
  app.add_option("--entry", options.entries,
                 "The function (default: the only public one, else main). Several share their "
                 "weights and state; name first the one that runs most often")
      ->type_name("NAME")
      ->take_all()
      ->allow_extra_args(false);
  app.add_option("--shape", options.shapes, "Fix the ?s of one input")
      ->type_name("NAME=4x128")
      ->take_all()
      ->allow_extra_args(false);
  app.add_option("--dynamic", options.dynamicSizes, "One program for each size of the ?s left")
      ->type_name("128,512")
      ->take_all()
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(int64_t{1}, limits::elements).description(""));

  path("--target", flags.target, "c600|FILE.json", "The machine");
  app.add_flag("--print-target", flags.printTarget, "Print the machine as JSON, to edit");
  app.add_option("--tiles", flags.tiles, "Tiles on a chip")
      ->type_name("N")
      ->check(CLI::PositiveNumber.description(""));
  app.add_option("--chips", flags.chips, "Chips in the ring")
      ->type_name("N")
      ->check(CLI::PositiveNumber.description(""));
  app.add_option("--set", flags.settings, "Change one key of the target")
      ->type_name("KEY=VALUE")
      ->take_all()
      ->allow_extra_args(false);
  path("--precision", flags.precision, "", "Default: as written")
      ->check(CLI::IsMember({"f32", "f16", "f8"}));
  path("--calibrate", options.calibration, "DIR", "Sample inputs for f8, as DIR/K/input_N.npy");
  app.add_flag("--no-stream", flags.noStream, "Fail rather than stream weights from the host");
  app.add_flag("--no-consolidate", flags.noConsolidate, "Skip copy-boundary consolidation");
  path("--plan", options.plan, "FILE", "Keep to these choices, and search for the rest");
  path("--save-plan", options.savedPlan, "FILE", "Write the choices for each operation");

  CLI::Option *emit =
      path("--emit", flags.emit, "", "Write MLIR at this level, from which tilec can resume")
          ->check(CLI::IsMember({"graph", "mid", "tile", "exchange"}));
  path("--stats", options.stats, "FILE.json", "Write cycles, memory and times");
  path("--report", options.report, "FILE.html", "Write where the cycles and the memory go");
  path("--audit", options.audit, "FILE", "Write a JSON line for each copy boundary");
  path("--verify", options.samplesToVerify, "DIR",
       "Compare each operation with the model as written")
      ->excludes(noWeights, emit);
  app.footer("MLIR's own --mlir-* flags work too, such as --mlir-timing and "
             "--mlir-print-ir-after-all.\nExample: tilec model.mlir -o model.pkg --precision f16 "
             "--report model.html");
}

Target targetFrom(const Flags &flags) {
  Target target =
      flags.target == "c600" ? Target{} : parseTarget(readTextFile(flags.target), flags.target);
  target.tiles = flags.tiles.value_or(target.tiles);
  target.chips = flags.chips.value_or(target.chips);
  return withSettings(target, flags.settings);
}

int run(int argc, char **argv) {
  CLI::App app("Compiles a tensor program for a machine of many small tiles.", "tilec");
  CompileOptions options;
  Flags flags;
  addFlags(app, options, flags);
  char **end = std::stable_partition(argv, argv + argc, [](std::string_view argument) {
    return !argument.starts_with("--mlir-");
  });
  options.mlirFlags.assign(end, argv + argc);
  if (!parseCommandLine(app, int(end - argv), argv))
    return 0;

  options.target = targetFrom(flags);
  if (flags.printTarget) {
    writeFile("-", toJson(options.target));
    return 0;
  }
  if (options.model.empty() || (options.output.empty() && flags.emit.empty()))
    throw Error("give a model and an output, as in: tilec model.mlir -o model.pkg",
                ExitCode::Usage);
  options.targetFile = flags.target == "c600" ? "" : flags.target;
  options.targetWasGiven =
      app.count("--target") || flags.tiles || flags.chips || !flags.settings.empty();
  options.precision = parseEnum<Precision>(flags.precision).value_or(Precision::AsWritten);
  options.emit = parseEnum<Level>(flags.emit);
  if (options.emit == Level::Graph &&
      !(options.report + options.stats + options.audit + options.savedPlan).empty())
    throw Error("--report, --stats, --audit and --save-plan need a plan, and --emit graph stops "
                "before there is one",
                ExitCode::Usage);

  options.mayStream = !flags.noStream;
  options.consolidates = !flags.noConsolidate;
  compile(options);
  return 0;
}

} // namespace

int main(int argc, char **argv) {
  return runTool([&] { return run(argc, argv); });
}
