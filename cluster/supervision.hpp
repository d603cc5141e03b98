#pragma once

#include <string>

#include "millrace/actors/actor.hpp"
#include "millrace/cluster/control_state.hpp"

// What becomes of a task that fails.
namespace millrace::detail {

/// How long a task keeps off a node that it was sent away from. What ailed the node may pass.
inline constexpr Micros avoidance = std::chrono::minutes{2};

/// Counts a failure of the task's present grant. One that keeps coming at the same place first sends the
/// task to another node, and then halts it. A permanent one halts it at once.
void record_failure(wire::TaskEntry& task, const wire::Failure& failure, const wire::MemberEntry& owner);

/// How long the task rests after its last failure, if it rests `first` after the first.
Micros back_off(const wire::TaskEntry& task, Micros first);

/// Whether the start of this node is a reason to try a halted task again. After a crash it is not, unless
/// the program has changed, since the crash itself causes a start.
bool deserves_retry(const wire::TaskEntry& task, const wire::Report& newcomer);

void forgive(wire::TaskEntry& task);

/// Why an operator can't start this task again, or nothing.
std::string why_not_revived(const ControlState& state, const std::string& task);

/// Why a halted task is halted, and the way forward.
std::string halt_report(const wire::TaskEntry& task);

}  // namespace millrace::detail
