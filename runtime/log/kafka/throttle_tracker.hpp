#pragma once

#include <algorithm>
#include <chrono>
#include <mutex>
#include <optional>

namespace millrace::detail {

/// Tracks the delays that brokers impose to enforce a quota. Thread-safe.
class ThrottleTracker {
 public:
  /// A broker has responded, and reads no further request from that connection for `delay`.
  void record_delay(std::chrono::milliseconds delay) {
    if (delay.count() <= 0) return;
    const Clock::time_point end = Clock::now() + delay;
    const std::scoped_lock lock{mutex_};
    end_ = std::max(end_.value_or(end), end);
  }

  /// Returns 0 during a delay, and nothing if there has been none.
  [[nodiscard]] std::optional<std::chrono::milliseconds> get_time_since_end() const {
    const std::scoped_lock lock{mutex_};
    if (!end_) return std::nullopt;
    return std::chrono::duration_cast<std::chrono::milliseconds>(
        std::max(Clock::now() - *end_, Clock::duration::zero()));
  }

 private:
  using Clock = std::chrono::steady_clock;

  mutable std::mutex mutex_;
  std::optional<Clock::time_point> end_;
};

}  // namespace millrace::detail
