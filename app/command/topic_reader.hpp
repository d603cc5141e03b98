#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "millrace/runtime/log/log.hpp"

namespace millrace::command {

/// Which committed records of a topic to read. With neither `offset` nor `last`, each partition is read from
/// its start.
struct ReadRange {
  /// Empty means all, including those that are added while it follows.
  std::vector<std::int32_t> partitions{};
  /// A partition that starts later is read from its start, and one that ends earlier from its end.
  std::optional<Offset> offset{};
  /// So many records before each partition's end, however many offsets they span.
  std::optional<std::uint64_t> last{};
  /// If false, reading stops where the partitions ended at the call.
  bool follow = false;
};

/// Returns false to stop.
using RecordsVisitor = std::function<bool(std::int32_t partition, std::span<const LogRecord> records)>;

/// Visits each partition's records in order. While it follows, `stopped` is asked ten times a second. Throws
/// LogError if it is not following and the log gives nothing for 30 s.
void read_topic(Log& log, const TopicInfo& topic, const ReadRange& range, const RecordsVisitor& visit,
                const std::function<bool()>& stopped = {});

}  // namespace millrace::command
