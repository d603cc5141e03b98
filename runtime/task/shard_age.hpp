#pragma once

#include <vector>

#include "millrace/runtime/task/tombstone_deadline.hpp"
#include "millrace/state/backend.hpp"

namespace millrace::detail {

/// `Shard::write`, with a row that holds the shard's *date*: any delete that it has yet to see was in its
/// changelog, or not written, at that time. The row also holds the `leader_epoch` of `end`.
void write_dated(Shard& shard, std::vector<const RecordBuffer*> changes, Offset end, Timestamp date,
                 LeaderEpoch leader_epoch = no_leader_epoch);

/// Where the shard's changelog is to be resumed.
LogPosition get_shard_position(const Shard& shard);

/// The time since the shard's date, or 0 if it has none.
Micros get_shard_age(const Shard& shard, Timestamp now);

/// The date of a shard that takes these `records` of its changelog, and may still be far behind: that of the
/// first, but not after `now`. It is `no_time` if there are none.
Timestamp get_batch_date(const RecordBuffer& records, Timestamp now);

/// The shard's date is so old that the changelog may since have cleaned away a delete that it never saw.
bool may_have_missed_deletes(const Shard& shard, Timestamp now,
                             std::int64_t retention_ms = default_delete_retention_ms);

}  // namespace millrace::detail
