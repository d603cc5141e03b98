#pragma once

#include <functional>

#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {

std::vector<TopicPartition> partitions_of(const TopicInfo& topic);

struct Range {
  TopicPartition partition;
  Offset from = 0;
  Offset end = 0;

  bool operator==(const Range&) const = default;
};

/// From the start of each of the topic's partitions to its end.
std::vector<Range> ranges_of(Log& log, const TopicInfo& topic, End end);

/// Hears how many more offsets long work has read, and how many it will read in all.
using Advance = std::function<void(std::int64_t more, std::int64_t total)>;

/// Reads ranges one after another, and tells `advance`, which may be empty.
class RangeReader {
 public:
  RangeReader(Log& log, Advance advance) : log_(log), advance_(std::move(advance)) {}

  /// Counts the ranges into the total.
  void expect(std::span<const Range> ranges);
  void read(const Range& range, const std::function<void(const LogRecord&)>& visit);

 private:
  Log& log_;
  Advance advance_;
  std::int64_t total_ = 0;
};

}  // namespace millrace::detail
