#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "millrace/actors/operators/folds.hpp"
#include "millrace/actors/operators/window_table.hpp"

// A merge adds one session's aggregate to a new session's, which is empty at first:
//   void operator()(const std::optional<K>& key, std::optional<A>&& session, std::optional<A>& merged);
// A ReduceFold is one.
namespace millrace::detail {

template <class F, class K, class A>
concept SessionMerger = Reducer<F, A> || std::is_invocable_r_v<std::optional<A>, F&, const K&, A, A>;

/// Merges into a fresh initial value, as Kafka Streams does.
template <class Initial, class F>
struct InitialMerge {
  template <class K, class A>
  void operator()(const std::optional<K>& key, std::optional<A>&& session, std::optional<A>& merged) {
    if (!merged) merged.emplace(make_initial(initial));
    if constexpr (Reducer<F, A>) {
      ReduceFold<A, F&>{merger}(key, std::move(session), merged);
    } else {
      merged = std::optional<A>{merger(*key, std::move(*merged), std::move(*session))};
    }
  }

  Initial initial;
  F merger;
};

/// A record joins every session within the gap of it into one. Rows have the end as time and as timestamp,
/// and the start as sub.
template <class Merge>
struct SessionScheme {
  static constexpr bool takes_null_values = true;

  template <class K, class A, class Fold, class V>
  bool add(WindowTable<K, A>& table, Fold& fold, Item<K, V>& item) {
    using Row = TimelineRow<A>;
    const WindowRules& rules = table.rules();
    // A suppress downstream has sent these sessions, although the last of them is open for 1 ms more.
    const Timestamp final_up_to = *rules.is_awaited ? shifted(table.clock().now(), -rules.open_for) : no_time;
    table.observe(item.stamp);

    const Timestamp time = item.stamp.timestamp;
    Timeline<A>& timeline = table.load(*item.key);
    Row* const first = timeline.lower_bound(time - rules.size);
    Row* beyond = first;
    Timestamp start = time;
    Timestamp end = time;
    for (; beyond != nullptr && beyond->sub <= shifted(time, rules.size); beyond = beyond->next()) {
      start = std::min(start, beyond->sub);
      end = std::max(end, beyond->time);
    }
    if (end < table.clock().open_from() || (first != beyond && first->time <= final_up_to)) return false;

    std::optional<A> merged;
    Row* kept = nullptr;
    for (Row* next = first; next != beyond;) {
      Row& old = *std::exchange(next, next->next());
      if (old.sub != start || old.time != end) table.rows().check_transferable(old);
      table.will_change(old);
      merge(item.key, std::move(old.value), merged);
      if (old.sub == start && old.time == end) {
        kept = &old;
        if (start != end) table.retract(old);
      } else {
        table.remove(old);
      }
    }
    fold(item.key, std::move(item.value), merged);

    Row& row = kept != nullptr ? *kept : table.open(timeline, end, start);
    row.value = std::move(merged);
    row.timestamp = end;
    table.changed(row);
    return true;
  }

  Merge merge;
};

}  // namespace millrace::detail
