// The part of Decider that obeys an operator.
#include <fmt/format.h>

#include <algorithm>

#include "millrace/cluster/decider.hpp"
#include "millrace/cluster/supervision.hpp"

namespace millrace::detail {

void Decider::obey(const wire::Command& command) {
  if (std::exchange(last_command_, command.id()) == command.id()) return;
  wire::Answer& answer = answers_.emplace_back();
  answer.set_command(command.id());
  if (command.has_set_paused()) set_paused(command.set_paused());
  if (command.has_drain()) answer.set_refusal(drain(command.drain()));
  if (command.has_retry()) answer.set_refusal(revive(command.retry(), nullptr));
  if (command.has_dead_letter())
    answer.set_refusal(revive(command.dead_letter().task(), &command.dead_letter().letter()));
  tasks_may_advance_ = true;
}

void Decider::set_paused(bool paused) {
  if (std::exchange(state_.paused, paused) != paused) decision_.changes.push_back(state_.pause_record());
}

std::string Decider::drain(const std::string& node_name) {
  std::vector<std::string> named;
  std::set<std::string> others;
  bool has_heir = false;
  for (const auto& [id, member] : state_.members) {
    if (member.node().name() == node_name) {
      named.push_back(id);
    } else {
      others.insert(member.node().name());
      has_heir = has_heir || takes_tasks(id);
    }
  }
  if (named.empty())
    return fmt::format("there is no node '{}'; the nodes are {}", node_name, fmt::join(others, ", "));
  if (!has_heir) return fmt::format("no other node can take the tasks of '{}'", node_name);
  for (const std::string& id : named) edit_member(id).set_leaving(true);
  return {};
}

std::string Decider::revive(const std::string& name, const wire::Letter* letter) {
  if (std::string obstacle = why_not_revived(state_, name); !obstacle.empty()) return obstacle;
  if (letter != nullptr && !same(letter->failure().record(), state_.tasks.at(name).failure().record()))
    return fmt::format("task {} has since been halted by another record", name);
  wire::TaskEntry& task = edit_task(name);
  forgive(task);
  resting_until_.erase(name);
  if (letter != nullptr) *task.mutable_letter() = *letter;
  decision_.notes.emplace_back(
      Severity::info,
      letter == nullptr
          ? fmt::format("task {}: an operator has it tried again", name)
          : fmt::format("task {}: an operator sends its record to the topic '{}'", name, letter->topic()));
  return {};
}

}  // namespace millrace::detail
