#include "millrace/cluster/succession.hpp"

#include <algorithm>

#include "millrace/runtime/log/record_too_large_error.hpp"

namespace millrace::detail {
namespace {

// Long enough for a senior to take the place and say so.
constexpr Micros turn = std::chrono::milliseconds{1500};

}  // namespace

Succession::Succession(std::shared_ptr<const NodeContext> context, const Strand& strand, Scheduler& control,
                       const ControlState& state, std::function<Micros()> now,
                       std::function<void(const Mishap&)> denied)
    : context_(std::move(context)),
      strand_(strand.branch()),
      control_(control),
      state_(state),
      now_(std::move(now)),
      denied_(std::move(denied)) {}

void Succession::on_record(const ControlRecord& record) {
  last_record_ = now_();
  if (heard_) heard_ = last_record_;
  if (!record.entry || !record.entry->has_leader()) return;
  const wire::Leader& leader = record.entry->leader();
  leader_is_dead_ = false;
  vacant_since_.reset();
  const bool is_own_bid = coordinator_ && is_self(leader.node()) && leader.bid() == bids_;
  if (is_own_bid && !leading_) coordinator_.send(&Coordinator::lead, state_, silent_);
  // Its commit fails, which ends it.
  if (!is_own_bid && leading_) coordinator_.send(&Coordinator::resign);
  leading_ = is_own_bid;
}

void Succession::on_refusal(const std::string& address, bool was_connected) {
  // A firewall may refuse too, so a refusal from another machine counts only once per broken connection.
  mark_dead([&](const wire::NodeInfo& node) {
    return node.address() == address && is_reachable(node, context_->self) &&
           (was_connected || node.loopback());
  });
}

void Succession::mark_dead(const std::function<bool(const wire::NodeInfo&)>& is_dead) {
  if (!is_self(state_.leader.node()) && is_dead(state_.leader.node())) leader_is_dead_ = true;
  for (const auto& [id, member] : state_.members) {
    if (!is_self(member.node()) && is_dead(member.node()) && dead_members_.insert(id).second)
      coordinator_.send(&Coordinator::gone, id);
  }
}

void Succession::expect_answer() {
  if (!heard_) heard_ = now_();
}

bool Succession::is_vacant() const {
  return !coordinator_ && (!state_.leader.has_node() || leader_is_dead_ || is_self(state_.leader.node()));
}

void Succession::review(bool may_bid) {
  std::erase_if(dead_members_, [&](const std::string& id) { return !state_.members.contains(id); });
  mark_dead([&](const wire::NodeInfo& node) { return has_replaced(context_->self, node); });
  if (coordinator_ || resigned_) return;
  if (is_vacant() && !vacant_since_) vacant_since_ = now_();
  if (!may_bid && heard_) heard_ = now_();
  if (!may_bid || (!vacant_since_ && !heard_)) return;

  const Micros lost_at = vacant_since_ ? *vacant_since_ : *heard_ + timing::silence;
  if (now_() < std::max(lost_at, hold_until_)) return;
  // With every senior dead and out of reach, the wait is bounded, and chance keeps bids apart.
  constexpr std::size_t most_turns = 3;
  const std::size_t rank = seniors().size();
  if (now_() >= lost_at + (rank < most_turns ? rank * turn : most_turns * turn + 4 * jitter())) bid();
}

std::vector<const wire::MemberEntry*> Succession::seniors() const {
  std::vector<const wire::MemberEntry*> members;
  for (const auto& [id, member] : state_.members) {
    const bool led = member.node().process() == state_.leader.node().process();
    if (is_self(member.node()) || (!led && !dead_members_.contains(id))) members.push_back(&member);
  }
  // One that is leaving may be past bidding, and the others would wait out its turn.
  std::ranges::sort(members, {},
                    [](const auto* member) { return std::pair{member->leaving(), member->seniority()}; });
  members.erase(std::ranges::find_if(members, [&](const auto* member) { return is_self(member->node()); }),
                members.end());
  return members;
}

std::vector<const wire::NodeInfo*> Succession::watched() const {
  std::vector<const wire::NodeInfo*> nodes;
  if (coordinator_) {
    for (const auto& [id, member] : state_.members) {
      if (!dead_members_.contains(id)) nodes.push_back(&member.node());
    }
  } else if (!is_vacant()) {
    nodes.push_back(&state_.leader.node());
  } else if (const auto ahead = seniors(); !ahead.empty()) {
    nodes.push_back(&ahead.front()->node());
  }
  return nodes;
}

Micros Succession::jitter() const {
  return Micros{
      partition_for(context_->nonce + std::to_string(bids_), static_cast<std::int32_t>(turn.count()))};
}

void Succession::bid() {
  silent_.clear();
  for (const auto& [id, member] : state_.members) {
    if (!vacant_since_ && member.node().process() == state_.leader.node().process()) silent_.push_back(id);
  }
  coordinator_ =
      control_.spawn<Coordinator>(context_, ++bids_, std::vector(dead_members_.begin(), dead_members_.end()),
                                  strand_.callback([this](const Mishap& mishap) { on_deposed(mishap); }));
}

void Succession::on_deposed(const Mishap& mishap) {
  coordinator_ = {};
  leading_ = false;
  if (resigned_) return resigned_();
  context_->say(Severity::warning, "this node does not coordinate for now: " + mishap.what);
  if (!mishap.transient && !is_record_too_large(mishap.error)) denied_(mishap);
  // Whoever took the place needs time to say so.
  hold_until_ = now_() + turn + jitter();
}

void Succession::resign(std::function<void()> done) {
  resigned_ = std::move(done);
  if (!coordinator_) return resigned_();
  coordinator_.send(&Coordinator::resign);
}

}  // namespace millrace::detail
