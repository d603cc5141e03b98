#pragma once

#include "millrace/app/repair/move_plan.hpp"
#include "millrace/app/settings.hpp"

namespace millrace::detail {

/// Gives an application that has no state the offsets and stores of a stopped Kafka Streams application,
/// whose topics and group it only reads. If the result `is_blocked`, nothing was changed. A take-over that is
/// cut short keeps nodes from starting, and can be run again.
MovePlan take_over(const Graph& graph, Settings settings, const TakeOverOptions& options);

/// The result for people, or as JSON.
std::string describe(const MovePlan& move, const TakeOverOptions& options);

}  // namespace millrace::detail
