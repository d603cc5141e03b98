#include "millrace/app/blocked_exit_guard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "millrace/actors/async/blocking_pool.hpp"
#include "millrace/app/config/log_sink.hpp"
#include "millrace/app/stop_signals.hpp"

namespace millrace::detail {
namespace {

/// Returns false if a `map_blocking` function is still running at `deadline`.
bool wait_for_blocking_calls(std::chrono::steady_clock::time_point deadline) {
  while (BlockingPool::count_running_jobs() > 0) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
  return true;
}

}  // namespace

BlockedExitGuard::~BlockedExitGuard() {
  // A job still counts as running for a moment after it has replied.
  constexpr std::chrono::milliseconds min_wait{250};
  const auto deadline = std::max(StopSignals::get_request_time() + settings_.drain_timeout,
                                 std::chrono::steady_clock::now() + min_wait);
  if (!node_.has_blocked_functions() && wait_for_blocking_calls(deadline)) return;
  log_sink(settings_)(Severity::error,
                      fmt::format("a user function has not returned within drain.timeout ({} ms), so the "
                                  "process exits without it. Uncommitted records will be processed again",
                                  settings_.drain_timeout.count()));
  std::fflush(stdout);
  std::_Exit(1);
}

}  // namespace millrace::detail
