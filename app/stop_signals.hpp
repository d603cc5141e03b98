#pragma once

#include <array>
#include <chrono>
#include <csignal>
#include <functional>
#include <thread>

namespace millrace::detail {

/// While it lives, the first SIGINT or SIGTERM calls `stop` on a thread of its own, and a second ends the
/// process at once. A process has one at a time.
class StopSignals {
 public:
  explicit StopSignals(std::function<void()> stop);
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  /// Calls `stop` too, if no signal has, and waits for it.
  ~StopSignals();

  /// Acts as the first signal would.
  static void request();
  [[nodiscard]] static bool requested();
  /// Returns when the stop was first requested.
  [[nodiscard]] static std::chrono::steady_clock::time_point get_request_time();
  /// Readable once a stop is requested.
  [[nodiscard]] static int descriptor();

 private:
  std::array<struct sigaction, 2> before_{};
  std::thread watcher_;
};

}  // namespace millrace::detail
