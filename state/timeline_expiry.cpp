#include "millrace/state/backend.hpp"
#include "millrace/state/row_format.hpp"
#include "millrace/state/timeline_space.hpp"

namespace millrace::detail {
namespace {

// No escaped key begins with two zeros, and it sorts before them all.
std::string expiry_state_key(std::string_view tag) { return std::string{tag}.append(2, '\0'); }

}  // namespace

// A row expires when the horizon passes this time. The rows that have expired are always a key's first ones.
Timestamp TimelineCore::expiry_of(Timestamp time, bool has_value, Timestamp next_time) const {
  return retention_ == Retention::versioned && has_value ? next_time : time;
}

Timestamp TimelineCore::expiry_of(const RowLink* row) const {
  if (row == nullptr) return end_of_time;
  if (retention_ == Retention::windowed) return row->time;
  return expiry_of(row->time, has_value(*row), row->next_ != nullptr ? row->next_->time : end_of_time);
}

void TimelineCore::drop_expired(RowList& rows) {
  while (expiry_of(rows.first_) < horizon_) {
    RowLink& row = *rows.first_;
    will_change(row);
    take_out(row);
    if (row.mark == 0) {
      free_row(row);
    } else {
      row.expired_ = true;
      ++rows.held_rows_;
      held_.push_back(&row);
    }
  }
}

void TimelineCore::free_unmarked_held_rows() {
  std::erase_if(held_, [&](RowLink* row) {
    if (row->mark != 0) return false;
    --row->list_->held_rows_;
    free_row(*row);
    return true;
  });
}

void TimelineCore::sweep_cache(std::size_t steps) {
  if (cached_sweep_.due >= horizon_) return;
  const bool lap_ended = patrol(steps, [&](CacheNode& node) {
    auto& rows = static_cast<RowList&>(node);
    drop_expired(rows);
    // An empty timeline can't leave before its tombstones are written, so a later lap must come back for it.
    cached_sweep_.note(rows.empty() && !evictable(rows) ? horizon_ : expiry_of(rows.first_));
    return rows.empty();
  });
  if (lap_ended) cached_sweep_.end_lap();
}

void TimelineCore::sweep_shard(std::size_t steps, EpochWriter& out) {
  if (shard_sweep_.due >= horizon_) return;
  if (sweep_from_.empty()) {
    if (!is_written(sweep_epoch_)) return;  // a new lap would log the same tombstones again
    sweep_from_ = shard_bound({});
  }
  const auto cursor = shard().scan(sweep_from_, after_prefix(tag()), false);
  std::string key;
  CopiedRows rows;
  for (std::size_t step = 0; step < steps && cursor->valid(); step += rows.size()) {
    key_of_row(cursor->key(), key);
    copy_stored(*cursor, false, rows);
    if (CacheNode* node = find(key)) {
      drop_expired(static_cast<RowList&>(*node));
    } else {
      sweep_stored(key, rows, out);
    }
  }
  sweep_from_ = cursor->valid() ? TimelineRowKey{cursor->key()}.prefix : "";
  if (sweep_from_.empty()) shard_sweep_.end_lap();
}

// A load before these tombstones are written finds the rows, and drops them by the same rule.
void TimelineCore::sweep_stored(std::string_view key, const CopiedRows& rows, EpochWriter& out) {
  for (const CopiedRow& row : rows) {
    if (row.expiry >= horizon_) return shard_sweep_.note(row.expiry);
    timeline_row_key(key_scratch_, tag(), key, row.time, row.sub);
    out.remove(key_scratch_);
    sweep_epoch_ = open_epoch();
  }
}

void TimelineCore::read_expiry_state() {
  if (shard().get(expiry_state_key(tag()), value_scratch_)) {
    const RowValue state = decode_row(value_scratch_);
    horizon_ = sealed_horizon_ = state.timestamp;
    sweep_from_ = sealed_sweep_from_ = state.bytes.value_or("");
  }
  // Nothing is known of the rows' times until a whole lap has seen them.
  shard_sweep_.due = start_of_time;
  if (!sweep_from_.empty()) shard_sweep_.note(start_of_time);
}

void TimelineCore::log_expiry_state(EpochWriter& out) {
  if (horizon_ == sealed_horizon_ && sweep_from_ == sealed_sweep_from_) return;
  out.put(expiry_state_key(tag()), {sweep_from_, horizon_});
  sealed_horizon_ = horizon_;
  sealed_sweep_from_ = sweep_from_;
}

}  // namespace millrace::detail
