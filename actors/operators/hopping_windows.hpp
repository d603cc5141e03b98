#pragma once

#include <algorithm>
#include <utility>

#include "millrace/actors/operators/window_table.hpp"

// Windows of [start, start + size), whose starts are multiples of the advance, from 0.
namespace millrace::detail {

struct TumblingScheme {
  static constexpr bool takes_null_values = true;

  template <class K, class A, class Fold, class V>
  bool add(WindowTable<K, A>& table, Fold& fold, Item<K, V>& item) {
    table.observe(item.stamp);
    const Timestamp time = item.stamp.timestamp;
    const Timestamp start = time - (time % table.rules().size);
    if (start < table.clock().open_from()) return false;
    Timeline<A>& timeline = table.load(*item.key);
    TimelineRow<A>* row = timeline.find(start);
    table.update(row != nullptr ? *row : table.open(timeline, start), fold, item.key, std::move(item.value),
                 time);
    return true;
  }
};

struct HoppingScheme {
  static constexpr bool takes_null_values = true;

  template <class K, class A, class Fold, class V>
  bool add(WindowTable<K, A>& table, Fold& fold, const Item<K, V>& item) {
    table.observe(item.stamp);
    const Timestamp time = item.stamp.timestamp;
    const std::int64_t advance = table.rules().advance;
    const Timestamp open_from = table.clock().open_from();
    Timestamp start = first_start_from(std::max<Timestamp>(time - table.rules().size + 1, 0), advance);
    const bool is_on_time = start >= open_from;
    if (!is_on_time) {
      if (time - (time % advance) < open_from) return false;
      start = first_start_from(open_from, advance);
    }

    Timeline<A>& timeline = table.load(*item.key);
    for (TimelineRow<A>* next = timeline.lower_bound(start, 0);; start += advance) {
      TimelineRow<A>& row = next != nullptr && next->time == start ? *next : table.open(timeline, start);
      next = row.next();
      table.update(row, fold, item.key, item.value, time);
      if (time - start < advance) return is_on_time;
    }
  }

 private:
  static Timestamp first_start_from(Timestamp time, std::int64_t advance) {
    const std::int64_t past = time % advance;
    return past == 0 ? time : time + (advance - past);
  }
};

}  // namespace millrace::detail
