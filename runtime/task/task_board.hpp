#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "millrace/actors/drop_reason.hpp"
#include "millrace/runtime/log/log.hpp"
#include "millrace/runtime/task/durations.hpp"
#include "millrace/runtime/task/layout.hpp"
#include "millrace/runtime/task/task_failure.hpp"

namespace millrace::wire {
class Figures;
}  // namespace millrace::wire

namespace millrace::detail {

class Meter;

/// A task's failure, or a record that it made a dead letter.
struct Incident {
  Timestamp time = no_time;
  TaskId task;
  TaskFailure failure;
  bool dead_letter = false;
};

/// What a node's tasks have done, for status and for waiting on them.
struct TaskFacts {
  /// How far each input of this node's tasks is committed.
  std::map<TopicPartition, Offset> committed;
  /// In committed epochs since the node started, by operator and reason.
  std::map<std::pair<std::string, DropReason>, std::uint64_t> dropped;
  /// For a task whose clocks are waiting, the upstream task that they wait for.
  std::map<TaskId, TaskId> clock_held_by;
  /// For a task whose operator is blocked, a description that names the operator and the record.
  std::map<TaskId, std::string> blocked_operators;
  /// For a task that is restoring or standing by, how many changelog offsets it has yet to read.
  std::map<TaskId, std::int64_t> restore_lag;
  /// How many there were when a task last began to restore.
  std::map<TaskId, std::int64_t> restore_total;
  /// Where each input stood when its task was last granted to this node.
  std::map<TopicPartition, Offset> started_at;

  /// One for each actor of each task that has run here. They count on when it runs here again.
  std::map<TaskId, std::vector<std::shared_ptr<Meter>>> meters;
  /// For each epoch, from the reading of its first record to its commit.
  Durations latencies;
  Durations transactions;
  std::uint64_t failures = 0;
  /// The newest few, oldest first. Dead letters have a list of their own, so that they can't crowd out
  /// failures.
  std::deque<Incident> recent_failures;
  std::deque<Incident> recent_dead_letters;
  /// What the node's monitor last made of all this. Null until it has.
  std::shared_ptr<const wire::Figures> figures;
};

/// Actors write their facts here, and anyone reads them without waiting for an actor.
class TaskBoard {
 public:
  /// Calls `use(TaskFacts&)` under the lock.
  template <class Use>
  auto with(Use use) {
    const std::scoped_lock lock{mutex_};
    return use(facts_);
  }

  std::vector<std::shared_ptr<Meter>> meters_of(const TaskId& task, const Layout& layout);

  void note_failure(const TaskId& task, const TaskFailure& failure, Timestamp now);
  /// Takes what a task has committed to the dead-letter topic.
  void note_dead_letters(const TaskId& task, const RecordBuffer& letters, Timestamp now);

 private:
  std::mutex mutex_;
  TaskFacts facts_;
};

}  // namespace millrace::detail
