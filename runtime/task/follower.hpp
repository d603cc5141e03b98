#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "millrace/actors/actor.hpp"
#include "millrace/runtime/task/changelog_replay.hpp"
#include "millrace/runtime/task/task_failure.hpp"

namespace millrace::detail {

/// Replays one task's changelogs into its shards. Nothing else may write them meanwhile. Spawn it on
/// `Schedulers::io`.
class Follower final : public Actor {
 public:
  /// Called once: with nothing when every target is reached, after which it writes no more, or with the
  /// failure.
  using Done = std::function<void(std::optional<TaskFailure>)>;

  /// It holds about `memory` bytes of the changelogs at a time.
  Follower(Environment environment, TaskId task, std::vector<Changelog> changelogs, std::size_t memory,
           Done done);
  ~Follower() override;

  void on_start() override;
  void on_exception(const std::string& what) override;

  /// Stops early, and calls `done` with this unless it has been called.
  void finish(std::optional<TaskFailure> failure);

 private:
  struct Replay {
    ChangelogReplay replay;
    RecordBuffer batch{};
  };

  void read();
  [[nodiscard]] std::int64_t lag() const;
  void watch(std::int64_t earlier_lag);

  Environment environment_;
  TaskId task_;
  /// Until it starts.
  std::vector<Changelog> changelogs_;
  std::vector<Replay> replays_;
  std::size_t batch_bytes_;
  Done done_;
};

}  // namespace millrace::detail
