#pragma once

#include <optional>
#include <string>
#include <vector>

#include "millrace/runtime/log/embedded/sqlite.hpp"
#include "millrace/runtime/log/log.hpp"

// The embedded log's topics and partitions. Each function runs inside its caller's transaction, and throws
// FormatError for a row that is corrupt or lost.
namespace millrace::detail {

/// Never used again, even for a topic of the same name.
using PartitionId = std::int64_t;

/// The only compaction lag that a topic can have. Any `min_compaction_lag_ms` is stored as this.
inline constexpr std::int64_t embedded_compaction_lag_ms = std::int64_t{7} * 24 * 60 * 60 * 1000;

struct TopicRow : TopicSpec {
  std::string id;
};

struct PartitionRow {
  TopicPartition name;
  PartitionId id = 0;
  Offset start = 0;
  Offset end = 0;
  /// Before this offset, no key has two records.
  Offset clean_offset = 0;
  std::int64_t clean_bytes = 0;
  std::int64_t dirty_bytes = 0;
  /// A task has written to it.
  bool is_output = false;
  // Copied from the topic's row.
  Cleanup cleanup = Cleanup::retain;
  bool keep_small = false;
  bool has_compaction_lag = false;
};

/// In alphabetical order.
std::vector<std::string> list_topics(Sqlite& sql);

std::optional<TopicRow> find_topic_row(Sqlite& sql, const std::string& name);
std::optional<PartitionRow> find_partition(Sqlite& sql, const TopicPartition& partition);

/// Throws SetupError if there is no such partition.
PartitionRow get_partition(Sqlite& sql, const TopicPartition& partition);

void insert_topic(Sqlite& sql, const TopicRow& row);
/// Assigns an id if `row.id` is 0.
void insert_partition(Sqlite& sql, PartitionRow row);
void update_partition(Sqlite& sql, const PartitionRow& row);

}  // namespace millrace::detail
