#pragma once

#include <vector>

#include "millrace/runtime/task/feed.hpp"
#include "millrace/runtime/task/positions.hpp"

namespace millrace::detail {

/// Where each task's inputs start: at their committed positions or, the first time, where the reset policy
/// says. Blocks. Throws SetupError if a position belongs to a topic that has since been made again.
std::vector<std::vector<InputStart>> find_input_starts(const Environment& environment,
                                                       PositionBook& positions,
                                                       const std::vector<TaskId>& tasks);

}  // namespace millrace::detail
