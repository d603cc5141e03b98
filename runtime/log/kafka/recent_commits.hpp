#pragma once

#include <deque>

#include "millrace/runtime/log/kafka/admin.hpp"

namespace millrace::detail {

/// The broker answers a commit before it writes the markers. Until it has, a partition's stable end stands at
/// that transaction's first record, which tells it from anyone else's open one. Safe to call from any thread.
class RecentCommits {
 public:
  void add(const TopicPartition& partition, Offset first);
  void forget(std::span<const std::string> topics);

  /// The stable ends, once none stands at a transaction that was added.
  std::vector<Offset> stable_ends(KafkaAdmin& admin, std::span<const TopicPartition> partitions);

 private:
  bool awaits_marker(const TopicPartition& partition, Offset stable_end);

  struct Commit {
    Offset first;
    SteadyClock::time_point time;
  };

  std::mutex mutex_;
  std::map<TopicPartition, std::deque<Commit>> commits_;
};

}  // namespace millrace::detail
