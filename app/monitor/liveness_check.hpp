#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

namespace millrace::detail {

/// Polls for a stall on its own thread, and reports one that persists. It counts polls instead of measuring
/// time, so a pause of the whole process is not taken for a stall.
class LivenessCheck {
 public:
  static constexpr int failure_threshold = 6;

  /// `find_stall` describes a condition that stops the node's progress and that a restart would clear. It may
  /// block.
  LivenessCheck(std::function<std::optional<std::string>()> find_stall, std::chrono::milliseconds interval);

  /// Returns the stall's description if the last `failure_threshold` polls have all found one.
  [[nodiscard]] std::optional<std::string> get_failure() const;

 private:
  void run_polls(const std::stop_token& stop);

  std::function<std::optional<std::string>()> find_stall_;
  std::chrono::milliseconds interval_;
  mutable std::mutex mutex_;
  std::optional<std::string> failure_;
  std::jthread thread_;
};

}  // namespace millrace::detail
