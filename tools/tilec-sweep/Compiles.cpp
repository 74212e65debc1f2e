#include "Compiles.h"

#include "tilec/Support/Error.h"
#include "tilec/Support/Files.h"
#include "tilec/Support/Log.h"
#include "tilec/Support/Parallel.h"
#include "tilec/Support/Process.h"
#include "tilec/Support/Text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <set>

namespace tilec::sweeping {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// Of a file, or of the tensor files under a folder. Where they lie does not count, since an
/// imported model is in a new place each time.
std::string fingerprintOf(const fs::path &path) {
  if (fs::is_regular_file(path))
    return std::to_string(std::hash<std::string_view>()(MappedFile(path).text()));
  std::set<fs::path> files;
  if (fs::is_directory(path))
    for (const fs::path &file : fs::recursive_directory_iterator(path))
      if (file.extension() == ".safetensors" || file.extension() == ".npy")
        files.insert(file);
  std::string all;
  for (const fs::path &file : files)
    all += file.lexically_relative(path).string() + fingerprintOf(file);
  return all;
}

std::string fingerprintOf(const Recipe &recipe) {
  std::string all = fingerprintOf(recipe.compiler) + '\n' + fingerprintOf(recipe.model);
  if (!recipe.inputs.contains("--weights") && !std::ranges::count(recipe.flags, "--no-weights"))
    all += fingerprintOf(fs::path(recipe.model).replace_filename("weights.safetensors"));
  for (const auto &[flag, path] : recipe.inputs)
    all += '\n' + flag + fingerprintOf(path);
  for (const auto &[flag, name] : recipe.outputs)
    all += '\n' + flag + name;
  for (const std::string &flag : recipe.flags)
    all += '\n' + flag;
  return all;
}

class PointCompiler {
public:
  PointCompiler(const Recipe &recipe, fs::path root, int threads)
      : recipe(recipe), root(std::move(root)), threads(threads), common(fingerprintOf(recipe)) {}

  Attempt run(const Point &point) const {
    // The order of the keys is no reason to compile again.
    std::string identity = common;
    for (const std::string &flag : std::set(point.flags.begin(), point.flags.end()))
      identity += '\n' + flag;
    Attempt attempt{.folder = fmt::format("points/{:016x}", std::hash<std::string>()(identity))};
    if (!recall(attempt))
      compile(point, attempt);
    return attempt;
  }

private:
  /// Written last, so it is there only if the point's other files are whole.
  fs::path recordOf(const Attempt &attempt) const { return root / attempt.folder / ".finished"; }

  bool recall(Attempt &attempt) const try {
    if (!fs::exists(recordOf(attempt)))
      return false;
    Json record = Json::parse(MappedFile(recordOf(attempt)).text());
    attempt = {record.at("status"), record.at("log"), record.at("stats"), attempt.folder, true};
    return true;
  } catch (const Json::exception &) {
    return false;
  }

  void compile(const Point &point, Attempt &attempt) const {
    fs::path folder = root / attempt.folder;
    createFolder(folder);
    std::vector<std::string> command = recipe.command();
    command.insert(command.end(), point.flags.begin(), point.flags.end());
    for (const auto &[flag, name] : recipe.outputs)
      command.push_back(fmt::format("{}={}", flag, (folder / name).string()));
    command.insert(command.end(), {"--output=/dev/null", fmt::format("--threads={}", threads), "--",
                                   recipe.model});
    ProcessResult result = runProcess(command);
    attempt.status = result.status;
    attempt.log = std::move(result.output);
    writeFile(folder / "log.txt", attempt.log);
    // Any other failure may pass, as a full disk does, and is tried again by the next run.
    if (!attempt.isAnswer())
      return;
    if (fs::path stats = folder / recipe.outputs.at("--stats"); fs::exists(stats))
      attempt.stats = readTextFile(stats);
    Json record = {{"status", attempt.status}, {"log", attempt.log}, {"stats", attempt.stats}};
    writeFile(recordOf(attempt), record.dump(-1, ' ', false, Json::error_handler_t::replace));
  }

  const Recipe &recipe;
  fs::path root;
  int threads;
  std::string common;
};

} // namespace

std::vector<std::string> Recipe::command() const {
  std::vector<std::string> words = {compiler};
  words.insert(words.end(), flags.begin(), flags.end());
  for (const auto &[flag, path] : inputs)
    words.push_back(fmt::format("{}={}", flag, path));
  return words;
}

bool Attempt::isAnswer() const { return status == 0 || status == int(ExitCode::DoesNotFit); }

std::vector<Attempt> compileAll(const Recipe &recipe, std::span<const Point> points,
                                const std::string &folder) {
  Progress progress("compiling " + countOf(std::ssize(points), "point"), std::ssize(points));
  int workers = int(std::min<int64_t>(threadCount(), std::ssize(points)));
  PointCompiler compiler(recipe, folder, threadCount() / workers);
  std::vector<Attempt> attempts(points.size());
  // Points differ widely in their time, so each worker takes the next one when it is free.
  std::atomic<size_t> next = 0;
  parallelFor(workers, [&](int64_t) {
    for (size_t index; (index = next++) < points.size(); progress.advance()) {
      attempts[index] = compiler.run(points[index]);
      logInfo(fmt::format("{}: {}", points[index].label,
                          attempts[index].isReused ? "done before" : "compiled"));
    }
  });
  return attempts;
}

} // namespace tilec::sweeping
