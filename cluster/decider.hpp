#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "millrace/cluster/assignment.hpp"
#include "millrace/cluster/control_state.hpp"
#include "millrace/cluster/policy.hpp"
#include "millrace/proto/diagnostics.hpp"

namespace millrace::detail {

struct Decision {
  /// To commit in one transaction. Members act on them only by reading them from the control topic.
  std::vector<ControlRecord> changes;
  /// To log once they have committed.
  std::vector<std::pair<Severity, std::string>> notes;
  /// The writer ids to fence. Each is answered with `fenced` or `fence_failed`.
  std::vector<std::string> fences;
  /// When to decide again, if that is sooner than the next tick.
  std::optional<Micros> wake_at;
};

/// The coordinator's decisions, as a state machine with no I/O, clock or randomness: the same events give the
/// same decisions. Its state runs ahead of the log, so it must be discarded if a decision does not commit.
///
/// It keeps one rule: a task is granted only while it has no owner, and loses its owner only when that member
/// has reported its end or has been fenced.
class Decider {
 public:
  Decider(ControlState state, Policy policy, Micros now);

  void hear(const wire::Report& report, Micros now);
  /// The member's address refuses connections, or belongs to another process.
  void gone(const std::string& id);
  /// The member was already silent before this coordinator began.
  void suspect(const std::string& id, Micros now);
  void fenced(const std::string& id, Micros now);
  void fence_failed(const std::string& id);
  /// The next decision ends with the answer.
  void obey(const wire::Command& command);

  Decision decide(Micros now);

  [[nodiscard]] const ControlState& state() const { return state_; }
  /// Whether any node but this one is a member or asks to be.
  [[nodiscard]] bool has_audience() const;

 private:
  enum class Standing : std::uint8_t { good, condemned, fencing, fenced };

  struct Peer {
    wire::Report report;
    std::set<std::string> warm;
    std::set<std::string> stored;
    bool has_news = false;
    Micros heard{0};
    Standing standing = Standing::good;
    std::string verdict;
    /// It answers no more queries, so its lease need not be waited out.
    bool finished = false;
    Micros fenced_at{0};
  };

  // Members, in decider.cpp.
  void read_report(const std::string& id, Peer& peer, Micros now);
  bool admit(const wire::Report& report);
  void accept_plan(const wire::Report& report);
  void condemn(const std::string& id, const std::string& verdict, bool finished);
  /// `observer` found that the member's address is refused or reused.
  void on_address_lost(const std::string& id, const wire::NodeInfo& observer);
  void review(const std::string& id, Peer& peer, Micros now);
  void remove(const std::string& id);
  [[nodiscard]] bool takes_tasks(const std::string& id) const;
  wire::MemberEntry& edit_member(const std::string& id);

  // Tasks, in decider_tasks.cpp.
  void index_manifest();
  void end_grant(const std::string& id, const wire::Report::Ended& ended, Micros now);
  void count_failure(const std::string& id, const wire::Report::Ended& ended, Micros now);
  void end_waits(Micros now);
  void place_tasks();
  void place(const wire::TaskEntry& task, const std::string& target, std::vector<std::string> copies);
  [[nodiscard]] TaskToPlace to_place(const wire::TaskEntry& task,
                                     const std::map<std::string, std::size_t>& numbers) const;
  void advance_tasks();
  [[nodiscard]] bool is_outdated(const wire::TaskEntry& task) const;
  [[nodiscard]] bool should_pause(const wire::TaskEntry& task) const;
  [[nodiscard]] bool should_release(const wire::TaskEntry& task) const;
  [[nodiscard]] bool is_warm(const wire::TaskEntry& task, const std::string& id) const;
  [[nodiscard]] bool may_run(const wire::TaskEntry& task, const std::string& id) const;
  void grant(const wire::TaskEntry& task);
  [[nodiscard]] const wire::Manifest::Stage* stage_of(const wire::TaskEntry& task) const;
  wire::TaskEntry& edit_task(const std::string& task);

  // Commands, in decider_commands.cpp. A text is a refusal.
  void set_paused(bool paused);
  std::string drain(const std::string& node_name);
  std::string revive(const std::string& name, const wire::Letter* letter);

  void wake_at(Micros time);

  ControlState state_;
  Policy policy_;
  std::map<std::string, Peer> peers_;
  /// For each task of the manifest, its stage's index.
  std::map<std::string, int> stages_;
  std::map<std::string, Micros> resting_until_;
  std::map<std::string, Micros> avoiding_until_;
  /// The tasks whose owners have obeyed a release since the last decision.
  std::set<std::string> just_released_;
  bool placement_is_stale_ = true;
  bool tasks_may_advance_ = true;
  std::string last_command_;

  Decision decision_;
  std::vector<wire::Answer> answers_;
  std::set<std::string> edited_members_;
  std::set<std::string> edited_tasks_;
};

}  // namespace millrace::detail
