#include "millrace/cluster/data_loss_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include <ranges>
#include "millrace/proto/pack.hpp"
#include "millrace/proto/record_limits.hpp"
#include "millrace/proto/system_time.hpp"
#include "millrace/runtime/log/read_to_end.hpp"
#include "millrace/runtime/log/rules.hpp"
#include "millrace/runtime/task/positions.hpp"

namespace millrace::detail {
namespace {

// A message that can't be decoded counts as one record, so that a damaged topic can still be deleted.
std::int64_t count_packed_records(const LogRecord& message) try {
  const Pack pack = Pack::read(message.value.value_or(""));
  if (pack.kind != Pack::Kind::records) return 0;
  std::int64_t record_count = 0;
  RecordCursor cursor{pack.body};
  for (RecordView record; cursor.next(record);) ++record_count;
  return record_count;
} catch (const FormatError&) {
  return 1;
}

/// At offset 0 if the application has not read this partition of `topic`.
stored::LogCursor get_committed_cursor(const PositionBook& positions, const TopicInfo& topic,
                                       std::int32_t index) {
  const stored::Position* position = positions.find({topic.name, index});
  return position != nullptr && position->log().topic_id() == topic.id ? position->log()
                                                                       : stored::LogCursor{};
}

std::vector<TopicPartition> list_topic_partitions(const TopicInfo& topic) {
  std::vector<TopicPartition> partitions;
  partitions.reserve(topic.partitions);
  for (std::int32_t index = 0; index < topic.partitions; ++index) partitions.push_back({topic.name, index});
  return partitions;
}

std::int64_t count_unread_records(Log& log, const TopicInfo& topic, const PositionBook& positions, End end) {
  std::int64_t record_count = 0;
  for (std::int32_t index = 0; index < topic.partitions; ++index) {
    const TopicPartition partition{topic.name, index};
    const stored::LogCursor cursor = get_committed_cursor(positions, topic, index);
    if (cursor.offset() >= log.ends({&partition, 1}, end).front()) continue;
    const auto count_message = [&](const LogRecord& message) {
      record_count +=
          count_packed_records(message) - (message.offset == cursor.offset() ? cursor.index() : 0);
    };
    read_to_end(log, partition, cursor.offset(), count_message, end);
  }
  return record_count;
}

}  // namespace

void check_unread_records(Log& log, const std::string& application, std::span<const std::string> topics,
                          bool discard_unread, const Diagnostics& diagnostics, End end) {
  std::vector<std::string> repartitions;
  std::ranges::copy_if(topics, std::back_inserter(repartitions), is_repartition_topic);
  if (repartitions.empty()) return;
  const std::string positions_topic = positions_topic_of(application).name;
  PositionBook positions{log, positions_topic};
  if (log.find_topic(positions_topic)) positions.catch_up(end);

  std::vector<std::string> counts;
  for (const TopicInfo& topic : log.describe_partitions(repartitions)) {
    if (const std::int64_t count = count_unread_records(log, topic, positions, end); count > 0)
      counts.push_back(fmt::format("{} unread record{} of '{}'", count, count == 1 ? "" : "s", topic.name));
  }
  if (counts.empty()) return;
  if (discard_unread)
    return diagnostics(Severity::warning, fmt::format("this discards {}", fmt::join(counts, " and ")));
  throw SetupError{fmt::format(
      "this would delete {}. No topic was deleted. Let the deployed topology process them first, or "
      "add --discard-unread",
      fmt::join(counts, " and "))};
}

void warn_if_table_is_truncated(Log& log, const TopicInfo& topic, const Diagnostics& diagnostics) {
  if (topic.cleanup == Cleanup::compact) return;
  const std::vector<TopicPartition> partitions = list_topic_partitions(topic);
  const std::vector<Offset> starts = log.starts(partitions);
  const auto truncated = std::ranges::find_if(starts, [](Offset start) { return start > 0; });
  if (truncated == starts.end()) return;
  diagnostics(
      Severity::warning,
      fmt::format("{} starts at offset {}, so a table that is built from it may lack rows. Give the topic "
                  "cleanup.policy=compact, and write the missing rows again",
                  name_of(partitions[truncated - starts.begin()]), *truncated));
}

void warn_if_tombstones_expired(Log& log, const std::string& application, std::span<const TopicInfo> topics,
                                const Diagnostics& diagnostics) {
  const auto expires_tombstones = [](const TopicInfo& topic) {
    return topic.needs_keys && topic.delete_retention_ms;
  };
  const std::string positions_topic = positions_topic_of(application).name;
  if (std::ranges::none_of(topics, expires_tombstones) || !log.find_topic(positions_topic)) return;
  PositionBook positions{log, positions_topic};
  positions.catch_up(End::stable);

  for (const TopicInfo& topic : topics | std::views::filter(expires_tombstones)) {
    const std::vector<TopicPartition> partitions = list_topic_partitions(topic);
    const Timestamp retained_from = std::max<Timestamp>(0, system_time() - *topic.delete_retention_ms);
    for (const auto& [partition, first_retained] :
         std::views::zip(partitions, log.offsets_at(partitions, retained_from))) {
      const Offset position = get_committed_cursor(positions, topic, partition.partition).offset();
      if (position == 0 || position >= first_retained) continue;
      diagnostics(
          Severity::warning,
          fmt::format("{} has been unread from offset {} for longer than its delete.retention.ms of {}. If "
                      "compaction has removed tombstones since, the table keeps those rows until a reset",
                      name_of(partition), position, *topic.delete_retention_ms));
      break;
    }
  }
}

}  // namespace millrace::detail
