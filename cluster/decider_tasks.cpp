// The half of Decider that places, grants and moves tasks.
#include <algorithm>
#include <utility>

#include "millrace/cluster/decider.hpp"
#include "millrace/cluster/supervision.hpp"

namespace millrace::detail {

void Decider::index_manifest() {
  stages_.clear();
  for (int index = 0; index < state_.manifest.stages_size(); ++index) {
    const auto& stage = state_.manifest.stages(index);
    for (std::int32_t partition = 0; partition < stage.tasks(); ++partition) {
      const std::string name = TaskId{stage.name(), partition}.text();
      stages_[name] = index;
      if (!state_.tasks.contains(name)) edit_task(name).set_task(name);
    }
  }
  placement_is_stale_ = true;
}

void Decider::end_grant(const std::string& id, const wire::Report::Ended& ended, Micros now) {
  const auto found = state_.tasks.find(ended.task());
  if (found == state_.tasks.end() || found->second.owner() != id || found->second.grant() != ended.grant())
    return;
  if (ended.has_failure()) count_failure(id, ended, now);
  wire::TaskEntry& task = edit_task(ended.task());
  if (task.releasing() && !ended.has_failure()) just_released_.insert(task.task());
  if (ended.sent_letter()) task.clear_letter();
  task.clear_owner();
  task.set_releasing(false);
}

void Decider::count_failure(const std::string& id, const wire::Report::Ended& ended, Micros now) {
  const auto found = state_.tasks.find(ended.task());
  if (found == state_.tasks.end() || found->second.grant() != ended.grant() ||
      found->second.failed_grant() == ended.grant())
    return;
  wire::TaskEntry& task = edit_task(ended.task());
  record_failure(task, ended.failure(), state_.members.at(id));
  resting_until_[task.task()] = now + back_off(task, policy_.first_back_off);
  if (task.avoid() == id) {
    avoiding_until_[task.task()] = now + avoidance;
    placement_is_stale_ = true;
  }
  if (task.halted()) decision_.notes.emplace_back(Severity::error, halt_report(task));
}

void Decider::end_waits(Micros now) {
  if (std::erase_if(resting_until_, [&](const auto& rest) { return rest.second <= now; }) > 0)
    tasks_may_advance_ = true;
  for (const auto& [task, until] : resting_until_) wake_at(until);
  std::erase_if(avoiding_until_, [&](const auto& each) {
    const auto& [name, until] = each;
    if (until > now) return false;
    if (state_.tasks.contains(name)) edit_task(name).clear_avoid();
    placement_is_stale_ = true;
    return true;
  });
}

TaskToPlace Decider::to_place(const wire::TaskEntry& task,
                              const std::map<std::string, std::size_t>& numbers) const {
  const auto number_of = [&](const std::string& id) {
    const auto found = numbers.find(id);
    return found == numbers.end() ? std::nullopt : std::optional{found->second};
  };
  const auto& stage = *stage_of(task);
  TaskToPlace wanted{.stage = static_cast<std::size_t>(stages_.at(task.task())),
                     .stateful = !stage.stores().empty(),
                     .generation = std::max(stage.generation(), task.generation()),
                     .current = {number_of(task.target())},
                     .avoid = number_of(task.avoid())};
  for (const std::string& id : task.standbys()) {
    if (const auto number = number_of(id)) wanted.current.standbys.push_back(*number);
  }
  wanted.warm = wanted.current.standbys;
  if (const auto number = number_of(task.last_owner())) wanted.warm.push_back(*number);
  return wanted;
}

void Decider::place_tasks() {
  tasks_may_advance_ = true;
  std::vector<std::string> ids;
  std::vector<Candidate> nodes;
  std::map<std::string, std::size_t> numbers;
  std::multimap<std::string, std::size_t> holders;
  for (const auto& [id, member] : state_.members) {
    if (!takes_tasks(id)) continue;
    for (const auto& task : peers_.at(id).warm) holders.emplace(task, ids.size());
    for (const auto& task : peers_.at(id).stored) holders.emplace(task, ids.size());
    numbers[id] = ids.size();
    ids.push_back(id);
    nodes.push_back({std::max(member.node().capacity(), 1U), member.node().rack(), member.generation()});
  }
  std::vector<TaskToPlace> tasks;
  for (const auto& [name, stage] : stages_) {
    auto& task = tasks.emplace_back(to_place(state_.tasks.at(name), numbers));
    for (auto [holder, end] = holders.equal_range(name); holder != end; ++holder)
      task.warm.push_back(holder->second);
  }

  const std::vector<Placement> placements = assign(nodes, tasks, policy_.standbys);
  auto placement = placements.begin();
  for (const auto& [name, stage] : stages_) {
    const auto& [active, standbys] = *placement++;
    std::vector<std::string> copies(standbys.size());
    std::ranges::transform(standbys, copies.begin(), [&](std::size_t node) { return ids[node]; });
    place(state_.tasks.at(name), active ? ids[*active] : std::string{}, std::move(copies));
  }
}

void Decider::place(const wire::TaskEntry& task, const std::string& target, std::vector<std::string> copies) {
  // Until the task is where it belongs, its present standbys are the only copies that are known to be whole.
  if (task.owner() != target) {
    for (const std::string& id : task.standbys()) {
      if (takes_tasks(id) && !std::ranges::contains(copies, id)) copies.push_back(id);
    }
  }
  if (task.target() != target) edit_task(task.task()).set_target(target);
  if (!std::ranges::equal(copies, task.standbys()))
    edit_task(task.task()).mutable_standbys()->Assign(copies.begin(), copies.end());
}

void Decider::advance_tasks() {
  // An outdated task may read the same partitions as a new task of another name.
  bool outdated_runs = false;
  for (auto next = state_.tasks.begin(); next != state_.tasks.end();) {
    const auto& [name, task] = *next++;
    if (!task.owner().empty()) {
      outdated_runs = outdated_runs || is_outdated(task);
      if (!task.releasing() && should_release(task)) edit_task(name).set_releasing(true);
    } else if (stage_of(task) == nullptr) {
      state_.tasks.erase(*edited_tasks_.insert(name).first);
    }
  }
  if (outdated_runs) return;
  for (const auto& [name, task] : state_.tasks) {
    if (task.owner().empty() && !task.target().empty() && !task.halted() && !resting_until_.contains(name))
      grant(task);
  }
}

bool Decider::is_outdated(const wire::TaskEntry& task) const {
  const auto* stage = stage_of(task);
  return stage == nullptr || state_.members.at(task.owner()).generation() < stage->generation();
}

bool Decider::should_pause(const wire::TaskEntry& task) const { return state_.paused && !task.has_letter(); }

bool Decider::should_release(const wire::TaskEntry& task) const {
  if (is_outdated(task) || task.paused() != should_pause(task)) return true;
  if (task.target() == task.owner()) return false;
  if (task.target().empty()) return true;
  return peers_.at(task.target()).report.has_positions() &&
         (stage_of(task)->stores().empty() || is_warm(task, task.target()));
}

bool Decider::is_warm(const wire::TaskEntry& task, const std::string& id) const {
  return peers_.at(id).warm.contains(task.task());
}

bool Decider::may_run(const wire::TaskEntry& task, const std::string& id) const {
  // A node that is leaving takes back a task whose heir has changed since it was told to release it.
  const bool takes_back = id == task.last_owner() && just_released_.contains(task.task()) &&
                          state_.members.contains(id) && peers_.at(id).standing == Standing::good;
  return (takes_tasks(id) || takes_back) && id != task.avoid() &&
         state_.members.at(id).generation() >= std::max(task.generation(), stage_of(task)->generation());
}

// A task whose target is cold runs meanwhile where its state is.
void Decider::grant(const wire::TaskEntry& task) {
  const auto warmth = [&](const std::string& id) {
    if (stage_of(task)->stores().empty() || id == task.last_owner() || is_warm(task, id)) return 2;
    // A new coordinator has not yet heard how far a standby is.
    const bool unheard = peers_.at(id).report.sequence() == 0;
    return unheard && std::ranges::contains(task.standbys(), id) ? 1 : 0;
  };
  std::string owner = task.target();
  for (const std::string& id : task.standbys()) {
    if (may_run(task, id) && warmth(id) > warmth(owner)) owner = id;
  }
  if (warmth(owner) == 0 && may_run(task, task.last_owner())) owner = task.last_owner();
  wire::TaskEntry& granted = edit_task(task.task());
  granted.set_owner(owner);
  granted.set_last_owner(owner);
  granted.set_grant(task.grant() + 1);
  granted.set_generation(state_.members.at(owner).generation());
  granted.set_paused(should_pause(task));
  // Its spare standbys can go.
  if (std::cmp_greater(task.standbys_size(), policy_.standbys) ||
      std::ranges::count(task.standbys(), owner) > 0)
    placement_is_stale_ = true;
}

const wire::Manifest::Stage* Decider::stage_of(const wire::TaskEntry& task) const {
  const auto found = stages_.find(task.task());
  return found == stages_.end() ? nullptr : &state_.manifest.stages(found->second);
}

wire::TaskEntry& Decider::edit_task(const std::string& task) {
  edited_tasks_.insert(task);
  return state_.tasks[task];
}

}  // namespace millrace::detail
