#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "millrace/actors/operator_actor.hpp"
#include "millrace/runtime/task/epoch_policy.hpp"
#include "millrace/runtime/task/feed.hpp"
#include "millrace/runtime/task/services.hpp"
#include "millrace/runtime/task/task_host.hpp"
#include "millrace/runtime/task/tick_sizer.hpp"

namespace millrace::detail {

/// All that a restored task needs to start.
struct TaskStart {
  TaskGrant grant;
  std::vector<InputStart> inputs;
  std::map<std::string, std::shared_ptr<Shard>> shards;
  DestinationFinder find_destination;
  std::function<void()> running;
  /// Called once, when its commits are settled and its stores written.
  std::function<void(std::optional<TaskFailure>)> ended;
  /// Once the host sets this, the committer discards the task's further epochs.
  std::shared_ptr<std::atomic<bool>> is_abandoned = std::make_shared<std::atomic<bool>>(false);
};

TaskFailure task_failure(const OperatorFailure& failure, const TaskLink& task);

/// The head of one task. It spawns the operators' actors, gives them a bounded number of ticks, closes
/// epochs when the EpochPolicy says so, and hands each finished one to the committer.
class SourceActor final : public Actor {
 public:
  SourceActor(Services services, TaskStart start);
  ~SourceActor() override;

  void on_start() override;
  void on_exception(const std::string& what) override;

  void query(PendingQuery query);
  /// Commits what it has read, and ends.
  void release();
  /// Ends without the epochs that the committer does not have yet.
  void end(std::optional<TaskFailure> failure);

  void pump();

  /// That of its sources. Null until it has started.
  [[nodiscard]] const Runner* runner() const { return sources_.get(); }

 private:
  struct ClosedEpoch {
    std::shared_ptr<Epoch> epoch;
    Checkpoint checkpoint;
    std::optional<Micros> first_read;
    EpochPolicy::EpochSize size;
  };

  struct OpenEpoch {
    std::optional<Micros> first_read{};
    bool commit_requested = false;
    std::vector<PendingQuery> queries{};
  };

  [[nodiscard]] bool may_send_tick() const;
  bool step();
  void send_tick(bool with_records);
  bool should_close();
  void close_epoch(Tick& tick);
  void on_tick_done(const std::shared_ptr<Tick>& tick);
  [[nodiscard]] Micros take_call_latency() const;
  void submit_epoch(ClosedEpoch closed);
  void on_committed();
  void on_operator_failure(const OperatorFailure& failure);
  void ask_for_ends();
  [[nodiscard]] Timestamp get_steady_ms() const;
  bool is_due(Timestamp due, Timestamp now);
  void pump_after(Micros delay);
  void publish_clock_holder();

  Services services_;
  TaskStart start_;
  std::unique_ptr<Runner> sources_;
  std::vector<ActorRef<OperatorActor>> operators_;
  std::unique_ptr<Feed> feed_;
  /// While the task is paused, its operators' wall clock stands here.
  Timestamp started_at_ = no_time;
  bool answers_later_ = false;
  bool releasing_ = false;
  bool ended_ = false;

  TickSizer ticks_;
  Timestamp wake_at_ = end_of_time;
  std::optional<Micros> next_pump_;
  std::optional<TaskId> clock_holder_;

  bool awaits_ends_ = false;
  /// These three are steady times in milliseconds.
  Timestamp ends_requested_at_ = no_time;
  Timestamp sent_caught_up_at_ = no_time;
  Timestamp caught_up_wanted_ = end_of_time;

  OpenEpoch open_;
  std::deque<ClosedEpoch> closing_;
  EpochPolicy epoch_policy_;
  bool has_committed_ = false;
};

}  // namespace millrace::detail
