#include "millrace/runtime/task/shard_age.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <optional>

#include "millrace/state/row_format.hpp"

namespace millrace::detail {
namespace {

// No space has this tag, and the row is never in a changelog.
constexpr std::string_view date_key = "\xff";

std::optional<Timestamp> date_of(const Shard& shard) {
  std::string row;
  return shard.get(date_key, row) ? std::optional{decode_row(row).timestamp} : std::nullopt;
}

}  // namespace

void write_dated(Shard& shard, std::vector<const RecordBuffer*> changes, Offset end, Timestamp date,
                 LeaderEpoch leader_epoch) {
  std::string epoch;
  append_big_endian(epoch, leader_epoch);
  RecordBuffer row;
  EpochWriter{row, date, std::numeric_limits<std::size_t>::max(), {}}.put(
      date_key, {leader_epoch == no_leader_epoch ? NullableBytes{} : epoch, date});
  changes.push_back(&row);
  shard.write(changes, end);
}

LogPosition get_shard_position(const Shard& shard) {
  std::string row;
  const NullableBytes epoch = shard.get(date_key, row) ? decode_row(row).bytes : std::nullopt;
  return {shard.offset(), epoch ? ByteReader{*epoch}.big_endian<LeaderEpoch>() : no_leader_epoch};
}

Micros get_shard_age(const Shard& shard, Timestamp now) {
  return std::chrono::milliseconds{now - std::min(date_of(shard).value_or(now), now)};
}

Timestamp get_batch_date(const RecordBuffer& records, Timestamp now) {
  RecordView first;
  return RecordCursor{records.bytes()}.next(first) ? std::min(first.timestamp, now) : no_time;
}

// A date in the future was written by a wrong clock, and says nothing. Half of the retention is left
// for the difference between clocks, and for catching up.
bool may_have_missed_deletes(const Shard& shard, Timestamp now, std::int64_t retention_ms) {
  const std::optional<Timestamp> date = date_of(shard);
  return !date || std::abs(now - *date) > retention_ms / 2;
}

}  // namespace millrace::detail
