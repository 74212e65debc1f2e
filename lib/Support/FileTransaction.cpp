#include "tilec/Support/FileTransaction.h"

#include "Staging.h"
#include "tilec/Support/Error.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include <sys/stat.h>
#include <unistd.h>

namespace tilec {
namespace {

namespace fs = std::filesystem;

/// One text for all spellings of a file, links included. Nothing for what holds no data to lose.
std::optional<std::string> identityOf(const std::string &path) {
  if (path.empty() || path == "-")
    return std::nullopt;
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) {
    std::error_code unusable;
    fs::path place = fs::weakly_canonical(fs::absolute(path), unusable);
    return unusable ? std::nullopt : std::optional(place.string());
  }
  if (!S_ISREG(status.st_mode))
    return std::nullopt;
  return fmt::format("{}:{}", status.st_dev, status.st_ino);
}

[[noreturn]] void refuse(const std::string &output, std::string_view role,
                         const std::string &other) {
  throw Error(fmt::format("'{}' is {}{}, and would be overwritten", output, role,
                          other == output ? "" : fmt::format(" ('{}')", other)),
              ExitCode::Usage);
}

struct Ledger {
  /// The paths, by their identities.
  std::multimap<std::string, std::string> inputs;
  std::map<std::string, std::string> outputs;
  std::vector<std::unique_ptr<StagedFile>> finished;
};

std::mutex mutex;
std::optional<Ledger> ledger;

} // namespace

void noteInput(const std::string &path) {
  std::scoped_lock lock(mutex);
  std::optional<std::string> identity = ledger ? identityOf(path) : std::nullopt;
  if (!identity)
    return;
  if (auto output = ledger->outputs.find(*identity); output != ledger->outputs.end())
    refuse(output->second, "an input", path);
  ledger->inputs.emplace(*identity, path);
}

void finishOutput(std::unique_ptr<StagedFile> file) {
  std::scoped_lock lock(mutex);
  if (ledger)
    ledger->finished.push_back(std::move(file));
  else
    file->publish();
}

FileTransaction::FileTransaction(std::span<const std::string> inputs,
                                 std::span<const std::string> outputs) try {
  ledger.emplace();
  for (const std::string &input : inputs)
    if (std::error_code missing; fs::exists(input, missing))
      noteInput(input);
  for (const std::string &output : outputs)
    addOutput(output);
} catch (...) {
  ledger.reset();
}

FileTransaction::~FileTransaction() { ledger.reset(); }

void FileTransaction::addOutput(const std::string &path, const std::string &updates) {
  if (path.empty())
    return;
  std::scoped_lock lock(mutex);
  if (std::optional<std::string> identity = identityOf(path)) {
    if (ledger->inputs.count(*identity) > (identityOf(updates) == identity ? 1 : 0))
      refuse(path, "an input", ledger->inputs.find(*identity)->second);
    // Several outputs may append to a file that the shell has opened.
    auto [other, isNew] = ledger->outputs.emplace(*identity, path);
    if (!isNew && !(isStream(path) && isStream(other->second)))
      refuse(path, "another output too", other->second);
  }
  if (std::error_code missing; path != "-" && fs::is_directory(path, missing))
    failToWrite(path, EISDIR);
  if (!isStream(path))
    close(StagedFile(path).descriptor());
}

void FileTransaction::commit() {
  std::scoped_lock lock(mutex);
  for (const std::unique_ptr<StagedFile> &file : ledger->finished)
    file->publish();
  ledger->finished.clear();
}

void FileTransaction::commitAfter(const std::function<void()> &body,
                                  std::span<const std::string> diagnostics) {
  try {
    body();
  } catch (const Error &error) {
    if (error.code == ExitCode::BadInput || error.code == ExitCode::Usage)
      throw;
    if (error.code == ExitCode::DoesNotFit)
      std::erase_if(ledger->finished, [&](const std::unique_ptr<StagedFile> &file) {
        return std::ranges::count(diagnostics, file->path()) == 0;
      });
    commit();
    throw;
  }
  commit();
}

} // namespace tilec
