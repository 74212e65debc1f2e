#include "tilec/Support/Parallel.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <mutex>
#include <optional>

namespace tilec {
namespace {

std::optional<tbb::global_control> threadLimit;

} // namespace

int threadCount() {
  static const int cores = tbb::info::default_concurrency();
  using Control = tbb::global_control;
  return std::min(cores, static_cast<int>(Control::active_value(Control::max_allowed_parallelism)));
}

void parallelFor(int64_t count, const std::function<void(int64_t)> &body) {
  if (count <= 1 || threadCount() == 1) {
    for (int64_t index = 0; index < count; ++index)
      body(index);
    return;
  }

  std::atomic<int64_t> firstFailed = count;
  std::exception_ptr failure;
  std::mutex mutex;
  auto attempt = [&](int64_t index) {
    try {
      if (index < firstFailed.load(std::memory_order_relaxed))
        body(index);
    } catch (...) {
      std::scoped_lock lock(mutex);
      if (index < firstFailed) {
        firstFailed = index;
        failure = std::current_exception();
      }
    }
  };
  // Isolation keeps a thread that waits here from starting an outer loop's work, which would reuse
  // its thread-local scratch.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(int64_t{0}, count, attempt); });
  if (failure)
    std::rethrow_exception(failure);
}

void setThreads(int count) {
  threadLimit.reset();
  if (count > 0)
    threadLimit.emplace(tbb::global_control::max_allowed_parallelism, count);
}

} // namespace tilec
