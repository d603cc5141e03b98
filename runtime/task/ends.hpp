#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {

/// Brokers answer at different moments, so ends that depend on each other are found in this order.
enum class EndStep : std::uint8_t {
  /// The stable end of a stream, which bounds the records that a task takes.
  stream,
  /// The stable end of a table, which must hold all that came before those records.
  table,
  /// The end past open transactions, which tells whether an input has more records on their way.
  written,
};

/// The partitions from `first` to `last` of a topic, and which of their ends is meant.
struct PartitionRange {
  std::string topic;
  std::int32_t first = 0;
  std::int32_t last = 0;
  EndStep step = EndStep::stream;

  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(last - first) + 1; }
  auto operator<=>(const PartitionRange&) const = default;
};

/// The ends of some partitions, from one round. Every reader of a repartition topic may
/// hold those of all its senders' inputs, so a partition takes only its offset.
class Ends {
 public:
  /// Adds these partitions, and any between them and the topic's others of the same step.
  void cover(const PartitionRange& range);
  [[nodiscard]] const std::vector<PartitionRange>& ranges() const { return ranges_; }
  [[nodiscard]] std::size_t size() const { return offsets_.size(); }

  /// In the order of `ranges`.
  void set(const std::vector<Offset>& offsets) { offsets_ = offsets; }
  /// The ends of this partition and of the topic's later ones.
  [[nodiscard]] std::span<const Offset> from(std::string_view topic, EndStep step,
                                             std::int32_t partition = 0) const;

 private:
  std::vector<PartitionRange> ranges_;
  std::vector<Offset> offsets_;
};

/// One answer to a task's request for the ends that it watches.
struct EndsRound {
  Ends ends{};
  /// The steady time, in milliseconds, at which the task asked.
  Timestamp requested_at = no_time;
  /// The highest timestamp that the task had read when the answer came.
  Timestamp highest_time = no_time;
};

}  // namespace millrace::detail
