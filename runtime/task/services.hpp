#pragma once

#include <atomic>
#include <memory>

#include "millrace/actors/actor.hpp"
#include "millrace/runtime/task/environment.hpp"
#include "millrace/state/global_rows.hpp"
#include "millrace/state/store.hpp"

namespace millrace::detail {

class Committer;
class EndFinder;
class StateWriter;

struct HostLoad {
  /// They share the budget for open epochs equally.
  std::atomic<std::size_t> running_tasks = 0;
  /// Those that have a tick in flight.
  std::atomic<std::size_t> busy_tasks = 0;
  /// Those that had more input than their last tick could take. They share the CommitSizer's limit equally.
  std::atomic<std::size_t> backlogged_tasks = 0;
  /// When a task last had more input than its tick could take.
  std::atomic<Micros> backlog_seen_at = Micros::min();
  /// When the committer may begin its next transaction.
  std::atomic<Micros> next_commit_at = Micros{0};
};

/// What the tasks of one host share.
struct Services {
  Environment environment;
  ActorRef<Committer> committer;
  ActorRef<StateWriter> state_writer;
  ActorRef<EndFinder> end_finder;
  std::shared_ptr<CacheBudget> caches;
  std::shared_ptr<HostLoad> load = std::make_shared<HostLoad>();
  /// Those that the task uses. Empty outside a task.
  GlobalTables global_tables;
};

}  // namespace millrace::detail
