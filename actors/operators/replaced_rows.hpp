#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "millrace/actors/operator.hpp"
#include "millrace/state/stored_number.hpp"
#include "millrace/state/timeline_space.hpp"

namespace millrace::detail {

/// Lets a join look up its table as of a stream record's time, when the table is read ahead of a stream that
/// comes through a repartition topic. For each update that is later than the stream's watermark, it keeps the
/// value that the update replaced, until the watermark passes.
template <class V>
class ReplacedRows {
 public:
  /// Takes three space tags, from `first_tag`.
  ReplacedRows(OperatorContext& context, SpaceTag first_tag, Serde<V> serde)
      : context_(context),
        stream_group_(context.get_lookup_group()),
        values_(context.store(), first_tag, std::move(serde)),
        table_time_(context.store(), first_tag + 1, no_time),
        last_deletion_time_(context.store(), first_tag + 2, no_time) {}

  /// Call before each update of the table. It may move from `old_value`.
  void record_update(std::string_view key, std::optional<V>& old_value, bool is_deletion,
                     const Stamp& stamp) {
    if (stamp.timestamp > table_time_.value && stamp.timestamp <= context_.get_future_limit())
      table_time_.value = stamp.timestamp;
    expire(*stamp.trace);
    if (table_time_.value < values_.horizon()) return;
    auto& timeline = values_.load(key);
    const auto* previous = timeline.last();
    // An update never takes effect before the key's previous one, nor after the table's time.
    const Timestamp time =
        std::clamp(stamp.timestamp, previous != nullptr ? previous->time : no_time, table_time_.value);
    if (time < values_.horizon()) return;
    if (is_deletion) last_deletion_time_.value = std::max(last_deletion_time_.value, time);
    if (previous == nullptr || previous->time < time)
      values_.insert(timeline, time).value = std::move(old_value);
  }

  /// The value that the key had at the stream record's time. `row` is the key's current entry in the table.
  template <class Entry>
  const std::optional<V>& get_value_at(std::string_view key, const Entry& row, const Stamp& stamp) {
    const Timestamp changed_at = row.value ? row.timestamp : last_deletion_time_.value;
    if (changed_at <= stamp.timestamp) return row.value;
    expire(*stamp.trace);
    if (table_time_.value < values_.horizon()) return row.value;
    const auto* replaced = values_.load(key).upper_bound(stamp.timestamp);
    return replaced != nullptr ? replaced->value : row.value;
  }

  /// Discards the values that no record after this trace can look up.
  void expire(const Trace& trace) {
    values_.expire_before(shifted(std::min(table_time_.value, stream_group_.get_watermark(trace)), 1));
  }

 private:
  const OperatorContext& context_;
  WatermarkGroup stream_group_;
  /// A value's time is that of the update which replaced it.
  TimelineSpace<V> values_;
  /// The highest timestamp of the table, leaving out those far in the future.
  StoredNumber table_time_;
  StoredNumber last_deletion_time_;
};

}  // namespace millrace::detail
