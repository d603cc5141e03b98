#include "millrace/cluster/supervision.hpp"

#include <fmt/format.h>

namespace millrace::detail {
namespace {

constexpr std::uint32_t failures_to_move = 3;
constexpr std::uint32_t failures_to_halt = 5;
constexpr std::uint32_t crashes_to_halt = 3;
constexpr Micros longest_rest = std::chrono::seconds{5};

bool repeats(const wire::Failure& last, const wire::Failure& next) {
  if (last.transient() != next.transient() || last.has_record() != next.has_record()) return false;
  if (next.has_record()) return same(last.record(), next.record());
  return last.progress() == next.progress() && !next.after_long_run();
}

}  // namespace

void record_failure(wire::TaskEntry& task, const wire::Failure& failure, const wire::MemberEntry& owner) {
  task.set_failures(task.has_failure() && repeats(task.failure(), failure) ? task.failures() + 1 : 1);
  *task.mutable_failure() = failure;
  task.set_failed_grant(task.grant());
  task.set_failed_build(owner.node().build());
  if (task.failures() % failures_to_move == 0) task.set_avoid(owner.id());
  const bool is_exhausted = task.failures() >= (failure.crash() ? crashes_to_halt : failures_to_halt);
  task.set_halted(failure.permanent() || (!failure.transient() && is_exhausted));
  if (task.halted()) task.clear_letter();
}

Micros back_off(const wire::TaskEntry& task, Micros first) {
  Micros rest = first;
  for (std::uint32_t failure = 1; failure < task.failures() && rest < longest_rest; ++failure) rest *= 3;
  return std::min(rest, std::max(first, longest_rest));
}

bool deserves_retry(const wire::TaskEntry& task, const wire::Report& newcomer) {
  if (!task.halted() || !newcomer.first_join()) return false;
  return !task.failure().crash() || newcomer.retry_crashed() ||
         newcomer.member().node().build() != task.failed_build();
}

void forgive(wire::TaskEntry& task) {
  task.set_halted(false);
  task.set_failures(0);
  task.clear_avoid();
}

std::string why_not_revived(const ControlState& state, const std::string& task) {
  const auto found = state.tasks.find(task);
  if (found == state.tasks.end()) return fmt::format("the application has no task '{}'", task);
  return found->second.halted() ? "" : fmt::format("task {} is not halted", task);
}

std::string halt_report(const wire::TaskEntry& task) {
  if (task.failure().permanent())
    return fmt::format("task {} is halted: {}", task.task(), from_wire(task.failure()).text());
  return fmt::format("task {} is halted after {} failures in a row: {}. Nothing was skipped. {}", task.task(),
                     task.failures(), from_wire(task.failure()).text(),
                     task.failure().crash()
                         ? "It is tried again when a changed program starts, or one with --retry-crashed"
                         : "It is tried again when a node starts");
}

}  // namespace millrace::detail
