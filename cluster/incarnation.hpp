#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "millrace/cluster/control_topic.hpp"
#include "millrace/cluster/node_context.hpp"
#include "millrace/cluster/standbys.hpp"
#include "millrace/runtime/task/positions.hpp"

namespace millrace::detail {

/// A node under one writer: its task host, the grants that it has acted on, and its lease. The writer's id is
/// never used again. It lives in the Member.
class Incarnation {
 public:
  struct Events {
    /// What it would report has changed, or it needs a heartbeat.
    std::function<void()> changed;
    /// It will commit nothing more.
    std::function<void(const std::string& why)> lost;
    /// Before `lost`, if the log would not take its writes.
    std::function<void(const std::exception_ptr& error, const std::string& why)> denied;
  };

  Incarnation(std::shared_ptr<const NodeContext> context, const Strand& strand, std::uint64_t number,
              Events events);

  [[nodiscard]] const std::string& id() const { return id_; }
  /// It may be registered only from then on, or a late start of its writer could undo its fence.
  [[nodiscard]] bool has_writer() const { return writer_ != nullptr || has_host(); }
  [[nodiscard]] bool has_host() const { return static_cast<bool>(host_); }
  void start_host(std::shared_ptr<const Layout> layout);

  /// Starts, releases and follows tasks as the coordinator has decided.
  void obey(const ControlState& state);
  /// Reads the committed positions now and then, so that a task which moves here need not wait for that.
  void read_positions_ahead();
  /// Releases every task, and starts no other.
  void release_all();
  [[nodiscard]] bool has_released_all() const;
  /// Whether every task that is meant for it has started, or failed to.
  [[nodiscard]] bool has_started(const ControlState& state) const;

  void fill(wire::Report& report) const;
  void fill(wire::Facts& facts) const;
  /// The task is about to end the process. Returns its grant, or 0 if it has none here.
  std::uint64_t blame(const TaskId& task, const TaskFailure& failure);

  /// Writes the report to the control topic, which renews the lease. One is in flight at a time; a later one
  /// waits, and replaces any that was waiting.
  void heartbeat(const wire::Report& report);
  [[nodiscard]] bool needs_lease() const { return !unleased_.empty() && !beating_since_; }
  [[nodiscard]] Micros heartbeat_wait() const;

  /// `done` is called once, on the actor, unless the incarnation is destroyed first.
  void query(const wire::Query& query, std::function<void(wire::Reply)> done);

  /// Abandons its tasks. `done` is called on the actor once none can commit or write to a store.
  void shut_down(std::function<void()> done);

 private:
  enum class Phase : std::uint8_t {
    /// The standbys may still be writing its shards.
    waiting,
    starting,
    running,
    releasing,
    ended
  };

  struct Held {
    std::uint64_t grant = 0;
    Phase phase = Phase::waiting;
    Micros since{0};
    std::optional<wire::Failure> failure{};
    bool sent_letter = false;
  };

  void arrange(const ControlState& state, std::vector<TaskGrant> grants);
  void start(std::vector<TaskGrant> grants);
  void release(const std::string& task, Held& held);
  void on_running(const TaskGrant& grant);
  void on_ended(const TaskGrant& grant, const std::optional<TaskFailure>& failure);
  void on_heartbeat(const std::optional<std::string>& error);
  void answer(wire::Reply reply, const std::function<void(wire::Reply)>& done);
  void lose(const std::string& why) const;
  [[nodiscard]] bool is_stalled() const;
  [[nodiscard]] wire::Failure describe(const TaskId& task, const TaskFailure& failure) const;
  [[nodiscard]] Micros now() const { return context_->errands->steady_time(); }

  std::shared_ptr<const NodeContext> context_;
  Strand strand_;
  std::string id_;
  Events events_;
  std::unique_ptr<Writer> writer_;
  std::shared_ptr<const Layout> layout_;
  ActorRef<TaskHost> host_;
  ActorRef<Standbys> standbys_;
  bool over_ = false;
  bool releasing_all_ = false;

  std::map<std::string, Held> held_;
  std::set<std::string> stored_;
  std::set<std::string> warm_;
  std::pair<std::set<TaskId>, std::set<TaskId>> followed_and_kept_;
  /// Null until the first reading ends.
  std::shared_ptr<const PositionBook> positions_;
  std::optional<Micros> next_reading_ = Micros{0};
  std::optional<wire::Report::Ended> crash_;

  std::optional<Micros> beating_since_;
  std::optional<wire::Report> next_heartbeat_;
  std::optional<Micros> lease_until_;
  /// Answers that wait for the lease.
  std::vector<std::function<void()>> unleased_;
};

}  // namespace millrace::detail
