#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "millrace/actors/operators/window_table.hpp"

namespace millrace::detail {

/// Puts one record into sliding windows, which include both ends. There is a window for each distinct set of
/// records: one that ends at each record and, once it holds any, one that starts just after it. Windows that
/// would start below 0 are the one that starts at 0. Updates come in Kafka Streams' order.
template <class K, class A, class Fold, class V>
class SlidingInsertion {
 public:
  SlidingInsertion(WindowTable<K, A>& table, Fold& fold, const Item<K, V>& item)
      : table_(table),
        fold_(fold),
        item_(item),
        timeline_(table.load(*item.key)),
        time_(item.stamp.timestamp),
        size_(table.rules().size) {}

  void insert() { time_ < size_ ? insert_early() : insert_ordinary(); }

 private:
  using Row = TimelineRow<A>;

  void insert_ordinary() {
    const Timestamp own_start = time_ - size_;
    Row* row = timeline_.floor(time_);
    if (row != nullptr && row->time > own_start) note_later_records(*row);
    while (row != nullptr && row->time > own_start) add_to(*std::exchange(row, row->previous()));

    Row* const own = row != nullptr && row->time == own_start ? std::exchange(row, row->previous()) : nullptr;
    // The last window to end before the record, whose newest record is thus the preceding one.
    const Row* const before = row != nullptr && row->time >= own_start - size_ ? row : nullptr;
    if (own != nullptr) {
      const Timestamp newest = own->timestamp;
      add_to(*own);
      if (newest == time_) return;  // an earlier record of the same time made all the windows
      if (before == nullptr) open_after(newest);
    }
    if (before != nullptr) open_after(before->timestamp);
    if (own == nullptr && is_open(own_start)) {
      Row* const just_made = timeline_.find(own_start);  // then Kafka Streams sends it twice
      Row& made = just_made != nullptr ? *just_made : table_.open(timeline_, own_start);
      made.value =
          before != nullptr && before->timestamp >= own_start ? copy_aggregate(*before) : std::nullopt;
      add_to(made);
    }
    open_for_later_records();
  }

  void insert_early() {
    if (const Row* last = timeline_.floor(time_)) note_later_records(*last);
    for (Row* row = timeline_.upper_bound(0); row != nullptr && row->time <= time_;) {
      add_to(*std::exchange(row, row->next()));
    }
    open_for_later_records();
    Row* first = timeline_.find(0);
    if (first != nullptr && first->timestamp < time_) open_after(first->timestamp);
    if (is_open(0)) add_to(first != nullptr ? *first : table_.open(timeline_, 0));
  }

  [[nodiscard]] bool is_open(Timestamp start) const { return start >= table_.clock().open_from(); }

  [[nodiscard]] std::optional<A> copy_aggregate(const Row& row) const {
    table_.rows().check_transferable(row);
    return table_.copy_of(row);
  }

  void add_to(Row& row) {
    if (is_open(row.time)) table_.update(row, fold_, item_.key, item_.value, time_);
  }

  /// The window that starts just after the preceding record, if this record is its first.
  void open_after(Timestamp preceding) {
    const Timestamp start = preceding + 1;
    if (start >= time_ - size_ && is_open(start) && timeline_.find(start) == nullptr) {
      add_to(table_.open(timeline_, start));
    }
  }

  /// Takes the last window to start by the record's time, before the record is added to it.
  void note_later_records(const Row& row) {
    if (row.timestamp <= time_ || timeline_.find(time_ + 1) != nullptr) return;
    later_ = copy_aggregate(row);
    later_timestamp_ = row.timestamp;
  }

  void open_for_later_records() {
    if (!later_) return;
    Row& row = table_.open(timeline_, time_ + 1);
    row.value = std::move(later_);
    row.timestamp = later_timestamp_;
    table_.changed(row);
  }

  WindowTable<K, A>& table_;
  Fold& fold_;
  const Item<K, V>& item_;
  Timeline<A>& timeline_;
  Timestamp time_;
  std::int64_t size_;
  std::optional<A> later_;
  Timestamp later_timestamp_ = no_time;
};

struct SlidingScheme {
  static constexpr bool takes_null_values = false;

  template <class K, class A, class Fold, class V>
  bool add(WindowTable<K, A>& table, Fold& fold, const Item<K, V>& item) {
    table.observe(item.stamp);
    const Timestamp open_from = table.clock().open_from();
    if (item.stamp.timestamp < open_from) return false;
    SlidingInsertion<K, A, Fold, V>{table, fold, item}.insert();
    return std::max<Timestamp>(item.stamp.timestamp - table.rules().size, 0) >= open_from;
  }
};

}  // namespace millrace::detail
