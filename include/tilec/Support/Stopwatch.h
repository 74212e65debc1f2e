#ifndef TILEC_SUPPORT_STOPWATCH_H
#define TILEC_SUPPORT_STOPWATCH_H

#include <chrono>

namespace tilec {

class Stopwatch {
public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start).count(); }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
};

} // namespace tilec

#endif // TILEC_SUPPORT_STOPWATCH_H
