#include "millrace/app/survey.hpp"

#include <algorithm>

#include "millrace/cluster/supervision.hpp"

namespace millrace::detail {
namespace {

/// What each member tells of each task.
template <class Message>
struct Index : std::map<std::pair<std::string, std::string>, const Message*> {
  [[nodiscard]] const Message& of(const std::string& member, const wire::TaskEntry& task) const {
    const auto found = this->find({member, task.task()});
    return found == this->end() ? Message::default_instance() : *found->second;
  }
};

TaskStatus status_of(const wire::TaskEntry& task, const ControlState& state,
                     const Index<wire::Facts::Task>& index, const Index<wire::Figures::Task>& figures) {
  const auto facts_from = [&](const std::string& member) -> const wire::Facts::Task& {
    return index.of(member, task);
  };
  const wire::Facts::Task& facts = facts_from(task.owner());
  TaskStatus status{.name = task.task(),
                    .owner = state.name_of(task.owner()),
                    .starts = task.grant(),
                    .restore_lag = facts.restore_lag(),
                    .clock_held_by = facts.clock_held_by(),
                    .blocked_operator = facts.blocked_operator()};
  const wire::Figures::Task& measured =
      figures.of(task.owner().empty() ? task.last_owner() : task.owner(), task);
  if (measured.has_lag()) status.lag = measured.lag();
  if (status.restore_lag > 0) status.restore_total = std::max(measured.restore_total(), status.restore_lag);
  if (!task.owner().empty()) status.state = facts.running() ? TaskState::running : TaskState::starting;
  if (status.state == TaskState::running && task.paused()) status.state = TaskState::paused;
  if (task.has_failure()) status.failure = from_wire(task.failure()).text();
  if (task.halted()) {
    status.state = TaskState::halted;
    status.failure = halt_report(task);
  }
  if (!task.owner().empty() && task.target() != task.owner()) {
    status.moving_to = state.name_of(task.target());
    status.standby_lag = facts_from(task.target()).restore_lag();
  }
  for (const std::string& standby : task.standbys()) {
    if (standby == task.owner()) continue;
    status.standbys.push_back(state.name_of(standby));
    status.standby_lag = std::max(status.standby_lag, facts_from(standby).restore_lag());
  }
  return status;
}

}  // namespace

const wire::Figures& figures_of(const Survey& survey, const std::string& member) {
  const auto found = survey.facts.find(member);
  return found == survey.facts.end() ? wire::Figures::default_instance() : found->second.figures();
}

Status status_of(const Survey& survey) {
  Status status;
  status.paused = survey.state.paused;
  for (const auto& [id, member] : survey.state.members) {
    const wire::NodeInfo& node = member.node();
    status.nodes.push_back({node.name(), node.address(),
                            node.process() == survey.state.leader.node().process(), member.leaving(),
                            survey.facts.contains(id), node.http()});
  }
  Index<wire::Facts::Task> index;
  Index<wire::Figures::Task> figures;
  std::map<std::pair<std::string, std::uint32_t>, std::uint64_t> dropped;
  for (const auto& [id, facts] : survey.facts) {
    for (const auto& task : facts.tasks()) index[{id, task.task()}] = &task;
    for (const auto& task : facts.figures().tasks()) figures[{id, task.task()}] = &task;
    for (const auto& drop : facts.dropped()) dropped[{drop.operator_name(), drop.reason()}] += drop.count();
  }
  for (const auto& [name, task] : survey.state.tasks)
    status.tasks.push_back(status_of(task, survey.state, index, figures));
  std::ranges::sort(status.tasks, {}, [](const TaskStatus& task) { return parse_task(task.name); });
  for (const auto& [cause, count] : dropped)
    status.dropped.push_back({cause.first, static_cast<DropReason>(cause.second), count});
  return status;
}

bool has_committed(const Survey& survey, std::span<const TopicPartition> partitions,
                   std::span<const Offset> ends) {
  for (const auto& [name, task] : survey.state.tasks) {
    if (task.halted()) throw HaltedError{halt_report(task)};
  }
  std::map<TopicPartition, Offset> committed;
  for (const auto& [id, facts] : survey.facts) {
    for (const auto& position : facts.committed()) {
      // A task's earlier node may still tell of it.
      Offset& furthest = committed[{position.topic(), position.partition()}];
      furthest = std::max<Offset>(furthest, position.offset());
    }
  }
  const bool has_all = std::ranges::equal(partitions, ends, [&](const TopicPartition& partition, Offset end) {
    return committed[partition] >= end;
  });
  if (!has_all && survey.state.paused)
    throw Error{"the application is paused, so its input waits until it is resumed"};
  return has_all;
}

bool all_have_read(const Survey& survey, std::span<const TopicPartition> partitions,
                   std::span<const Offset> ends) {
  return partitions.empty() || std::ranges::all_of(survey.facts, [&](const auto& node) {
           return has_committed({.state = {}, .facts = {node}}, partitions, ends);
         });
}

}  // namespace millrace::detail
