#pragma once

#include <chrono>
#include <string>

#include "millrace/actors/operators/expiring_aggregate.hpp"
#include "millrace/runtime/dsl/windowed_table.hpp"

namespace millrace {

/// A row is deleted when stream time reaches its timestamp plus `span`.
struct TimeToLive {
  template <class Rep, class Period>
  TimeToLive(std::chrono::duration<Rep, Period> given_span, std::chrono::milliseconds given_idle_timeout = {})
      : span(given_span), idle_timeout(given_idle_timeout) {}

  std::chrono::milliseconds span;
  /// As for windows: after this long without a record or lag, stream time runs on with the wall clock.
  std::chrono::milliseconds idle_timeout;
};

namespace detail {

/// `copies_input` says that the input is a table whose rows the aggregate stores unchanged.
OutputHandle add_expiring_aggregate(const std::string& kind, const TimeToLive& time_to_live,
                                    AggregateInputs inputs, const StoreArguments& store, bool copies_input,
                                    const OperatorSupplier<AnySerde, AnySerde, ExpiryRules>& supplier);

/// Adds an aggregate whose rows expire, with a fold for each input.
template <class K, class A, class Merge, class... Folds>
Table<K, A> add_timed_aggregate(const char* kind, const TimeToLive& time_to_live, AggregateInputs inputs,
                                FoldList<Folds...> folds, const Merge& /*merge*/, const std::string& name,
                                const StoreOptions<K, A>& options) {
  return Table<K, A>{add_expiring_aggregate(
      kind, time_to_live, inputs, {name, options}, (std::same_as<Folds, ReplaceFold<A>> && ...),
      {OperatorType<ExpiringAggregate<K, A, Folds...>>{}, std::move(folds)})};
}

}  // namespace detail

template <class K, class V>
Table<K, V> Table<K, V>::expire_after(const TimeToLive& time_to_live, const std::string& name,
                                      StoreOptions<K, V> options) const {
  options.value_serde = options.value_serde.otherwise(handle_.value_serde);
  return detail::add_timed_aggregate("table", time_to_live, {detail::make_aggregate_input<K, V>(handle_)},
                                     detail::FoldList<detail::ReplaceFold<V>>{}, detail::NoMerge{}, name,
                                     options);
}

}  // namespace millrace
