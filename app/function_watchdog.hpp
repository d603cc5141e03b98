#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <thread>

#include "millrace/actors/meter.hpp"
#include "millrace/cluster/node_context.hpp"

namespace millrace::detail {

/// Detects user functions that do not return. It logs them, publishes them on the TaskBoard, replaces their
/// threads, and abandons their tasks if those are being released. It has its own thread.
class FunctionWatchdog {
 public:
  /// An operator that spends this long on one record counts as blocked.
  static constexpr std::chrono::seconds blocked_threshold{5};

  /// `context` must outlive it.
  explicit FunctionWatchdog(const NodeContext& context);

 private:
  struct Observation {
    RunnerProbe::Sample sample;
    /// Counted in check intervals, so that a suspension of the whole process adds nothing.
    std::chrono::milliseconds duration{0};
  };

  void check_functions();
  [[nodiscard]] std::map<TaskId, std::string> find_blocked_operators();

  const NodeContext& context_;
  std::map<const Meter*, Observation> observations_;
  std::jthread thread_;
};

}  // namespace millrace::detail
