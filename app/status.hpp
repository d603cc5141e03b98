#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "millrace/actors/drop_reason.hpp"
#include "millrace/cluster/halted_error.hpp"

namespace millrace {

enum class TaskState : std::uint8_t {
  /// It has no node just now: it rests after a failure, or is between two nodes.
  waiting,
  /// Its node is restoring its state, or did not answer.
  starting,
  running,
  /// Someone has paused the application.
  paused,
  halted,
};

struct TaskStatus {
  /// Its stage and partition, such as "orders/3".
  std::string name;
  TaskState state = TaskState::waiting;
  /// Node names. `moving_to` is empty unless another node is warming the task to take it over.
  std::string owner{};
  std::string moving_to{};
  std::vector<std::string> standbys{};
  /// How often it has been started.
  std::uint64_t starts = 0;
  /// Why it is halted, or else how it last failed. Empty if it never has.
  std::string failure{};
  /// How many changelog offsets its node, and the slowest of its standbys or its next node, have yet to read.
  std::int64_t restore_lag = 0;
  std::int64_t standby_lag = 0;
  /// The upstream task that its clock waits for, if any.
  std::string clock_held_by{};
  /// How many offsets of its inputs it has yet to commit, as of a few seconds ago. Empty if no node knows.
  std::optional<std::int64_t> lag{};
  /// What `restore_lag` was when the restore began.
  std::int64_t restore_total = 0;
  /// If an operator has spent 5 s or more on its current record, a description that names both.
  std::string blocked_operator{};
};

struct NodeStatus {
  std::string name;
  std::string address;
  bool coordinates = false;
  bool leaving = false;
  /// If not, what it would have told of its tasks is missing.
  bool answered = false;
  /// Where it serves HTTP, if it does.
  std::string http{};
};

struct DroppedRecords {
  std::string operator_name;
  DropReason reason = DropReason::null_key;
  /// Over the present nodes, since each started.
  std::uint64_t count = 0;
};

/// The whole application, as one node sees it.
struct Status {
  std::vector<NodeStatus> nodes;
  std::vector<TaskStatus> tasks;
  std::vector<DroppedRecords> dropped;
  bool paused = false;
};

}  // namespace millrace
