#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "millrace/actors/actor.hpp"
#include "millrace/actors/epoch.hpp"
#include "millrace/runtime/task/commit_pacer.hpp"
#include "millrace/runtime/task/task_host.hpp"

namespace millrace::detail {

class Housekeeper;
class StateWriter;
struct HostLoad;

/// One epoch of one task, or records that the host program writes.
struct Commit {
  TaskId task{};
  std::shared_ptr<Epoch> epoch;
  /// How far it brings the task's inputs.
  std::vector<PartitionOffset> offsets{};
  /// Gets an error's text if the commit failed, or its outcome is unknown.
  std::function<void(const std::optional<std::string>&)> done;
  /// The state writer has taken its store changes, within its budget.
  std::function<void()> changes_accepted{};
  /// The steady time at which its first record was read, if it has any.
  std::optional<Micros> first_read{};
  /// As in `EpochPolicy::EpochSize`.
  std::size_t estimated_bytes = 0;
  bool was_limited = false;
  /// As in `TaskStart`. Null for the host program's records.
  std::shared_ptr<const std::atomic<bool>> is_abandoned{};
};

std::size_t count_output_bytes(const Epoch& epoch);
std::size_t count_change_bytes(const Epoch& epoch);

/// Writes the finished epochs of all a host's tasks, as many in each transaction as the CommitSizer
/// allows. After one fails it writes nothing more, since later epochs build on it.
class Committer final : public Actor {
 public:
  Committer(Environment environment, std::shared_ptr<HostLoad> load, std::unique_ptr<Writer> writer,
            ActorRef<StateWriter> state_writer, ActorRef<Housekeeper> housekeeper, HostEvents events);

  void submit(Commit commit);

  /// Calls back once all that the task has submitted has committed or failed, and its stores are written.
  void settle(const TaskId& task, std::function<void()> settled);

  void on_exception(const std::string& what) override;

 private:
  void schedule_commit();
  void commit_waiting();
  CommitSizer::Sample defer_excess_commits();
  void finish_settled_tasks();
  void write_transaction();
  void pass_changes_on();
  void announce(Commit& commit);

  Environment environment_;
  std::shared_ptr<HostLoad> load_;
  std::unique_ptr<Writer> writer_;
  ActorRef<StateWriter> state_writer_;
  ActorRef<Housekeeper> housekeeper_;
  HostEvents events_;
  std::optional<std::string> failure_;
  std::vector<Commit> waiting_;
  /// During a transaction, the commits that exceed its size limit.
  std::vector<Commit> deferred_;
  std::vector<std::pair<TaskId, std::function<void()>>> settling_;
  bool scheduled_ = false;
  CommitPacer pacer_;
};

}  // namespace millrace::detail
