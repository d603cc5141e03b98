#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "millrace/actors/actor.hpp"
#include "millrace/actors/epoch.hpp"
#include "millrace/runtime/task/environment.hpp"
#include "millrace/runtime/task/task_failure.hpp"

namespace millrace::detail {

class PositionBook;

/// Leave to run a task once. Its previous incarnation must have ended here, or been released or fenced
/// elsewhere.
struct TaskGrant {
  TaskId task;
  /// Comes back in events, to tell them from those of other incarnations.
  std::uint64_t incarnation = 0;
  /// The record on which it last failed. All before it is committed first.
  std::optional<RecordPosition> suspect{};
  /// It answers queries, but reads nothing and fires no timer.
  bool paused = false;
  /// For the suspect. The task ends, without a failure, once it has committed a position past that record.
  std::optional<LetterOrder> letter{};
};

/// Called from any thread. They must be quick: send a message.
struct HostEvents {
  /// Restored, with its starting positions committed.
  std::function<void(const TaskGrant&)> running;
  /// The incarnation is over, by release or by failure, and none of its commits is in doubt.
  std::function<void(const TaskGrant&, const std::optional<TaskFailure>&)> ended;
  /// A transaction, the disk or a global table has failed, so this host will commit nothing more. Shut it
  /// down, fence its writer's id, and start another. It may be called from any thread, and more than once.
  std::function<void(const std::string& what)> writer_lost;
  /// Comes before `writer_lost` if the log threw SetupError, as it does for a missing permission.
  std::function<void(const std::exception_ptr& error, const std::string& what)> write_denied{};
};

/// Runs a node's tasks on one writer: restores them, starts their actors, and settles them when they end.
/// It decides nothing: it starts what it is granted, and reports. Spawn it on `Schedulers::io`.
class TaskHost final : public Actor {
 public:
  TaskHost(Environment environment, std::unique_ptr<Writer> writer, HostEvents events);
  ~TaskHost() override;

  void on_start() override;
  void on_exception(const std::string& what) override;

  void run(const std::vector<TaskGrant>& grants);

  /// Positions that were read ahead, so that a task's start has few left to read.
  void adopt_positions(const PositionBook& book);

  /// Commits what the task has read, and ends it.
  void release(const TaskId& task);

  /// If the task is being released, ends it without its uncommitted work, even if an operator is blocked.
  void abandon_if_releasing(const TaskId& task);
  /// Likewise for every task whose release began at least `min_duration` ago.
  void abandon_slow_releases(Micros min_duration);

  /// Fails at once if the task is not running here.
  void query(const TaskId& task, PendingQuery query);

  /// Reads this node's copy of a global table, once that is loaded.
  void query_global(PendingQuery query);

  /// Writes records in the next transaction. `done` gets an error's text if they may not have committed.
  void write(std::vector<Output> outputs, std::function<void(const std::optional<std::string>&)> done);

  /// Abandons the tasks that were not released, stops every actor of this host, and calls `done` once none
  /// can commit or write to a store.
  void shut_down(std::function<void()> done);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace millrace::detail
