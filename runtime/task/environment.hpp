#pragma once

#include <chrono>
#include <cstddef>
#include <memory>

#include "millrace/actors/scheduler.hpp"
#include "millrace/proto/diagnostics.hpp"
#include "millrace/runtime/task/commit_sizer.hpp"
#include "millrace/runtime/task/layout.hpp"
#include "millrace/runtime/task/memory_budget.hpp"
#include "millrace/runtime/task/task_board.hpp"
#include "millrace/state/backend.hpp"

namespace millrace::detail {

/// The schedulers that tasks run on. In the test driver all are the same manual one.
struct Schedulers {
  /// Sources and operators. Users' functions run only here.
  Scheduler* work = nullptr;
  /// Actors that block on the log or the disk, briefly. It needs several threads.
  Scheduler* io = nullptr;
  /// The committer alone, so that nothing else delays a transaction.
  Scheduler* commit = nullptr;
};

struct Tuning {
  MemoryBudget memory{};
  /// The least time from one transaction's end to the next one's start.
  Micros commit_gap{0};
  /// The most records in one tick.
  std::size_t tick_records = 2048;
  /// A timestamp further than this past the wall clock moves no clock.
  std::int64_t future_tolerance_ms = 3'600'000;
  /// For sources that do not choose.
  Reset reset = Reset::earliest;
  /// If not 0, a sink's per-record topic that is missing is made with this many partitions.
  std::int32_t create_with = 0;
  /// The log answers without a network, so a sink may look a topic up in the middle of a batch.
  bool local_log = false;
};

/// All that a node's tasks use of the world outside them. What it points to must outlive their actors.
struct Environment {
  Log* log = nullptr;
  std::shared_ptr<const Layout> layout;
  Schedulers schedulers;
  std::shared_ptr<Backend> disk;
  /// For stores that are declared in-memory.
  std::shared_ptr<Backend> memory;
  Tuning tuning;
  Diagnostics diagnostics;
  std::shared_ptr<TaskBoard> board;
  /// Null if there is none.
  std::shared_ptr<SchemaRegistry> registry;
  std::shared_ptr<CommitSizer> commit_sizer = std::make_shared<CommitSizer>(CommitSizer::unlimited_bytes);
};

}  // namespace millrace::detail
