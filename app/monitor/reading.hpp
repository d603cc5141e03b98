#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <vector>

#include "millrace/runtime/task/task_board.hpp"

namespace millrace::detail {

/// The totals of one operator, since the node started. Those that share an actor have the same times.
struct OperatorTotals {
  NodeId node = 0;
  double in = 0;
  double out = 0;
  /// In seconds.
  double busy = 0;
  double blocked = 0;
  double idle = 0;

  /// Adds, or with a sign of -1 takes away.
  void add(const OperatorTotals& other, double sign = 1);
};

/// A node's meters, and its process's, at one moment.
struct Reading {
  struct Task {
    bool runs_here = false;
    std::vector<OperatorTotals> operators;
  };

  Reading(TaskBoard& board, const Plan& plan);

  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
  /// Every task that has run on the node.
  std::map<TaskId, Task> tasks;
  Durations latencies;
  Durations transactions;
  double cpu_seconds = 0;
  std::uint64_t memory_bytes = 0;
};

}  // namespace millrace::detail
