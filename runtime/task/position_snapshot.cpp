#include "millrace/runtime/task/position_snapshot.hpp"

#include <fmt/core.h>

#include "millrace/proto/position_snapshot.pb.h"
#include "millrace/runtime/log/read_to_end.hpp"

namespace millrace::detail {
namespace {

// It covers the positions in the snapshot too.
constexpr std::uint32_t position_snapshot_version = 1;

}  // namespace

std::string encode_position_snapshot(const PositionSnapshot& snapshot) {
  stored::PositionSnapshot message;
  message.set_version(position_snapshot_version);
  message.set_offset(snapshot.offset);
  for (const auto& [key, position] : snapshot.positions)
    (*message.mutable_positions())[key] = position.SerializeAsString();
  return message.SerializeAsString();
}

std::optional<PositionSnapshot> find_recent_position_snapshot(Log& log, const TopicPartition& partition,
                                                              End end) {
  const Offset from = log.ends({&partition, 1}, end).front() - 2 * position_snapshot_interval;
  if (from <= 0) return std::nullopt;
  std::optional<std::string> value;
  const auto keep_latest = [&](const LogRecord& record) {
    if (record.key == position_snapshot_key) value = record.value;
  };
  read_to_end(log, partition, from, keep_latest, end);
  if (!value) return std::nullopt;

  const auto require_parsed = [&](bool is_parsed) {
    if (!is_parsed)
      throw FormatError{fmt::format("the snapshot of positions in '{}' is corrupt", partition.topic)};
  };
  stored::PositionSnapshot message;
  require_parsed(message.ParseFromString(*value));
  check_format_version(partition.topic, message.version(), position_snapshot_version);
  PositionSnapshot snapshot{.offset = message.offset(), .positions = {}};
  for (const auto& [key, bytes] : message.positions())
    require_parsed(snapshot.positions[key].ParseFromString(bytes));
  return snapshot;
}

}  // namespace millrace::detail
