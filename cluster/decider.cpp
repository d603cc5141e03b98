#include "millrace/cluster/decider.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "millrace/cluster/supervision.hpp"
#include "millrace/cluster/timing.hpp"

namespace millrace::detail {

Decider::Decider(ControlState state, Policy policy, Micros now) : state_(std::move(state)), policy_(policy) {
  for (const auto& [id, member] : state_.members) peers_[id].heard = now;
  for (const auto& [name, task] : state_.tasks) {
    if (!task.avoid().empty()) avoiding_until_[name] = now + avoidance;
  }
  index_manifest();
}

void Decider::hear(const wire::Report& report, Micros now) {
  const std::string& id = report.member().id();
  if (!peers_.contains(id) && !report.joining()) return;
  Peer& peer = peers_[id];
  if (report.sequence() <= peer.report.sequence()) return;
  peer.heard = now;
  peer.report.set_sequence(report.sequence());
  if (same(peer.report, report)) return;
  peer.report = report;
  peer.has_news = true;
}

void Decider::gone(const std::string& id) { on_address_lost(id, state_.leader.node()); }

// Between machines, a firewall or a reassigned address looks like an exit, so the member may still answer
// queries under its lease.
void Decider::on_address_lost(const std::string& id, const wire::NodeInfo& observer) {
  const wire::MemberEntry* member = state_.member(id);
  const bool is_same_machine = member != nullptr && member->node().machine() == observer.machine();
  const bool has_stores = std::ranges::any_of(state_.manifest.stages(),
                                              [](const auto& stage) { return !stage.stores().empty(); });
  condemn(id, "has ended", is_same_machine || !has_stores);
}

void Decider::suspect(const std::string& id, Micros now) {
  if (peers_.contains(id)) peers_[id].heard = now - timing::silence + timing::heartbeat;
}

void Decider::fenced(const std::string& id, Micros now) {
  const auto peer = peers_.find(id);
  if (peer == peers_.end() || peer->second.standing == Standing::fenced) return;
  condemn(id, "was fenced", false);
  peer->second.standing = Standing::fenced;
  peer->second.fenced_at = now;
}

void Decider::fence_failed(const std::string& id) {
  const auto peer = peers_.find(id);
  if (peer != peers_.end() && peer->second.standing == Standing::fencing)
    peer->second.standing = Standing::condemned;
}

bool Decider::has_audience() const {
  return std::ranges::any_of(peers_, [&](const auto& peer) {
    const auto* member = state_.member(peer.first);
    return member == nullptr || member->node().process() != state_.leader.node().process();
  });
}

Decision Decider::decide(Micros now) {
  for (auto& [id, peer] : peers_) {
    if (peer.has_news) read_report(id, peer, now);
  }
  for (auto next = peers_.begin(); next != peers_.end();) {
    auto& [id, peer] = *next++;
    review(std::string{id}, peer, now);
  }
  end_waits(now);
  if (std::exchange(placement_is_stale_, false)) place_tasks();
  if (std::exchange(tasks_may_advance_, false)) advance_tasks();
  just_released_.clear();

  // Members come last, so that one which reads of its admission has read of its tasks.
  for (const auto& task : std::exchange(edited_tasks_, {}))
    decision_.changes.push_back(state_.task_record(task));
  for (const auto& id : std::exchange(edited_members_, {}))
    decision_.changes.push_back(state_.member_record(id));
  for (const auto& answer : std::exchange(answers_, {})) decision_.changes.push_back(record_of(answer));
  return std::exchange(decision_, {});
}

void Decider::read_report(const std::string& id, Peer& peer, Micros now) {
  const wire::Report& report = peer.report;
  if (!state_.members.contains(id) && (peer.standing != Standing::good || !admit(report))) return;
  peer.has_news = false;
  tasks_may_advance_ = true;

  const wire::MemberEntry& member = state_.members.at(id);
  if (report.member().leaving() && !member.leaving()) edit_member(id).set_leaving(true);
  if (member.generation() == 0 && report.member().generation() != 0) accept_plan(report);
  for (const auto& ended : report.ended()) end_grant(id, ended, now);
  if (report.has_crash()) {
    count_failure(id, report.crash(), now);
    condemn(id, "crashed", true);
  }
  peer.warm = {report.warm().begin(), report.warm().end()};
  peer.stored = {report.stored().begin(), report.stored().end()};
}

bool Decider::admit(const wire::Report& report) {
  const wire::MemberEntry& newcomer = report.member();
  if (report.left()) return false;
  std::uint64_t seniority = 0;
  for (const auto& [id, member] : state_.members) {
    const bool same_process = member.node().process() == newcomer.node().process();
    if (same_process && member.incarnation() > newcomer.incarnation()) return false;
    if (same_process) condemn(id, "has joined anew", true);
    if (has_replaced(newcomer.node(), member.node())) on_address_lost(id, newcomer.node());
    if (member.exclusive() && state_.members.size() == 1) return false;
    seniority = std::max(seniority, member.seniority());
  }
  wire::MemberEntry& member = edit_member(newcomer.id()) = newcomer;
  member.set_generation(0);
  member.set_seniority(seniority + 1);
  if (member.node().process() != state_.leader.node().process())
    decision_.notes.emplace_back(Severity::info, fmt::format("node {} has joined", member.node().name()));
  return true;
}

// The node has checked its plan against the stored manifest. That check stands only if no other was accepted
// since; if one was, the node sees it and checks again.
void Decider::accept_plan(const wire::Report& report) {
  const std::uint64_t generation = report.member().generation();
  if (report.has_proposal() && generation == state_.manifest.generation() + 1) {
    state_.manifest = report.proposal();
    decision_.changes.push_back(record_of(state_.manifest));
    index_manifest();
  }
  if (generation != state_.manifest.generation()) return;
  if (report.has_proposal() && !same(report.proposal(), state_.manifest)) return;
  wire::MemberEntry& member = edit_member(report.member().id());
  member.set_generation(generation);
  for (const auto& [name, task] : state_.tasks) {
    // It may have rewound the task to before the record.
    if (member.exclusive() && task.has_letter()) edit_task(name).clear_letter();
    if (deserves_retry(task, report)) forgive(edit_task(name));
  }
  member.set_exclusive(false);
}

void Decider::condemn(const std::string& id, const std::string& verdict, bool finished) {
  const auto found = peers_.find(id);
  if (found == peers_.end()) return;
  Peer& peer = found->second;
  peer.finished = peer.finished || finished;
  if (peer.standing != Standing::good) return;
  peer.standing = Standing::condemned;
  peer.verdict = verdict;
  placement_is_stale_ = true;
}

void Decider::review(const std::string& id, Peer& peer, Micros now) {
  const bool silent = now - peer.heard >= timing::silence;
  const wire::MemberEntry* member = state_.member(id);
  if (member == nullptr) {
    if (silent) peers_.erase(id);
    return;
  }
  const bool local = member->node().process() == state_.leader.node().process();
  if (peer.report.left()) {
    if (!local)
      decision_.notes.emplace_back(Severity::info, fmt::format("node {} has left", member->node().name()));
    return remove(id);
  }
  if (silent) condemn(id, "is silent", false);
  const auto can_work = [&](const auto& other) {
    return takes_tasks(other.first) && !other.second.report.stalled();
  };
  if (peer.report.stalled() && std::ranges::any_of(peers_, can_work)) condemn(id, "can't commit", false);

  if (peer.standing == Standing::condemned) {
    peer.standing = Standing::fencing;
    decision_.fences.push_back(id);
  }
  if (peer.standing != Standing::fenced) return;
  if (!peer.finished && now < peer.fenced_at + timing::lease) return wake_at(peer.fenced_at + timing::lease);
  decision_.notes.emplace_back(Severity::warning, fmt::format("node {} {}, so its writer '{}' was fenced",
                                                              member->node().name(), peer.verdict, id));
  remove(id);
}

void Decider::remove(const std::string& id) {
  for (const auto& [name, task] : state_.tasks) {
    if (task.owner() != id) continue;
    edit_task(name).clear_owner();
    edit_task(name).set_releasing(false);
  }
  edit_member(id);
  state_.members.erase(id);
  peers_.erase(id);
}

bool Decider::takes_tasks(const std::string& id) const {
  const auto* member = state_.member(id);
  return member != nullptr && member->generation() != 0 && !member->leaving() &&
         peers_.at(id).standing == Standing::good;
}

wire::MemberEntry& Decider::edit_member(const std::string& id) {
  edited_members_.insert(id);
  placement_is_stale_ = true;
  return state_.members[id];
}

void Decider::wake_at(Micros time) { decision_.wake_at = std::min(decision_.wake_at.value_or(time), time); }

}  // namespace millrace::detail
