#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace millrace {

enum class Cleanup : std::uint8_t {
  retain,   ///< Old records expire as the log's own settings say.
  compact,  ///< The last record of each key is kept for ever; a null value deletes its key.
  trim,     ///< Every record is kept until `Log::trim` passes it.
};

struct TopicSpec {
  std::string name;
  std::int32_t partitions = 1;
  Cleanup cleanup = Cleanup::retain;
  /// The topic is read whole at each start, so it is cleaned in small steps.
  bool keep_small = false;
  /// On Kafka, the minimum age of a record that compaction may remove. Empty means the broker's default.
  std::optional<std::int64_t> min_compaction_lag_ms{};
};

struct TopicInfo {
  std::string name;
  /// Differs for a topic that was deleted and made again.
  std::string id;
  std::int32_t partitions = 0;
  Cleanup cleanup = Cleanup::retain;
  /// A record whose `payload_size()` is at most this is never refused for its size.
  std::size_t max_record_bytes = 0;
  /// It is compacted, whatever else its cleanup does.
  bool needs_keys = false;
  /// How far past the wall clock a timestamp may be.
  std::optional<std::int64_t> most_ahead_ms{};
  /// The minimum time for which compaction keeps a tombstone. Empty if the log does not report it.
  std::optional<std::int64_t> delete_retention_ms{};
  /// How far before the wall clock a timestamp may be.
  std::optional<std::int64_t> max_timestamp_age_ms{};
  /// The number of assigned replicas of the partition that has the fewest.
  std::int32_t replica_count = 1;
  std::int32_t min_insync_replicas = 1;
  bool allows_unclean_election = false;
};

}  // namespace millrace
