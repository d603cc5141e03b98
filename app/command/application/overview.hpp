#pragma once

#include "millrace/app/command/application/node_api.hpp"
#include "millrace/app/command/output.hpp"

namespace millrace::command {

/// An application's status: what the log holds, and what a node adds to that if one answers.
struct Overview {
  struct Task {
    const wire::TaskEntry* entry = nullptr;
    std::string state{};
    std::int64_t lag = 0;
    /// The sum of its committed positions.
    std::int64_t progress = 0;
    /// It has committed the record on which it last failed.
    bool has_passed_record = false;
    // Only a node knows these.
    std::optional<std::int64_t> rate{};
    std::optional<std::int64_t> restore_lag{};
    std::optional<std::int64_t> restore_total{};
    std::optional<std::int64_t> standby_lag{};
    std::optional<std::string> clock_held_by{};
    std::optional<std::string> blocked_operator{};

    /// Whether it has failed, and has not got past that since.
    [[nodiscard]] bool is_failing() const;
  };

  explicit Overview(const NodeAccess& access);
  Overview(const Overview&) = delete;
  Overview& operator=(const Overview&) = delete;
  ~Overview() = default;

  detail::ControlState control;
  /// Empty if that can't be told.
  std::optional<bool> is_running;
  /// Why the figures that only a node knows are missing. Empty if they are not, or if no node runs.
  std::string trouble;
  std::map<detail::TaskId, Task> tasks;
  /// By node name.
  std::map<std::string, bool> answered;
  Listing dropped{{"operator", "reason", "count"}};

 private:
  void ask_a_node(const NodeAccess& access);
};

}  // namespace millrace::command
