#pragma once

#include <span>
#include <string>

#include "millrace/proto/diagnostics.hpp"
#include "millrace/runtime/log/log.hpp"

// Checks for records that are about to be deleted, or were deleted, before the application has processed
// them.
namespace millrace::detail {

/// Call it before deleting `topics` of a stopped application. If repartition topics among them hold records
/// that no task has processed, it reports their counts: as a warning with `discard_unread`, and otherwise as
/// a SetupError. It reads those records, up to `end`.
void check_unread_records(Log& log, const std::string& application, std::span<const std::string> topics,
                          bool discard_unread, const Diagnostics& diagnostics, End end = End::written);

/// Warns if `topic`, which is read as a table, has lost its oldest records to anything but compaction.
void warn_if_table_is_truncated(Log& log, const TopicInfo& topic, const Diagnostics& diagnostics);

/// Warns for each of `topics`, which are read as tables, if the application has left records unread for
/// longer than compaction keeps a tombstone.
void warn_if_tombstones_expired(Log& log, const std::string& application, std::span<const TopicInfo> topics,
                                const Diagnostics& diagnostics);

}  // namespace millrace::detail
