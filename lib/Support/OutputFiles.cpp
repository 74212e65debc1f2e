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
std::array<std::atomic<const char *>, 64> unfinished;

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

[[noreturn]] void failToWrite(const std::string &path, int error) {
  fail("cannot write '{}': {}", path, std::strerror(error));
}

bool isStandardOutput(const std::string &path) { return path == "-" || path == "/dev/stdout"; }

/// Renaming a file over one of these would replace it, and not write to it.
bool isSpecial(const std::string &path) {
  struct stat status = {};
  return path == "/dev/stderr" || path.starts_with("/dev/fd/") || path.starts_with("/proc/") ||
         (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode));
}

} // namespace

OutputFile::OutputFile(std::string name) : path(std::move(name)) {
  if (isStandardOutput(path)) {
    std::fflush(stdout);
    descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else if (path.empty() || isSpecial(path)) {
    descriptor = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else {
    // A symbolic link stays, and the file behind it is replaced.
    std::error_code missing;
    destination = fs::canonical(path, missing);
    if (missing)
      destination = path;
    static std::atomic<int> serial;
    do {
      temporary = fs::path(destination)
                      .replace_filename(fmt::format(".tilec-{}-{}.tmp", getpid(), serial++));
      track(temporary.c_str());
      descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
      if (descriptor < 0)
        untrack(temporary.c_str());
    } while (descriptor < 0 && errno == EEXIST);
  }
  if (descriptor < 0)
    failToWrite(path, errno);
  if (struct stat old = {}; !temporary.empty() && stat(destination.c_str(), &old) == 0)
    fchmod(descriptor, old.st_mode & 0777);
}

OutputFile::~OutputFile() {
  if (descriptor >= 0)
    close(descriptor);
  if (!temporary.empty()) {
    unlink(temporary.c_str());
    untrack(temporary.c_str());
  }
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
  if (temporary.empty())
    return;
  if (rename(temporary.c_str(), destination.c_str()) != 0)
    failToWrite(path, errno);
  untrack(temporary.c_str());
  temporary.clear();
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
