#ifndef TILEC_SUPPORT_TOOL_H
#define TILEC_SUPPORT_TOOL_H

#include <functional>

/// What the project's programs have in common.
namespace tilec {

/// Runs a program's body. An exception becomes "place: error: message" and its exit code.
int runTool(const std::function<int()> &body);

} // namespace tilec

#endif // TILEC_SUPPORT_TOOL_H
