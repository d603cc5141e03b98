#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "millrace/actors/user_function.hpp"

// A fold adds one record to an aggregate, which is empty if the key has no row. Left empty, it is deleted.
//   using Input = V;
//   void operator()(const std::optional<K>& key, std::optional<V>&& value, std::optional<A>& aggregate);
// A value that is needed again, as in overlapping windows, is passed as const instead.
namespace millrace::detail {

template <class V>
struct CountFold {
  using Input = V;

  template <class K>
  void operator()(const std::optional<K>& /*key*/, const std::optional<V>& /*value*/,
                  std::optional<std::int64_t>& count) {
    count = count.value_or(0) + 1;
  }
};

template <class F, class V>
concept ReducesInPlace = std::invocable<F&, V&, V> && std::is_void_v<std::invoke_result_t<F&, V&, V>>;

/// F is `V(V so_far, V value)`, or `void(V& so_far, V value)`.
template <class F, class V>
concept Reducer =
    ReducesInPlace<F, V> ||
    (std::invocable<F&, V, V> && std::constructible_from<std::optional<V>, std::invoke_result_t<F&, V, V>>);

template <class V, class F>
struct ReduceFold {
  using Input = V;

  template <class K, class Value>
  void operator()(const std::optional<K>& /*key*/, Value&& value, std::optional<V>& so_far) {
    if (!so_far) {
      so_far = std::forward<Value>(value);
    } else if constexpr (ReducesInPlace<F, V>) {
      reducer(*so_far, value_argument<SecondSeesNull<F, V&, V>>(std::forward<Value>(value)));
    } else {
      // NOLINTBEGIN(bugprone-optional-value-conversion): the reducer may take an optional
      so_far = std::optional<V>{
          reducer(std::move(*so_far), value_argument<SecondSeesNull<F, V, V>>(std::forward<Value>(value)))};
      // NOLINTEND(bugprone-optional-value-conversion)
    }
  }

  F reducer;
};

template <class F, class K, class V, class A>
concept AggregatesInPlace = RecordFunction<F, K, V, A&> && std::is_void_v<ResultOf<F, K, V, A&>>;

/// F is `A([key,] value, A so_far)`, or `void([key,] value, A& so_far)`.
template <class F, class K, class V, class A>
concept Aggregator =
    AggregatesInPlace<F, K, V, A> ||
    (RecordFunction<F, K, V, A> && std::constructible_from<std::optional<A>, ResultOf<F, K, V, A>>);

template <class F, class K, class V, class A>
constexpr bool check_aggregator() {
  constexpr bool fits = Aggregator<F, K, V, A>;
  static_assert(
      fits,
      "the aggregator must be A([key,] value, A so_far), or void([key,] value, A& so_far), where A is the "
      "type of the initial value");
  return fits;
}

/// An initial aggregate is given as a value to copy, or as a function that makes one.
template <class Initial>
auto make_initial(Initial& initial) {
  if constexpr (std::invocable<Initial&>) {
    return Owned<std::invoke_result_t<Initial&>>(initial());
  } else {
    return Owned<Initial>(initial);
  }
}

template <class Initial>
using AggregateOf = decltype(make_initial(std::declval<Initial&>()));

template <class V, class Initial, class F>
struct AggregateFold {
  using Input = V;
  using A = AggregateOf<Initial>;

  template <class K, class Value>
  void operator()(const std::optional<K>& key, Value&& value, std::optional<A>& so_far) {
    if (!so_far) so_far.emplace(make_initial(initial));
    if constexpr (AggregatesInPlace<F, K, V, A>) {
      call(aggregator, key, std::forward<Value>(value), *so_far);
    } else {
      so_far = std::optional<A>{call(aggregator, key, std::forward<Value>(value), std::move(*so_far))};
    }
  }

  Initial initial;
  F aggregator;
};

/// The folds of an aggregate, one for each input port. A `std::tuple` would cost more compile time.
template <class Fold, class... Rest>
struct FoldList {
  static constexpr std::size_t size = 1 + sizeof...(Rest);

  explicit FoldList(Fold fold, Rest... others) : first(std::move(fold)), rest{std::move(others)...} {}

  /// Calls `visitor(fold)` with the fold of this port, and returns its result.
  template <class Visitor>
  auto visit(std::size_t port, Visitor visitor) {
    return port == 0 ? visitor(first) : rest.visit(port - 1, visitor);
  }

  Fold first;
  FoldList<Rest...> rest;
};

template <class Fold>
struct FoldList<Fold> {
  static constexpr std::size_t size = 1;

  template <class Visitor>
  auto visit(std::size_t /*port*/, Visitor visitor) {
    return visitor(first);
  }

  Fold first;
};

}  // namespace millrace::detail
