#pragma once

#include <optional>

#include "millrace/state/key_value_space.hpp"
#include "millrace/state/timer_space.hpp"

namespace millrace::detail {

/// Finds the rows of a space in the order of their timestamps, which say when they are due. Postponing a row
/// costs nothing: its place in the queue is put right only when that place comes up.
template <class V>
class DueRows {
 public:
  using Entry = typename KeyValueSpace<V>::Entry;

  DueRows(Store& store, SpaceTag tag, KeyValueSpace<V>& rows) : rows_(rows), queue_(store, tag, &rows) {}

  /// Call before the row gets its new value.
  void set(Entry& row, Timestamp due) {
    if (!row.value || due < row.timestamp) {
      forget(row);
      queue_.set(due, row.key());
    }
    row.timestamp = due;
  }

  /// Call before the row is deleted.
  void forget(const Entry& row) {
    if (row.value) queue_.cancel(row.timestamp, row.key());
  }

  /// No row is due before this.
  [[nodiscard]] Timestamp next_due() const { return queue_.next_due(); }

  /// The first row that is due by `now`, which the caller must delete. Null if there is none.
  Entry* pop(Timestamp now) {
    while (const std::optional<Timer> place = queue_.pop(now)) {
      Entry& row = rows_.load(place->id);
      if (!row.value) continue;
      if (row.timestamp <= place->due) return &row;
      queue_.set(row.timestamp, place->id);
    }
    return nullptr;
  }

 private:
  KeyValueSpace<V>& rows_;
  TimerSpace queue_;
};

}  // namespace millrace::detail
