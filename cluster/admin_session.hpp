#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "millrace/cluster/control_topic.hpp"

namespace millrace::detail {

/// Admin's use of the control topic: it writes commands, and reads decisions. Every call blocks.
class AdminSession {
 public:
  /// What has yet to happen, or nothing. It sees each state in turn.
  using Obstacle = std::function<std::string(const ControlState&)>;

  AdminSession(Log& log, std::string application, std::chrono::milliseconds patience);

  [[nodiscard]] Log& log() const { return log_; }

  /// Reads all the decisions that have committed.
  const ControlState& catch_up();

  /// Empty if no coordinator answers in time.
  std::optional<wire::Answer> ask(wire::Command command, std::chrono::milliseconds patience);

  /// Returns once the command is obeyed and nothing is in the way of its effect.
  void order(const wire::Command& command, const Obstacle& obstacle);

 private:
  using Clock = std::chrono::steady_clock;

  /// Applies the next record, if there is one.
  std::optional<ControlRecord> read_one();
  /// Applies records until `done` holds after one, or after a look that found none. False at the deadline.
  bool read_until(const std::function<bool(const std::optional<ControlRecord>&)>& done,
                  Clock::time_point deadline);
  [[nodiscard]] bool has_nodes() const { return !state_.members.empty(); }

  Log& log_;
  std::string application_;
  std::chrono::milliseconds patience_;
  ControlTopic topic_;
  std::unique_ptr<Reader> reader_;
  std::span<const LogRecord> polled_;
  std::unique_ptr<Writer> writer_;
  ControlState state_;
};

}  // namespace millrace::detail
