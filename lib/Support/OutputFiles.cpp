#include "Staging.h"
#include "tilec/Support/Error.h"
#include "tilec/Support/Files.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tilec {
namespace {

namespace fs = std::filesystem;

constexpr size_t bufferBytes = 1 << 16;

/// The temporary files that exist now, in a form that a signal handler may read.
std::array<std::atomic<const char *>, 1024> unfinished;

void removeUnfinished(int number) {
  for (const auto &slot : unfinished)
    if (const char *path = slot.load())
      unlink(path);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void track(const char *path) {
  // A signal that the host program handles, as Python does SIGINT, unwinds to our destructor.
  for (int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ}) {
    struct sigaction current = {};
    if (sigaction(number, nullptr, &current) == 0 && current.sa_handler == SIG_DFL)
      std::signal(number, removeUnfinished);
  }
  for (auto &slot : unfinished)
    if (const char *vacant = nullptr; slot.compare_exchange_strong(vacant, path))
      return;
}

void untrack(const char *path) {
  for (auto &slot : unfinished)
    if (slot.load() == path)
      slot.store(nullptr);
}

bool isStandardOutput(const std::string &path) { return path == "-" || path == "/dev/stdout"; }

} // namespace

void failToWrite(const std::string &path, int error) {
  fail("cannot write '{}': {}", path, std::strerror(error));
}

bool isStream(const std::string &path) {
  struct stat status = {};
  return isStandardOutput(path) || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/") ||
         (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode));
}

StagedFile::StagedFile(std::string path) : name(std::move(path)) {
  // A symbolic link stays, and the file behind it is replaced.
  std::error_code missing;
  destination = fs::canonical(name, missing);
  if (missing)
    destination = name;
  // Only renaming would find this out, when other outputs may have been replaced already.
  if (missing == std::errc::filename_too_long)
    failToWrite(name, missing.value());
  static std::atomic<int> serial;
  do {
    temporary =
        fs::path(destination).replace_filename(fmt::format(".tilec-{}-{}.tmp", getpid(), serial++));
    track(temporary.c_str());
    opened = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (opened < 0)
      untrack(temporary.c_str());
  } while (opened < 0 && errno == EEXIST);
  if (opened < 0)
    failToWrite(name, errno);
  if (struct stat old = {}; stat(destination.c_str(), &old) == 0)
    fchmod(opened, old.st_mode & 0777);
}

StagedFile::~StagedFile() {
  unlink(temporary.c_str());
  untrack(temporary.c_str());
}

void StagedFile::publish() {
  if (rename(temporary.c_str(), destination.c_str()) != 0)
    failToWrite(name, errno);
}

OutputFile::OutputFile(std::string name) : path(std::move(name)) {
  if (isStandardOutput(path)) {
    std::fflush(stdout);
    descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else if (path.empty() || isStream(path)) {
    descriptor = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else {
    staged = std::make_unique<StagedFile>(path);
    descriptor = staged->descriptor();
  }
  if (descriptor < 0)
    failToWrite(path, errno);
}

OutputFile::~OutputFile() {
  if (descriptor >= 0)
    close(descriptor);
}

void OutputFile::write(std::string_view text) {
  if (pending.size() + text.size() > bufferBytes) {
    writeThrough(pending);
    pending.clear();
  }
  if (text.size() > bufferBytes)
    writeThrough(text);
  else
    pending += text;
}

void OutputFile::writeThrough(std::string_view text) {
  while (!text.empty()) {
    ssize_t count = ::write(descriptor, text.data(), text.size());
    if (count >= 0)
      text.remove_prefix(count);
    else if (errno == EPIPE && isStandardOutput(path))
      throw Error("the reader of standard output has all it wants", ExitCode::Done);
    else if (errno != EINTR)
      failToWrite(path, errno);
  }
}

void OutputFile::commit() {
  writeThrough(std::exchange(pending, {}));
  if (close(std::exchange(descriptor, -1)) != 0)
    failToWrite(path, errno);
  if (staged)
    finishOutput(std::move(staged));
}

void writeFile(const std::string &path, std::string_view contents) {
  OutputFile file(path);
  file.write(contents);
  file.commit();
}

void createFolder(const std::string &path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error)
    fail("cannot create the folder '{}': {}", path, error.message());
}

} // namespace tilec
