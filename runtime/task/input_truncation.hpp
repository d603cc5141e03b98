#pragma once

#include <string>
#include <vector>

#include "millrace/runtime/log/truncation_error.hpp"
#include "millrace/runtime/task/feed.hpp"

namespace millrace::detail {

/// Gives the current leader epoch to each position that has none, such as one that a reset has chosen, so
/// that a truncation is detected before the task has read a record too. `starts` is parallel to `tasks`.
/// Blocks.
void add_leader_epochs(Log& log, const std::vector<TaskId>& tasks,
                       std::vector<std::vector<InputStart>>& starts);

/// The permanent failure of a task whose input was truncated. It names the command that chooses an offset.
TaskFailure make_truncation_failure(const TruncationError& error, const std::string& application);

}  // namespace millrace::detail
