#include "millrace/runtime/task/positions.hpp"

#include <fmt/core.h>

#include "millrace/proto/record_limits.hpp"
#include "millrace/runtime/log/read_to_end.hpp"

namespace millrace::detail {
namespace {

constexpr std::uint32_t version = 1;

std::string key_of(const TopicPartition& input) { return fmt::format("{}/{}", input.topic, input.partition); }

}  // namespace

TopicSpec positions_topic_of(const std::string& application) {
  return {.name = own_topic(application, "positions"), .cleanup = Cleanup::compact, .keep_small = true};
}

void append_position(RecordBuffer& records, const TopicPartition& input, stored::Position position,
                     Timestamp now) {
  position.set_version(version);
  records.append({key_of(input), position.SerializeAsString(), now});
}

LogPosition to_log_position(const stored::LogCursor& cursor) {
  return {cursor.offset(), cursor.has_leader_epoch() ? cursor.leader_epoch() : no_leader_epoch};
}

void set_log_position(stored::LogCursor& cursor, LogPosition position) {
  cursor.set_offset(position.offset);
  cursor.clear_leader_epoch();
  if (position.leader_epoch != no_leader_epoch) cursor.set_leader_epoch(position.leader_epoch);
}

void PositionBook::catch_up(End end) {
  if (auto snapshot =
          read_up_to_ == 0 ? find_recent_position_snapshot(log_, partition_, end) : std::nullopt) {
    read_up_to_ = snapshot->offset;
    positions_ = std::move(snapshot->positions);
  }
  const auto take = [&](const LogRecord& record) {
    const std::string key{record.key.value_or("")};
    if (key == position_snapshot_key) return;
    if (!record.value) return static_cast<void>(positions_.erase(key));
    stored::Position& position = positions_[key];
    if (!position.ParseFromArray(record.value->data(), static_cast<int>(record.value->size()))) {
      throw FormatError(
          fmt::format("the record at offset {} of '{}' is not a position", record.offset, partition_.topic));
    }
    check_format_version(partition_.topic, position.version(), version);
  };
  read_up_to_ = read_to_end(log_, partition_, read_up_to_, take, end);
}

const stored::Position* PositionBook::find(const TopicPartition& input) const {
  const auto found = positions_.find(key_of(input));
  return found == positions_.end() ? nullptr : &found->second;
}

}  // namespace millrace::detail
