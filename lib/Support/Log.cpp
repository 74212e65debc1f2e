#include "tilec/Support/Log.h"

#include "tilec/Support/Text.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>
#include <condition_variable>
#include <thread>
#include <utility>

#include <sys/ioctl.h>
#include <unistd.h>

namespace tilec {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

std::atomic<Verbosity> currentVerbosity = Verbosity::Normal;

int terminal() {
  static const char *const inherited = std::getenv("TILEC_PROGRESS_FD");
  return inherited ? std::atoi(inherited) : STDERR_FILENO;
}

/// The last line of the terminal, and the thread that keeps it up to date.
class StatusLine {
public:
  void push(const Progress *owner, std::string activity, int64_t total) {
    std::scoped_lock lock(mutex);
    entries.push_back({owner, std::move(activity), 0, total, Clock::now()});
    if (!painter.joinable())
      painter = std::jthread([this](const std::stop_token &stop) { paintUntil(stop); });
  }

  void pop(const Progress *owner) {
    std::scoped_lock lock(mutex);
    std::erase_if(entries, [&](const Entry &entry) { return entry.owner == owner; });
    if (entries.empty())
      erase();
  }

  void advance(const Progress *owner, int64_t amount) {
    std::scoped_lock lock(mutex);
    for (Entry &entry : entries)
      if (entry.owner == owner)
        entry.done += amount;
  }

  /// The line stays away for as long as the lock is held.
  [[nodiscard]] std::unique_lock<std::mutex> hide() {
    std::unique_lock lock(mutex);
    erase();
    return lock;
  }

private:
  struct Entry {
    const Progress *owner;
    std::string activity;
    int64_t done, total;
    Clock::time_point start;
  };

  void paintUntil(const std::stop_token &stop) {
    std::unique_lock lock(mutex);
    std::condition_variable_any timer;
    while (!timer.wait_for(lock, stop, 200ms, [&] { return stop.stop_requested(); }))
      if (!entries.empty() && Clock::now() - entries.front().start >= 2s)
        paint();
  }

  void paint() {
    const Entry &entry = entries.back();
    std::string line =
        fmt::format("[{} s] {}", (Clock::now() - entries.front().start) / 1s, entry.activity);
    if (entry.total > 0)
      line += fmt::format(" {:.0f}%", 100.0 * double(entry.done) / double(entry.total));
    // A line that wrapped could not be erased.
    if (winsize size = {}; ioctl(terminal(), TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
      line.resize(std::min<size_t>(line.size(), size.ws_col - 1));
    dprintf(terminal(), "\r%s\033[K", printable(line).c_str());
    visible = true;
  }

  void erase() {
    if (std::exchange(visible, false))
      dprintf(terminal(), "\r\033[K");
  }

  std::mutex mutex;
  std::vector<Entry> entries;
  bool visible = false;
  std::jthread painter;
};

StatusLine &statusLine() {
  static StatusLine line;
  return line;
}

bool onTerminal() {
  static const bool isTerminal = isatty(terminal());
  return isTerminal;
}

void log(spdlog::level::level_enum level, const std::string &message) {
  static spdlog::logger logger("tilec", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  auto hidden = statusLine().hide();
  logger.set_pattern(level == spdlog::level::warn ? "warning: %v" : "[%T.%e] %v");
  logger.log(level, spdlog::string_view_t(message));
}

} // namespace

void setVerbosity(Verbosity level) { currentVerbosity = level; }
Verbosity verbosity() { return currentVerbosity; }

void logInfo(const std::string &message) {
  if (verbosity() == Verbosity::Verbose)
    log(spdlog::level::info, message);
}

void logWarning(const std::string &message) {
  if (verbosity() != Verbosity::Quiet)
    log(spdlog::level::warn, message);
}

void logVerbatim(const std::string &text) {
  auto hidden = statusLine().hide();
  std::fputs(text.c_str(), stderr);
}

Progress::Progress(std::string activity, int64_t total) {
  if (onTerminal() && verbosity() != Verbosity::Quiet)
    statusLine().push(this, std::move(activity), total);
}

Progress::~Progress() {
  if (onTerminal())
    statusLine().pop(this);
}

void Progress::advance(int64_t amount) {
  if (onTerminal())
    statusLine().advance(this, amount);
}

} // namespace tilec
