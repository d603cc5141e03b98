#pragma once

#include "millrace/runtime/log/embedded/tables.hpp"

// Offsets by time and by consumer group. Each function runs inside its caller's transaction.
namespace millrace::detail {

/// As `Log::offsets_at`. Timestamps have no index, so it reads the partition up to the answer.
Offset offset_at(Sqlite& sql, const TopicPartition& partition, Timestamp time);

std::vector<std::string> list_groups(Sqlite& sql);

/// Omits the offsets of deleted topics. Throws FormatError if the group's row is corrupt.
std::vector<PartitionOffset> load_group_offsets(Sqlite& sql, const std::string& group);

/// A negative offset deletes its partition's entry. Throws LogError if one of the partitions does not exist.
void update_group_offsets(Sqlite& sql, const std::string& group, std::span<const PartitionOffset> offsets);

}  // namespace millrace::detail
