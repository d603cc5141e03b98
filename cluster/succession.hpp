#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "millrace/cluster/coordinator.hpp"

namespace millrace::detail {

/// A node's dealings with the coordinator's place: it watches whoever holds it, takes it when its turn has
/// come, and hosts the coordinator actor meanwhile. It lives in the Member.
class Succession {
 public:
  /// `denied` is called when a bid ends for a cause that trying again does not cure.
  Succession(std::shared_ptr<const NodeContext> context, const Strand& strand, Scheduler& control,
             const ControlState& state, std::function<Micros()> now,
             std::function<void(const Mishap&)> denied);

  /// The state has just taken this record.
  void on_record(const ControlRecord& record);
  /// Nothing listens at this address.
  void on_refusal(const std::string& address, bool was_connected);
  /// A coordinator that is alone is quiet, so its silence counts only once it has been asked something.
  void expect_answer();

  /// Bids if it is time. A node that can't commit has `may_bid` false: the silence may be its own.
  void review(bool may_bid);

  /// The nodes whose death this one must notice.
  [[nodiscard]] std::vector<const wire::NodeInfo*> watched() const;

  /// Empty unless this node coordinates, or is bidding.
  [[nodiscard]] const ActorRef<Coordinator>& coordinator() const { return coordinator_; }
  [[nodiscard]] bool is_vacant() const;
  [[nodiscard]] bool has_heard_since(Micros time) const { return last_record_ >= time; }

  /// Gives the place up for good, and calls `done` once it has.
  void resign(std::function<void()> done);

 private:
  /// The members whose turn comes before this node's, the first of them first.
  [[nodiscard]] std::vector<const wire::MemberEntry*> seniors() const;
  [[nodiscard]] bool is_self(const wire::NodeInfo& node) const {
    return node.process() == context_->self.process();
  }
  [[nodiscard]] Micros jitter() const;
  void mark_dead(const std::function<bool(const wire::NodeInfo&)>& is_dead);
  void bid();
  void on_deposed(const Mishap& mishap);

  std::shared_ptr<const NodeContext> context_;
  Strand strand_;
  Scheduler& control_;
  const ControlState& state_;
  std::function<Micros()> now_;
  std::function<void(const Mishap&)> denied_;

  ActorRef<Coordinator> coordinator_;
  std::uint64_t bids_ = 0;
  bool leading_ = false;
  std::vector<std::string> silent_;
  std::set<std::string> dead_members_;
  bool leader_is_dead_ = false;
  Micros last_record_{0};
  /// The start of the silence, if it counts.
  std::optional<Micros> heard_;
  std::optional<Micros> vacant_since_;
  Micros hold_until_{0};
  std::function<void()> resigned_;
};

}  // namespace millrace::detail
