// The part of Member that checks its plan, joins, and joins again.
#include <fmt/format.h>

#include <algorithm>

#include "millrace/cluster/member.hpp"
#include "millrace/cluster/supervision.hpp"
#include "millrace/cluster/topic_review.hpp"

namespace millrace::detail {
namespace {

// Long enough for nodes that have died out of reach to be removed.
constexpr Micros solitude_patience = 2 * timing::silence + 2 * timing::lease;

bool is_topic_change(const Mishap& mishap) try {
  std::rethrow_exception(mishap.error);
} catch (const TopicChangeError&) {
  return true;
} catch (...) {
  return false;
}

}  // namespace

void Member::begin_attempt() {
  if (leaving_since_) return step();
  attempt_ = std::make_unique<Attempt>(*strand_, ++attempts_);
  attempt_->incarnation.emplace(
      context_, *strand_, attempts_,
      Incarnation::Events{.changed = [this] { step(); },
                          .lost =
                              [this](const std::string& why) {
                                rejoin(Severity::warning, "its writer is lost: " + why,
                                       attempt_->accepted ? Micros{0} : timing::heartbeat);
                              },
                          .denied = std::bind_front(&Member::on_denied, this)});
  step();
}

void Member::advance_attempt() {
  if (!attempt_ || attempt_->ending) return;
  Attempt& attempt = *attempt_;
  Incarnation& incarnation = *attempt.incarnation;
  const wire::MemberEntry* entry = state_.member(incarnation.id());
  if (attempt.admitted && entry == nullptr && !left_since_)
    return rejoin(Severity::warning, "the coordinator has removed it", Micros{0});
  attempt.admitted = attempt.admitted || entry != nullptr;
  if (leaving_since_) return;
  if (entry != nullptr && entry->leaving() && !attempt.last_report.member().leaving()) {
    context_->say(Severity::info, "this node leaves, since an operator has drained it");
    return leave();
  }

  if (!attempt.deployment) {
    if (attempt.deploying) return;
    return attempt.wants_solitude_since ? await_solitude() : deploy_plan(false);
  }
  if (attempt.deployment->layout && !incarnation.has_host() && incarnation.has_writer())
    incarnation.start_host(attempt.deployment->layout);

  if (!is_alone() && attempt.admitted && state_.members.size() > 1) incarnation.read_positions_ahead();

  if (entry != nullptr && entry->generation() != 0) {
    attempt.accepted = has_run_ = true;
    intent_.drop_state.clear();
    intent_.is_starting = false;
  } else if (state_.manifest.generation() != attempt.based_on &&
             !same(state_.manifest, attempt.deployment->manifest)) {
    return rejoin(Severity::info, "another node's plan was stored first", Micros{0});
  }
  if (attempt.accepted && !ready_ && incarnation.has_started(state_)) announce_readiness();
}

void Member::announce_readiness() {
  ready_ = true;
  for (const auto& [name, task] : state_.tasks) {
    if (task.halted() && task.failure().crash()) context_->say(Severity::error, halt_report(task));
  }
  if (!intent_.repair) context_->say(Severity::info, "this node has joined, and its tasks are running");
  context_->notices->post([](Notices& notices) { notices.ready = true; });
}

void Member::deploy_plan(bool alone) {
  attempt_->deploying = true;
  attempt_->based_on = state_.manifest.generation();
  attempt_->strand.errand(
      [context = context_, intent = intent_, stored = state_.manifest, alone] {
        try {
          return deploy(intent, stored, alone, context->log(), context->environment.diagnostics);
        } catch (const SetupError& error) {
          if (const auto previous_layout = context->notices->read().layout)
            throw_if_topic_changed(*previous_layout, context->log(), error);
          throw;
        }
      },
      [this](Deployment deployment) {
        attempt_->deploying = false;
        if (deployment.needs_solitude) {
          attempt_->wants_solitude_since = now();
        } else {
          attempt_->deployment = std::move(deployment);
        }
        step();
      },
      std::bind_front(&Member::on_deploy_failed, this));
}

void Member::on_deploy_failed(const Mishap& mishap) {
  if (!mishap.transient && (!has_run_ || is_topic_change(mishap))) return fail(mishap);
  rejoin(mishap.transient ? Severity::warning : Severity::error, mishap.what,
         mishap.transient ? timing::heartbeat : 10 * timing::heartbeat);
}

void Member::await_solitude() {
  if (attempt_->admitted && state_.members.size() == 1) return deploy_plan(true);
  const Micros since = *attempt_->wants_solitude_since;
  const bool has_rival = attempt_->admitted && !succession_->coordinator() &&
                         succession_->has_heard_since(since + timing::heartbeat);
  if (!has_rival && now() - since < solitude_patience) return;
  std::vector<std::string> others{state_.leader.node().name()};
  for (const auto& [id, member] : state_.members) others.push_back(member.node().name());
  std::erase(others, context_->self.name());
  throw_still_running({others.begin(), others.end()});
}

void Member::rejoin(Severity severity, const std::string& why, Micros delay) {
  if (!attempt_ || std::exchange(attempt_->ending, true)) return;
  context_->say(severity, (leaving_since_ ? "this node leaves without a last commit, since "
                                          : "this node will join again, since ") +
                              why);
  attempt_->incarnation->shut_down([this, delay] {
    attempt_.reset();
    strand_->after(delay, [this] { begin_attempt(); });
    step();
  });
}

void Member::poll_topics() {
  if (!attempt_ || !attempt_->accepted || !attempt_->deployment->layout || leaving_since_ ||
      polling_topics_ || now() < last_topic_poll_ + context_->pattern_poll)
    return;
  polling_topics_ = true;
  last_topic_poll_ = now();
  strand_->errand(
      [context = context_, intent = intent_, layout = attempt_->deployment->layout,
       stored = state_.manifest] {
        return review_topics(intent, *layout, stored, context->log(), context->environment.diagnostics);
      },
      [this, attempt_number = attempt_->number](const std::string& change) {
        polling_topics_ = false;
        topic_trouble_.clear();
        // A later attempt has its own layout.
        if (!change.empty() && attempt_ && attempt_->number == attempt_number)
          rejoin(Severity::info, change, Micros{0});
      },
      [this](const Mishap& mishap) {
        polling_topics_ = false;
        if (!mishap.transient && std::exchange(topic_trouble_, mishap.what) != mishap.what)
          context_->say(Severity::error, mishap.what);
      });
}

}  // namespace millrace::detail
