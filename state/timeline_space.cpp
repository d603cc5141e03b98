#include "millrace/state/timeline_space.hpp"

#include "millrace/state/backend.hpp"
#include "millrace/state/change_list.hpp"
#include "millrace/state/journal.hpp"
#include "millrace/state/row_format.hpp"
#include "millrace/state/row_size.hpp"

namespace millrace::detail {
namespace {

constexpr std::size_t least_sweep_steps = 256;

}  // namespace

TimelineCore::TimelineCore(Store& store, SpaceTag tag, Retention retention, std::size_t row_size)
    : CachedSpace(store, tag, sizeof(RowList), alignof(RowList)), retention_(retention), row_size_(row_size) {
  if (has_rows_in_shard()) read_expiry_state();
  if (journal() != nullptr) journal()->watch(horizon_);
}

void TimelineCore::destroy_rows() {
  for (RowLink* row : held_) free_row(*row);
  destroy_nodes();
}

RowLink& TimelineCore::find_or_insert(RowList& rows, Timestamp time, std::int64_t sub) {
  if (is_recorded()) note_in_journal(rows, time, sub);
  RowLink* previous = rows.at_or_before(time, sub);
  RowLink& row = RowList::is_at(previous, time, sub) ? *previous : add_row(rows, previous, time, sub);
  changed(row);
  return row;
}

RowLink& TimelineCore::add_row(RowList& rows, RowLink* previous, Timestamp time, std::int64_t sub) {
  RowLink& row = *make_row(time, sub);
  rows.link(row, previous);
  reweigh(0, row_size_);
  return row;
}

// By position, since the row may be erased and made again.
void TimelineCore::note_in_journal(RowList& rows, Timestamp time, std::int64_t sub) {
  const auto find = [&rows, time, sub]() -> RowLink* {
    RowLink* row = rows.at_or_before(time, sub);
    return RowList::is_at(row, time, sub) ? row : nullptr;
  };
  const auto check = [this, find] {
    const RowLink* row = find();
    if (row == nullptr) return;
    timeline_row_key(key_scratch_, tag(), row->key(), row->time, row->sub);
    check_row(key_scratch_.size(), view(*row, value_scratch_));
  };
  const RowLink* before = find();
  if (before == nullptr) {
    const auto remove = [this, find] {
      if (RowLink* row = find()) erase(*row);
    };
    return journal()->note(remove, check);
  }
  const auto restore = [this, &rows, time, sub, timestamp = before->timestamp,
                        bytes = journal()->keep(view(*before, value_scratch_))] {
    RowLink& row = find_or_insert(rows, time, sub);
    assign(row, bytes);
    row.timestamp = timestamp;
  };
  journal()->note(restore, check);
}

void TimelineCore::enlist(RowLink& row) {
  if (row.expired_) return;
  touch(*row.list_);
  changed_.push_back(&row);
  row.change_number_ = static_cast<std::uint32_t>(changed_.size());
}

void TimelineCore::erase(RowLink& row) {
  if (row.expired_) {
    row.mark = 0;
    return;
  }
  take_out(row);
  free_row(row);
}

void TimelineCore::take_out(RowLink& row) {
  RowList& rows = *row.list_;
  rows.unlink(row);
  delist(changed_, &row, [](RowLink* listed) -> std::uint32_t& { return listed->change_number_; });
  if (!row.logged_) return;
  touch(rows);
  erased_.push_back({&rows, row.time, row.sub});
}

void TimelineCore::free_row(RowLink& row) {
  reweigh(row_size_ + row.value_size_, 0);
  unknown_fields_.forget_row(&row);
  delete_row(&row);
}

void TimelineCore::weigh(RowLink& row, std::size_t value_size) {
  const std::size_t before = row.value_size_;
  row.value_size_ = static_cast<std::uint32_t>(value_size);
  reweigh(before, row.value_size_);
}

void TimelineCore::seal(EpochWriter& out) {
  // Sweeping faster than rows and keys are made keeps the expired ones to a fixed share of the state.
  const std::size_t new_nodes = nodes_made() - std::exchange(nodes_made_at_seal_, nodes_made());
  const std::size_t steps = least_sweep_steps + 3 * changed_.size() + 2 * new_nodes;
  free_unmarked_held_rows();
  sweep_cache(steps);
  sweep_shard(steps, out);
  log_changes(out);
  log_expiry_state(out);
}

// Tombstones go first, since a row may have been made again where one was erased.
void TimelineCore::log_changes(EpochWriter& out) {
  for (const Erased& erased : erased_) {
    timeline_row_key(key_scratch_, tag(), erased.rows->key(), erased.time, erased.sub);
    out.remove(key_scratch_);
    if (erased.rows->empty()) cached_sweep_.note(horizon_);
  }
  erased_.clear();
  if (changed_.empty()) return;

  const std::size_t size_before = out.size();
  for (std::size_t index = 0; RowLink* row : changed_) {
    prefetch_start(item_ahead(changed_, index, 2));
    const RowLink& coming = *item_ahead(changed_, index++);
    prefetch_start(coming.list_);
    prefetch_row_value(coming);
    const NullableBytes bytes = unknown_fields_.write_row(row, [&] { return view(*row, value_scratch_); });
    timeline_row_key(key_scratch_, tag(), row->key(), row->time, row->sub);
    out.put(key_scratch_, {bytes, row->timestamp});
    weigh(*row, size_of(bytes));
    row->logged_ = true;
    row->change_number_ = 0;
    cached_sweep_.note(retention_ == Retention::windowed ? row->time : expiry_of(row->list_->first_));
  }
  typical_row_size_ = (out.size() - size_before) / changed_.size();
  changed_.clear();
}

std::size_t TimelineCore::unsealed_bytes() {
  const auto size_of_row = [this](const RowLink& row) {
    return row_header_size + position_size + row.key().size() + size_of(view(row, value_scratch_));
  };
  return estimate_bytes(changed_, typical_row_size_, size_of_row) + (erased_.size() * 2 * position_size);
}

bool TimelineCore::read_from_shard(CacheNode& node) {
  auto& rows = static_cast<RowList&>(node);
  timeline_prefix(key_scratch_, tag(), rows.key());
  for (const auto cursor = shard().scan_timeline(key_scratch_); cursor->valid(); cursor->next()) {
    const TimelineRowKey key{cursor->key()};
    const RowValue value = decode_row(cursor->value());
    RowLink& row = add_row(rows, rows.last_, key.time, key.sub);
    unknown_fields_.read_row(&row, [&] { assign(row, value.bytes); });
    row.timestamp = value.timestamp;
    row.logged_ = true;
    weigh(row, size_of(value.bytes));
  }
  cached_sweep_.note(expiry_of(rows.first_));
  return !rows.empty();
}

// Loads look at the oldest row for its expiry, and searches begin at the newest.
void TimelineCore::prefetch_value(const CacheNode& node) const {
  const auto& rows = static_cast<const RowList&>(node);
  if (rows.empty()) return;
  prefetch_start(rows.last_);
  if (rows.first_ != rows.last_) prefetch_start(rows.first_);
}

void TimelineCore::destroy(CacheNode& node) {
  auto& rows = static_cast<RowList&>(node);
  for (RowLink* row = rows.first_; row != nullptr;) free_row(*std::exchange(row, row->next_));
  rows.~RowList();
}

bool TimelineCore::pinned(const CacheNode& node) const {
  const auto& rows = static_cast<const RowList&>(node);
  for (const RowLink* row = rows.last_; row != nullptr; row = row->previous_) {
    if (row->mark != 0) return true;
  }
  return rows.held_rows_ > 0;
}

bool TimelineCore::leaves_rows(const CacheNode& node) {
  const auto& rows = static_cast<const RowList&>(node);
  shard_sweep_.note(expiry_of(rows.first_));
  return !rows.empty();
}

std::string TimelineCore::shard_bound(std::string_view key) const {
  std::string bound;
  timeline_prefix(bound, tag(), key);
  return bound;
}

void TimelineCore::key_of_row(std::string_view row_key, std::string& key) const {
  TimelineRowKey{row_key}.unescape(key);
}

}  // namespace millrace::detail
