#ifndef TILEC_SUPPORT_ERROR_H
#define TILEC_SUPPORT_ERROR_H

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace tilec {

enum class ExitCode { Done = 0, BadInput = 1, Usage = 2, DoesNotFit = 3, Mismatch = 4 };

/// A failure that the user can act on. The message has no "error:" prefix; further lines are notes.
class Error : public std::runtime_error {
public:
  explicit Error(const std::string &message, ExitCode code = ExitCode::BadInput,
                 std::string place = {})
      : std::runtime_error(message), code(code), place(std::move(place)) {}

  ExitCode code;
  /// "file:line:column", printed before "error:". May be empty.
  std::string place;
};

template <typename... Args> [[noreturn]] void fail(fmt::string_view format, const Args &...args) {
  throw Error(fmt::vformat(format, fmt::make_format_args(args...)));
}

} // namespace tilec

#endif // TILEC_SUPPORT_ERROR_H
