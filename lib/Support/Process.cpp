#include "tilec/Support/Process.h"

#include "tilec/Support/Error.h"
#include "tilec/Support/Limits.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <vector>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tilec {
namespace {

namespace fs = std::filesystem;

constexpr int relayedSignals[] = {SIGHUP, SIGINT, SIGTERM};

/// In a form that a signal handler may use.
std::array<std::atomic<pid_t>, limits::threads> children;
std::atomic<int> receivedSignal;

void relay(int number) {
  receivedSignal = number;
  for (const auto &slot : children)
    if (pid_t child = slot.load())
      kill(child, number);
}

void replaceChild(pid_t from, pid_t to) {
  for (auto &slot : children)
    if (pid_t expected = from; slot.compare_exchange_strong(expected, to))
      return;
}

void replaceHandlers(void (*from)(int), void (*to)(int)) {
  for (int number : relayedSignals)
    if (struct sigaction now = {}; sigaction(number, nullptr, &now) == 0 && now.sa_handler == from)
      std::signal(number, to);
}

void throwIfSignalled() {
  if (receivedSignal)
    fail("interrupted");
}

/// Returns an error number, or 0.
int spawn(std::span<const std::string> command, int output, pid_t &child) {
  std::vector<char *> words;
  for (const std::string &word : command)
    words.push_back(const_cast<char *>(word.c_str()));
  words.push_back(nullptr);
  // The terminal's last line is this program's.
  std::vector<char *> environment;
  for (char **variable = environ; *variable; ++variable)
    if (!std::string_view(*variable).starts_with("TILEC_PROGRESS_FD="))
      environment.push_back(*variable);
  environment.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  int error = posix_spawn(&child, words[0], &actions, nullptr, words.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

std::string readAndClose(int descriptor) {
  std::string text;
  std::array<char, 4096> block;
  for (ssize_t count; (count = read(descriptor, block.data(), block.size())) != 0;) {
    if (count > 0)
      text.append(block.data(), count);
    else if (errno != EINTR)
      break;
  }
  close(descriptor);
  return text;
}

} // namespace

std::string findTool(const std::string &name) {
  std::string folder = fs::read_symlink("/proc/self/exe").parent_path();
  const char *searched = std::getenv("PATH");
  // A wheel's programs lie in PREFIX/lib/pythonX/site-packages/tilec.scripts, and its scripts do
  // not.
  std::string scripts = folder.ends_with("/tilec.scripts") ? folder + "/../../../../bin:" : "";
  std::istringstream folders(scripts + (searched ? searched : ""));
  do {
    if (fs::path path = fs::path(folder) / name; !folder.empty() && access(path.c_str(), X_OK) == 0)
      return path;
  } while (std::getline(folders, folder, ':'));
  return "";
}

ProcessResult runProcess(std::span<const std::string> command) {
  throwIfSignalled();
  int ends[2] = {-1, -1};
  pid_t child = 0;
  int error = pipe2(ends, O_CLOEXEC) == 0 ? spawn(command, ends[1], child) : errno;
  close(ends[1]);
  if (error) {
    close(ends[0]);
    fail("cannot run '{}': {}", command[0], std::strerror(error));
  }
  replaceChild(0, child);
  if (receivedSignal)
    kill(child, receivedSignal);
  std::string output = readAndClose(ends[0]);
  replaceChild(child, 0);
  int status = 0;
  while (waitpid(child, &status, 0) < 0)
    if (errno != EINTR)
      fail("cannot wait for '{}': {}", command[0], std::strerror(errno));
  throwIfSignalled();
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), std::move(output)};
}

SignalRelay::SignalRelay() { replaceHandlers(SIG_DFL, relay); }

SignalRelay::~SignalRelay() {
  replaceHandlers(relay, SIG_DFL);
  if (receivedSignal)
    std::raise(receivedSignal);
}

} // namespace tilec
