// The part of Incarnation that tells other nodes what its tasks have done.
#include "millrace/cluster/incarnation.hpp"

namespace millrace::detail {

void Incarnation::fill(wire::Facts& facts) const {
  context_->environment.board->with([&](const TaskFacts& board) {
    if (board.figures) *facts.mutable_figures() = *board.figures;
    std::map<std::string, wire::Facts::Task> tasks;
    for (const auto& [task, held] : held_)
      tasks[task].set_running(!over_ && (held.phase == Phase::running || held.phase == Phase::releasing));
    for (const auto& [task, lag] : board.restore_lag) tasks[task.text()].set_restore_lag(lag);
    for (const auto& [task, holder] : board.clock_held_by)
      tasks[task.text()].set_clock_held_by(holder.text());
    for (const auto& [task, description] : board.blocked_operators)
      tasks[task.text()].set_blocked_operator(description);
    for (auto& [name, task] : tasks) {
      task.set_task(name);
      *facts.add_tasks() = std::move(task);
    }
    for (const auto& [partition, offset] : board.committed) {
      auto& position = *facts.add_committed();
      position.set_topic(partition.topic);
      position.set_partition(partition.partition);
      position.set_offset(offset);
    }
    for (const auto& [cause, count] : board.dropped) {
      auto& dropped = *facts.add_dropped();
      dropped.set_operator_name(cause.first);
      dropped.set_reason(static_cast<std::uint32_t>(cause.second));
      dropped.set_count(count);
    }
  });
}

}  // namespace millrace::detail
