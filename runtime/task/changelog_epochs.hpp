#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "millrace/runtime/task/background_caller.hpp"
#include "millrace/runtime/task/environment.hpp"

namespace millrace::detail {

/// Follows the leader epochs of a layout's changelogs, since a producer is not told in which epoch it wrote.
/// Use it from one actor.
class ChangelogEpochs {
 public:
  /// Calls `request_update` from another thread, after which the owner must call `update`.
  ChangelogEpochs(const Environment& environment, std::function<void()> request_update);

  /// Looks up the epochs after `delay`.
  void update(Micros delay);

  /// The last epoch that was observed before records with `timestamp` were written. If it is outdated, a
  /// shard that has it is rebuilt needlessly, whereas a later epoch could hide a truncation.
  [[nodiscard]] LeaderEpoch get_leader_epoch(const TopicPartition& partition, Timestamp timestamp) const;

 private:
  struct Observation {
    Timestamp time = 0;
    LeaderEpoch leader_epoch = no_leader_epoch;
  };

  struct History {
    std::vector<TopicPartition> partitions;
    std::mutex mutex;
    std::map<TopicPartition, std::vector<Observation>> changes;
  };

  Log& log_;
  Scheduler& scheduler_;
  std::function<void()> request_update_;
  std::shared_ptr<History> history_ = std::make_shared<History>();
  BackgroundCaller caller_;
};

}  // namespace millrace::detail
