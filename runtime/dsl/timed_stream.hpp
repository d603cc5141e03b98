#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "millrace/runtime/dsl/expiring_table.hpp"
#include "millrace/runtime/dsl/grouped_stream.hpp"
#include "millrace/runtime/dsl/windowed_table.hpp"

namespace millrace {

/// A grouped stream whose aggregates are bounded in time. If `Timing` is a kind of windows, each is a
/// WindowedTable; if it is a TimeToLive, a `Table<K, A>`. Functions are as for GroupedStream. In
/// tumbling, hopping and session windows, null values are aggregated too.
template <class K, class V, class Timing>
class TimedStream {
 public:
  TimedStream(detail::OutputHandle handle, Timing timing)
      : handle_(std::move(handle)), timing_(std::move(timing)) {}

  auto count(const std::string& name = {}, const StoreOptions<K, std::int64_t>& options = {}) const {
    return table("count", detail::CountFold<V>{}, detail::ReduceFold<std::int64_t, std::plus<>>{}, name,
                 options);
  }

  /// The reducer merges sessions too.
  template <class F>
  auto reduce(F reducer, const std::string& name = {}, StoreOptions<K, V> options = {}) const {
    constexpr bool fits =
        detail::Reducer<F, V> &&
        (!detail::overlap<Timing> || std::invocable<F&, V&, const V&> || std::invocable<F&, V, const V&>);
    static_assert(fits,
                  "the reducer must be V(V so_far, const V& value), or void(V& so_far, const V& value)");
    if constexpr (fits) {
      options.value_serde = options.value_serde.otherwise(handle_.value_serde);
      const detail::ReduceFold<V, F> fold{std::move(reducer)};
      return table("reduce", fold, fold, name, options);
    } else {
      return Table<K, V>{handle_};
    }
  }

  template <class Initial, class F, class A = detail::AggregateOf<Initial>>
    requires(!detail::are_sessions<Timing>)
  auto aggregate(Initial initial, F aggregator, const std::string& name = {},
                 const StoreOptions<K, A>& options = detail::default_options<StoreOptions<K, A>, A>()) const {
    if constexpr (detail::check_aggregator_in<Timing, F, K, V, A>()) {
      return table("aggregate",
                   detail::AggregateFold<V, Initial, F>{std::move(initial), std::move(aggregator)},
                   detail::NoMerge{}, name, options);
    } else {
      return Table<K, V>{handle_};
    }
  }

  /// The merger is `A([key,] A so_far, A other)`, or `void(A& so_far, A other)`. It gets a fresh initial
  /// value and each session that a record joins, oldest first; then the aggregator gets the record.
  template <class Initial, class F, class Merger = detail::NoMerge, class A = detail::AggregateOf<Initial>>
    requires detail::are_sessions<Timing>
  auto aggregate(Initial initial, F aggregator, Merger merger = {}, const std::string& name = {},
                 const StoreOptions<K, A>& options = detail::default_options<StoreOptions<K, A>, A>()) const {
    if constexpr (detail::check_aggregator<F, K, V, A>() && detail::check_merger<Merger, K, A>()) {
      const detail::AggregateFold<V, Initial, F> fold{initial, std::move(aggregator)};
      return table("aggregate", fold,
                   detail::InitialMerge<Initial, Merger>{std::move(initial), std::move(merger)}, name,
                   options);
    } else {
      return Table<K, V>{handle_};
    }
  }

 private:
  template <class Fold, class Merge, class A>
  auto table(const char* kind, const Fold& fold, const Merge& merge, const std::string& name,
             const StoreOptions<K, A>& options) const {
    return detail::add_timed_aggregate(kind, timing_, {detail::make_aggregate_input<K, V>(handle_)},
                                       detail::FoldList<Fold>{fold}, merge, name, options);
  }

  detail::OutputHandle handle_;
  Timing timing_;
};

template <class K, class V>
template <class Windows>
auto GroupedStream<K, V>::windowed_by(const Windows& windows) const {
  if constexpr (detail::check_windows<Windows>()) {
    return TimedStream<K, V, Windows>{handle_, windows};
  } else {
    return *this;
  }
}

template <class K, class V>
TimedStream<K, V, TimeToLive> GroupedStream<K, V>::expire_after(const TimeToLive& time_to_live) const {
  return {handle_, time_to_live};
}

}  // namespace millrace
