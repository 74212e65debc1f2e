#ifndef TILEC_SUPPORT_PROCESS_H
#define TILEC_SUPPORT_PROCESS_H

#include <span>
#include <string>

/// Running the project's other programs.
namespace tilec {

/// The path of the program beside this one, or else on the PATH. Empty if there is none.
std::string findTool(const std::string &name);

struct ProcessResult {
  /// The exit code, or minus the number of the signal that ended it.
  int status = 0;
  /// Its standard output and standard error, as one text.
  std::string output;
};

/// `command` starts with the program's path. Several threads may call this at once.
ProcessResult runProcess(std::span<const std::string> command);

/// While this lives, a signal that asks this program to end goes to its child processes, and makes
/// `runProcess` throw. The program ends by that signal here, after it has cleaned up.
class SignalRelay {
public:
  SignalRelay();
  SignalRelay(const SignalRelay &) = delete;
  ~SignalRelay();
};

} // namespace tilec

#endif // TILEC_SUPPORT_PROCESS_H
