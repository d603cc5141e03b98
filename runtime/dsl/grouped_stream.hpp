#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "millrace/runtime/dsl/plain_aggregate.hpp"

namespace millrace {

template <class K, class V, class Timing>
class TimedStream;

/// Declares that a function's result depends neither on the order of its inputs nor on how they are grouped,
/// so that partial results may be combined before a repartition.
template <class F>
struct Commutative {
  F function;
};

template <class F>
Commutative<F> commutative(F function) {
  return {std::move(function)};
}

/// A stream whose records are about to be aggregated by key. Records with a null key or value are dropped and
/// counted. Each result is a table, kept in a store that can be queried by `name`. A handle, like Stream.
template <class K, class V>
class GroupedStream {
 public:
  explicit GroupedStream(detail::OutputHandle handle) : handle_(std::move(handle)) {}

  /// Each task counts its own records first, and repartitions only the results.
  Table<K, std::int64_t> count(const std::string& name = {},
                               const StoreOptions<K, std::int64_t>& options = {}) const {
    return Table<K, std::int64_t>{detail::add_count<K, V>(handle_, name, options)};
  }

  /// The reducer is `V(V so_far, V value)`, or `void(V& so_far, V value)`. Returning a null deletes the row.
  template <class F>
  Table<K, V> reduce(F reducer, const std::string& name = {}, StoreOptions<K, V> options = {}) const {
    static_assert(detail::holds<detail::Reducer<F, V>>,
                  "the reducer must be V(V so_far, V value), or void(V& so_far, V value)");
    options.value_serde = options.value_serde.otherwise(handle_.value_serde);
    if constexpr (detail::Reducer<F, V>) {
      return Table<K, V>{
          detail::add_fold("reduce", handle_, detail::ReduceFold<V, F>{std::move(reducer)}, name, options)};
    } else {
      return Table<K, V>{handle_};
    }
  }

  /// Like `reduce`, but each task reduces its own records first, and repartitions only the results.
  template <class F>
  Table<K, V> reduce(Commutative<F> reducer, const std::string& name = {},
                     StoreOptions<K, V> options = {}) const {
    options.value_serde = options.value_serde.otherwise(handle_.value_serde);
    return Table<K, V>{detail::add_commutative_fold("reduce", handle_,
                                                    detail::ReduceFold<V, F>{reducer.function},
                                                    std::move(reducer.function), name, options)};
  }

  /// `initial` is a value, or a function that makes one. The aggregator is `A([key,] value, A so_far)`, or
  /// `void([key,] value, A& so_far)`. Returning a null deletes the row.
  template <class Initial, class F, class A = detail::AggregateOf<Initial>>
  Table<K, A> aggregate(
      Initial initial, F aggregator, const std::string& name = {},
      const StoreOptions<K, A>& options = detail::default_options<StoreOptions<K, A>, A>()) const {
    if constexpr (detail::check_aggregator<F, K, V, A>()) {
      return Table<K, A>{detail::add_fold(
          "aggregate", handle_,
          detail::AggregateFold<V, Initial, F>{std::move(initial), std::move(aggregator)}, name, options)};
    } else {
      return Table<K, A>{handle_};
    }
  }

  /// Like `aggregate`, but each task aggregates its own records first. The merger is a reducer of aggregates.
  template <class Initial, class F, class Merger, class A = detail::AggregateOf<Initial>>
  Table<K, A> aggregate(
      Initial initial, F aggregator, Commutative<Merger> merger, const std::string& name = {},
      const StoreOptions<K, A>& options = detail::default_options<StoreOptions<K, A>, A>()) const {
    if constexpr (detail::check_aggregator<F, K, V, A>()) {
      return Table<K, A>{detail::add_commutative_fold(
          "aggregate", handle_,
          detail::AggregateFold<V, Initial, F>{std::move(initial), std::move(aggregator)},
          std::move(merger.function), name, options)};
    } else {
      return Table<K, A>{handle_};
    }
  }

  // In timed_stream.hpp

  /// Aggregates in `TumblingWindows`, `HoppingWindows`, `SlidingWindows` or `SessionWindows`.
  template <class Windows>
  auto windowed_by(const Windows& windows) const;
  /// Deletes an aggregate that has outlived its time, so that its key's next record starts afresh.
  TimedStream<K, V, TimeToLive> expire_after(const TimeToLive& time_to_live) const;

  /// Begins a Cogroup with this stream. The aggregator is as for `aggregate`. In cogroup.hpp.
  template <class F>
  auto cogroup(F aggregator) const;

  [[nodiscard]] const detail::OutputHandle& get_handle() const { return handle_; }

 private:
  detail::OutputHandle handle_;
};

template <class K, class V>
GroupedStream<K, V> Stream<K, V>::group_by_key(const Serdes<K, V>& serdes) const {
  return GroupedStream<K, V>{detail::override_serdes(handle_, serdes.key_serde, serdes.value_serde)};
}

template <class K, class V>
template <class F>
auto Stream<K, V>::group_by(F function) const {
  return select_key(std::move(function)).group_by_key();
}

}  // namespace millrace
