#pragma once

#include <map>
#include <set>
#include <vector>

#include "millrace/runtime/log/log.hpp"

namespace simulation {

/// What Kafka does to a partition and the in-memory log does not: compaction and leader elections.
struct PartitionHistory {
  /// Removes the superseded records, and the tombstones before `tombstone_end`.
  void compact(millrace::Log& log, const millrace::TopicPartition& partition, millrace::Offset tombstone_end);

  /// The new leader's log matches the old one's below `common_end`. The records stay, but a reader that had
  /// passed that offset must treat them as lost.
  void elect_leader(millrace::Offset common_end) { epoch_ends.push_back(common_end); }

  [[nodiscard]] int get_leader_epoch() const { return static_cast<int>(epoch_ends.size()); }

  /// Whether an election after `leader_epoch` has cut the log below `offset`.
  [[nodiscard]] bool is_truncated(millrace::Offset offset, int leader_epoch) const;

  std::set<millrace::Offset> removed_offsets;
  /// By leader epoch.
  std::vector<millrace::Offset> epoch_ends;
};

}  // namespace simulation
