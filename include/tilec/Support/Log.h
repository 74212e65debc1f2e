#ifndef TILEC_SUPPORT_LOG_H
#define TILEC_SUPPORT_LOG_H

#include <cstdint>
#include <string>

/// All of this goes to standard error, and may be called from any thread.
namespace tilec {

enum class Verbosity : uint8_t { Quiet, Normal, Verbose };

void setVerbosity(Verbosity level);
Verbosity verbosity();

/// Shown under -v.
void logInfo(const std::string &message);
/// Shown after "warning: ", except under -q.
void logWarning(const std::string &message);
/// Passes on what another program printed.
void logVerbatim(const std::string &text);

/// While it lives, a line that says what is going on. The line appears only on a terminal, once
/// the outermost `Progress` is two seconds old, and shows the innermost. A parent that captures
/// standard error can name its own terminal's descriptor in TILEC_PROGRESS_FD.
class Progress {
public:
  /// With a `total`, the line has a percentage.
  explicit Progress(std::string activity, int64_t total = 0);
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress();

  void advance(int64_t amount = 1);
};

} // namespace tilec

#endif // TILEC_SUPPORT_LOG_H
