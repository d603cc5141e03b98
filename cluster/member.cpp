#include "millrace/cluster/member.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "millrace/runtime/log/record_too_large_error.hpp"

namespace millrace::detail {
namespace {

// How long a node that has released its tasks waits for the coordinator to take note.
constexpr Micros farewell = std::chrono::seconds{2};
// A rejoin reads the topics' settings again, which resolves a denial that a changed setting caused.
constexpr int denials_to_stop = 3;
constexpr Micros denials_count_within = std::chrono::minutes{5};
constexpr Micros max_rejoin_backoff = std::chrono::seconds{10};

}  // namespace

void Member::on_start() {
  strand_.emplace(self<Actor>(this), *context_->errands);
  succession_.emplace(
      context_, *strand_, scheduler(), state_, [this] { return now(); },
      [this](const Mishap& mishap) { on_denied(mishap.error, mishap.what); });
  peers_.emplace(context_, Peers::Handlers{.report =
                                               [this](const wire::Report& report) {
                                                 succession_->coordinator().send(&Coordinator::hear, report);
                                               },
                                           .serve = std::bind_front(&Member::serve, this)});
  context_->network->subscribe(
      {.received = strand_->callback([this](const std::string& bytes) { peers_->receive(bytes); }),
       .refused = strand_->callback([this](const std::string& address, bool was_connected) {
         succession_->on_refusal(address, was_connected);
         step();
         if (succession_->is_vacant()) watch();
       })});
  open_control_topic();
  begin_attempt();
  tick();
}

void Member::on_exception(const std::string& /*what*/) { fail(Mishap::current()); }

void Member::open_control_topic() {
  const auto on_mishap = [this](const Mishap& mishap) {
    if (!mishap.transient) return fail(mishap);
    context_->say(Severity::warning, "can't read the control topic yet: " + mishap.what);
  };
  strand_->errand([&log = context_->log(), topic = topic_] { topic.ensure(log); },
                  [this, on_mishap] {
                    decisions_ = context_->errands->spawn<ControlTail>(
                        context_->log(), topic_.decisions, ControlTail::From::start,
                        ControlTail::Events{strand_->callback(std::bind_front(&Member::on_records, this)),
                                            strand_->callback(on_mishap)});
                  },
                  [this, on_mishap](const Mishap& mishap) {
                    on_mishap(mishap);
                    strand_->after(timing::heartbeat, [this] { open_control_topic(); });
                  });
}

void Member::on_records(const std::vector<ControlRecord>& records) {
  bool has_news = !std::exchange(has_state_, true);
  const bool was_paused = state_.paused;
  for (const ControlRecord& record : records) {
    const bool is_beat =
        record.entry && record.entry->has_leader() && same(record.entry->leader(), state_.leader);
    has_news = has_news || !is_beat;
    state_.apply(record);
    succession_->on_record(record);
  }
  if (!has_news) return;
  if (state_.paused != was_paused) {
    context_->say(state_.paused ? Severity::warning : Severity::info,
                  state_.paused ? "the application is paused: it reads nothing until an operator resumes it"
                                : "the application is resumed");
  }
  if (await_blame_) await_blame_();
  if (attempt_) attempt_->incarnation->obey(state_);
  peers_->expire_calls(state_);
  step();
  const auto is_new_member = [](const ControlRecord& record) {
    return record.entry && record.entry->has_member();
  };
  if (!succession_->coordinator() || std::ranges::any_of(records, is_new_member)) watch();
}

void Member::tick() {
  strand_->after(timing::tick, [this] { tick(); });
  now();
  step();
  report(true);
  watch();
  peers_->expire_calls(state_);
  poll_topics();
}

void Member::step() {
  if (leaving_since_) advance_leaving();
  if (!has_state_ || finishing_) return;
  const bool was_bidding = static_cast<bool>(succession_->coordinator());
  succession_->review(attempt_ && !attempt_->ending && !left_since_ &&
                      attempt_->incarnation->heartbeat_wait() < timing::lease);
  if (!was_bidding && succession_->coordinator()) watch();
  advance_attempt();
  report(false);
}

void Member::watch() {
  if (finishing_) return;
  for (const wire::NodeInfo* node : succession_->watched()) peers_->keep_connected(*node);
}

bool Member::is_alone() const {
  return succession_->coordinator() && std::ranges::all_of(state_.members, [&](const auto& member) {
           return member.second.node().process() == context_->self.process();
         });
}

wire::Report Member::make_report() const {
  wire::Report report;
  wire::MemberEntry& member = *report.mutable_member();
  member.set_id(attempt_->incarnation->id());
  *member.mutable_node() = context_->self;
  member.set_incarnation(attempt_->number);
  member.set_leaving(leaving_since_ || intent_.repair);  // so that a repair gets no tasks
  member.set_exclusive(attempt_->wants_solitude_since.has_value());
  report.set_joining(!attempt_->admitted);
  report.set_first_join(!has_run_);
  report.set_retry_crashed(context_->retry_crashed);
  if (const auto& deployment = attempt_->deployment) {
    member.set_generation(deployment->manifest.generation());
    if (!attempt_->accepted && member.generation() != attempt_->based_on)
      *report.mutable_proposal() = deployment->manifest;
  }
  attempt_->incarnation->fill(report);
  // It matters only to the first placement, and soon goes out of date.
  if (attempt_->accepted) report.clear_stored();
  return report;
}

// A report takes two ways. The network is quick, and the log works for a node that the network does not
// reach.
void Member::report(bool even_if_unchanged) {
  if (!attempt_ || attempt_->ending || finishing_ || !attempt_->incarnation->has_writer()) return;
  if (!attempt_->incarnation->has_host() && !attempt_->wants_solitude_since) return;
  Incarnation& incarnation = *attempt_->incarnation;
  wire::Report report = make_report();
  const std::string listener = fmt::format("{} {} {}", state_.leader.node().process(), state_.leader.bid(),
                                           bool{succession_->coordinator()});
  const bool changed =
      std::exchange(reported_to_, listener) != listener || !same(report, attempt_->last_report);
  if (!changed && !even_if_unchanged && !incarnation.needs_lease()) return;
  attempt_->last_report = report;
  report.set_sequence(++reports_);

  const bool coordinates = static_cast<bool>(succession_->coordinator());
  succession_->coordinator().send(&Coordinator::hear, report);
  succession_->expect_answer();
  if (!succession_->is_vacant()) peers_->send_report(state_.leader.node(), report);
  const bool is_due = now() - attempt_->last_heartbeat >= timing::heartbeat - timing::tick / 2;
  const bool log_is_read = !is_alone() && !succession_->is_vacant();
  if (incarnation.needs_lease() || (log_is_read && (is_due || (changed && !coordinates)))) {
    attempt_->last_heartbeat = now();
    incarnation.heartbeat(report);
  }
}

void Member::leave() {
  if (leaving_since_) return;
  leaving_since_ = now();
  step();
}

void Member::advance_leaving() {
  if (finishing_ || (attempt_ && attempt_->ending)) return;
  if (!attempt_) return finish();
  Incarnation& incarnation = *attempt_->incarnation;
  const bool has_heir = std::ranges::any_of(state_.members, [&](const auto& each) {
    const wire::MemberEntry& member = each.second;
    return member.node().process() != context_->self.process() && !member.leaving() &&
           member.generation() != 0;
  });
  const bool owns_tasks = std::ranges::any_of(
      state_.tasks, [&](const auto& task) { return task.second.owner() == incarnation.id(); });
  if (!has_heir || !owns_tasks || now() - *leaving_since_ >= context_->drain_timeout)
    incarnation.release_all();
  if (!incarnation.has_released_all()) return;
  if (!left_since_) left_since_ = now();
  if (!state_.members.contains(incarnation.id()) || succession_->is_vacant() ||
      now() - *left_since_ >= farewell)
    finish();
}

void Member::finish() {
  if (std::exchange(finishing_, true)) return;
  const auto post_finished = [notices = context_->notices] {
    notices->post([](Notices& posted) { posted.finished = true; });
  };
  const auto resign = [this, post_finished] {
    succession_->resign(post_finished);
    strand_->after(farewell, post_finished);
  };
  if (!attempt_) return resign();
  attempt_->ending = true;
  attempt_->incarnation->shut_down(resign);
}

// The first rejoin is immediate, because the new writer may find that a record is to blame.
void Member::rejoin_with_backoff(const std::string& why) {
  if (now() - last_backoff_time_ > denials_count_within) rejoin_backoff_ = Micros{0};
  last_backoff_time_ = now();
  const Micros delay =
      std::exchange(rejoin_backoff_, std::clamp(2 * rejoin_backoff_, timing::heartbeat, max_rejoin_backoff));
  rejoin(delay == Micros{0} ? Severity::warning : Severity::error,
         "a commit exceeds a topic's max.message.bytes: " + why, delay);
}

void Member::on_denied(const std::exception_ptr& error, const std::string& why) {
  if (is_record_too_large(error)) return rejoin_with_backoff(why);
  if (now() - last_denial_ > denials_count_within) denials_ = 0;
  last_denial_ = now();
  if (++denials_ == denials_to_stop) fail({std::make_exception_ptr(SetupError{why}), why});
}

void Member::fail(const Mishap& mishap) {
  if (ready_) context_->say(Severity::error, "this node stops: " + mishap.what);
  context_->notices->post([&](Notices& notices) {
    if (!notices.failure) notices.failure = mishap.error;
  });
  self(this).send(&Member::leave);
}

}  // namespace millrace::detail
