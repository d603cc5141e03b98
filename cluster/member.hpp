#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "millrace/cluster/incarnation.hpp"
#include "millrace/cluster/peers.hpp"
#include "millrace/cluster/succession.hpp"

namespace millrace::detail {

/// A node's place in its cluster, from joining to leaving. It reads the coordinator's decisions from the
/// control topic, has its incarnation act on them, and reports back. When its writer is lost it joins again
/// under a new one. Spawn it on a scheduler that runs no user's code and never blocks.
class Member final : public Actor {
 public:
  explicit Member(std::shared_ptr<const NodeContext> context)
      : context_(std::move(context)), topic_(context_->intent.application), intent_(context_->intent) {}

  void on_start() override;
  void on_exception(const std::string& what) override;

  /// Hands its tasks over, or commits and ends them, and posts `Notices::finished`.
  void leave();

  /// Routes the query to the task's owner, or standby. Callbacks are called once, on this actor.
  void query(wire::Query query, Micros patience, ReplyHandler done);
  void ask_for_facts(const std::string& member, Micros patience, ReplyHandler done);
  void inspect(const std::function<void(const ControlState&)>& look) const { look(state_); }

  /// The task is about to end the process. `recorded` is called once the control topic says so.
  void blame(const TaskId& task, const TaskFailure& failure, std::function<void()> recorded);

 private:
  /// One try at membership, under one writer.
  struct Attempt {
    Attempt(const Strand& parent, std::uint64_t ordinal) : strand(parent.branch()), number(ordinal) {}

    Strand strand;
    std::uint64_t number;
    std::optional<Incarnation> incarnation;
    bool deploying = false;
    /// The generation of the stored manifest that the deployment was checked against.
    std::uint64_t based_on = 0;
    std::optional<Deployment> deployment;
    std::optional<Micros> wants_solitude_since;
    bool admitted = false;
    bool accepted = false;
    bool ending = false;
    wire::Report last_report;
    Micros last_heartbeat{0};
  };

  // Joining, reporting and leaving, in member.cpp.
  void open_control_topic();
  void on_records(const std::vector<ControlRecord>& records);
  void tick();
  void step();
  void watch();
  void report(bool even_if_unchanged);
  [[nodiscard]] wire::Report make_report() const;
  void advance_leaving();
  void finish();
  void on_denied(const std::exception_ptr& error, const std::string& why);
  void rejoin_with_backoff(const std::string& why);
  void fail(const Mishap& mishap);
  [[nodiscard]] bool is_alone() const;
  Micros now() { return clock_.read(scheduler().steady_time()); }

  // Attempts, in member_attempts.cpp.
  void begin_attempt();
  void advance_attempt();
  void announce_readiness();
  void deploy_plan(bool alone);
  void await_solitude();
  void rejoin(Severity severity, const std::string& why, Micros delay);
  void on_deploy_failed(const Mishap& mishap);
  void poll_topics();

  // Calls, in member_calls.cpp.
  void query_standby(const wire::TaskEntry& task, wire::Query query, Micros patience, ReplyHandler done);
  void serve(const wire::Request& request, ReplyHandler done);

  std::shared_ptr<const NodeContext> context_;
  ControlTopic topic_;
  Intent intent_;
  AwakeClock clock_;
  std::optional<Strand> strand_;
  std::optional<Peers> peers_;
  std::optional<Succession> succession_;
  ActorRef<ControlTail> decisions_;
  ControlState state_;
  bool has_state_ = false;

  std::unique_ptr<Attempt> attempt_;
  std::uint64_t attempts_ = 0;
  std::uint64_t reports_ = 0;
  std::string reported_to_;
  bool has_run_ = false;
  bool ready_ = false;
  bool polling_topics_ = false;
  Micros last_topic_poll_{0};
  std::string topic_trouble_;

  int denials_ = 0;
  Micros last_denial_{0};
  /// The delay after the next commit that exceeds a size limit.
  Micros rejoin_backoff_{0};
  Micros last_backoff_time_{0};

  std::optional<Micros> leaving_since_;
  std::optional<Micros> left_since_;
  bool finishing_ = false;
  std::function<void()> await_blame_;
};

}  // namespace millrace::detail
