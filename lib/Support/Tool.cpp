#include "tilec/Support/Tool.h"

#include "tilec/Support/Error.h"
#include "tilec/Support/Text.h"

#include <cerrno>
#include <csignal>
#include <cstring>

namespace tilec {
namespace {

/// Messages quote files, which must not be able to drive the terminal.
void printLines(std::string_view text) {
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    std::fprintf(stderr, "%s\n", printable(line).c_str());
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
}

int report(const Error &error) {
  std::fflush(stdout);
  if (error.code != ExitCode::Done)
    printLines((error.place.empty() ? "" : error.place + ": ") + "error: " + error.what());
  return static_cast<int>(error.code);
}

} // namespace

int runTool(const std::function<int()> &body) {
  // A closed pipe and a file-size limit then fail the write, and do not end the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    int code = body();
    if (std::fflush(stdout) != 0 && errno != EPIPE)
      fail("cannot write to standard output: {}", std::strerror(errno));
    return code;
  } catch (const Error &error) {
    return report(error);
  } catch (const std::bad_alloc &) {
    return report(Error("the host is out of memory"));
  } catch (const std::exception &error) {
    return report(Error(error.what()));
  }
}

} // namespace tilec
