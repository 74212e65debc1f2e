#include "Tables.h"
#include "tilec/Formats/ImportedFile.h"
#include "tilec/Report/Report.h"
#include "tilec/Support/CommandLine.h"
#include "tilec/Support/FileTransaction.h"
#include "tilec/Support/Files.h"
#include "tilec/Support/Process.h"
#include "tilec/Support/Tool.h"

#include <filesystem>

using namespace tilec;
using namespace tilec::sweeping;
namespace fs = std::filesystem;

namespace {

struct Options {
  std::string model, folder, title;
  std::vector<std::string> varied;
  /// The keys that flags give one value.
  std::vector<std::string> fixed;
  Recipe recipe{.outputs = {{"--stats", "stats.json"}}};
};

/// The flags of `tilec` that take a value are listed, so that no value is taken for the model.
void addCompilerFlags(CLI::App &app, Options &options) {
  auto add = [&](std::string flag, auto take) {
    app.add_option(flag)->group("")->take_all()->each(std::bind_front(take, flag));
  };
  Recipe &recipe = options.recipe;
  for (const char *name : {"--weights", "--target", "--plan", "--calibrate", "--verify"})
    add(name,
        [&](const std::string &flag, const std::string &path) { recipe.inputs[flag] = path; });
  for (const char *name : {"--stats", "--report", "--audit", "--save-plan"})
    add(name, [&](const std::string &flag, const std::string &file) {
      if (file == "-" || file == "log.txt" || file.starts_with('.') ||
          file != fs::path(file).filename())
        throw Error(flag + " takes a plain name, since each point writes it in its own folder",
                    ExitCode::Usage);
      recipe.outputs[flag] = file;
    });
  for (const char *name :
       {"--set", "--tiles", "--chips", "--precision", "--dynamic", "--shape", "--entry"})
    add(name, [&](const std::string &flag, const std::string &value) {
      recipe.flags.push_back(flag + "=" + value);
      options.fixed.push_back(flag == "--set" ? value.substr(0, value.find('=')) : flag.substr(2));
    });
  add("--emit", [](const std::string &, const std::string &) {
    throw Error("a sweep has no use for --emit, which stops before the cycles", ExitCode::Usage);
  });
  app.allow_extras();
}

void addOptions(CLI::App &app, Options &options) {
  app.add_option("model", options.model, "What tilec takes")->required()->type_name("FILE");
  app.add_option("--vary", options.varied,
                 "A key of the target, precision or dynamic, and its values; may be repeated")
      ->required()
      ->type_name("KEY=A,B,C")
      ->allow_extra_args(false);
  app.add_option("-o,--output", options.folder,
                 "The folder for sweep.html and sweep.csv; points that it holds are not redone")
      ->required()
      ->type_name("DIR");
  app.add_option("--title", options.title, "What the page calls the model (default: its path)");
  addCompilerFlags(app, options);
  app.footer("The other flags of tilec apply to every point.\nExample:\n  tilec-sweep model.onnx "
             "--precision f16 --vary dynamic=1,8,64 --vary chips=1,2,4 -o sweep");
}

/// Also has the compiler check the flags.
Target baseTarget(const Recipe &recipe) {
  std::vector<std::string> command = recipe.command();
  command.emplace_back("--print-target");
  ProcessResult result = runProcess(command);
  if (result.status == 0)
    return parseTarget(result.output, "tilec --print-target");
  logVerbatim(result.output);
  throw Error("tilec refused the flags", result.status == 2 ? ExitCode::Usage : ExitCode::BadInput);
}

std::vector<std::string> checkedInputs(const Options &options) {
  std::vector<std::string> paths = {options.model};
  for (const auto &[flag, path] : options.recipe.inputs)
    if (flag != "--target" || path != "c600")
      paths.push_back(path);
  for (const std::string &path : paths) {
    if (std::error_code missing; !fs::exists(path, missing))
      fail("cannot open '{}': there is no such file", path);
    if (fs::is_other(path))
      fail("'{}' is not a file, and every point must read it", path);
  }
  return paths;
}

/// Returns the summary.
std::string runSweep(const Options &options) {
  Progress progress("starting");
  Recipe recipe = options.recipe;
  if (recipe.compiler = findTool("tilec"); recipe.compiler.empty())
    fail("cannot find the program tilec, beside this one or on the PATH");
  Results results{.title = options.title.empty() ? options.model : options.title,
                  .keys = parseVariedKeys(options.varied, options.fixed)};
  std::vector<std::string> inputs = checkedInputs(options), outputs;
  std::vector<Point> points = pointsOf(results.keys, baseTarget(recipe));
  createFolder(options.folder);
  for (const char *name : {"sweep.csv", "sweep.json", "sweep.html"})
    outputs.push_back(fs::path(options.folder) / name);
  // Only to refuse a bad path now: the points' own files must not wait for a commit.
  (void)FileTransaction(inputs, outputs);

  ImportedFile imported(options.model);
  recipe.model = imported.path();
  std::vector<Attempt> attempts = compileAll(recipe, points, options.folder);
  results.rows = rowsOf(points, attempts);
  if (std::ranges::none_of(attempts, &Attempt::isAnswer)) {
    logVerbatim(results.rows[0].error + '\n');
    throw Error("no point could be compiled; the first one's error is above",
                attempts[0].status == 2 ? ExitCode::Usage : ExitCode::BadInput);
  }
  results.report = recipe.outputs["--report"];

  FileTransaction files(inputs, outputs);
  std::string json = toJson(results);
  writeFile(outputs[0], toCsv(results));
  writeFile(outputs[1], json);
  writeFile(outputs[2], renderSweep(json));
  files.commit();
  std::string text = summarise(results);
  if (int64_t reused = std::ranges::count(attempts, true, &Attempt::isReused))
    text += fmt::format("resumed          with {} of them done\n", reused);
  return text + fmt::format("written          {}, {}\n", outputs[2], outputs[0]);
}

} // namespace

int main(int argc, char **argv) {
  return runTool([&] {
    CLI::App app("Compiles a model for every combination of some values, and compares them.",
                 "tilec-sweep");
    Options options;
    addOptions(app, options);
    if (!parseCommandLine(app, argc, argv))
      return 0;
    for (const std::string &flag : app.remaining()) {
      if (!flag.starts_with('-') || flag == "--print-target")
        throw Error(fmt::format("a sweep has no use for '{}'", flag), ExitCode::Usage);
      if (flag != "--")
        options.recipe.flags.push_back(flag);
    }
    SignalRelay relay;
    if (std::string summary = runSweep(options); verbosity() != Verbosity::Quiet)
      std::fputs(summary.c_str(), stdout);
    return 0;
  });
}
