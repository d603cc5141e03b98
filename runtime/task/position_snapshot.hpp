#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/proto/positions.pb.h"
#include "millrace/runtime/log/log.hpp"

// Each commit leaves a transaction marker in the positions topic, which compaction keeps for a day. A
// snapshot of all positions lets a reader skip those markers.
namespace millrace::detail {

inline constexpr std::string_view position_snapshot_key = "snapshot";

/// A node writes a snapshot whenever the positions topic has grown by this many offsets.
inline constexpr Offset position_snapshot_interval = 20'000;

/// By TOPIC/PARTITION.
using PositionMap = std::map<std::string, stored::Position, std::less<>>;

/// The result of all records of the positions topic before `offset`.
struct PositionSnapshot {
  Offset offset = 0;
  PositionMap positions;
};

std::string encode_position_snapshot(const PositionSnapshot& snapshot);

/// Returns the latest snapshot in the last two intervals of `partition`, if it is longer than that and has
/// one.
std::optional<PositionSnapshot> find_recent_position_snapshot(Log& log, const TopicPartition& partition,
                                                              End end);

}  // namespace millrace::detail
