#pragma once

#include <algorithm>

#include "millrace/actors/async/blocking_pool.hpp"
#include "millrace/actors/async/map_async.hpp"
#include "millrace/runtime/dsl/stream_steps.hpp"

namespace millrace {
namespace detail {

/// Throws SetupError for invalid `options`.
OutputHandle add_async_operator(const OutputHandle& input, const char* kind, const AsyncOptions& options,
                                const OperatorSupplier<AsyncOptions>& supplier);

template <class OutV, class K, class V, class Start>
Stream<K, OutV> add_async_map(const Stream<K, V>& input, const char* kind, const AsyncOptions& options,
                              Start start) {
  return Stream<K, OutV>{add_async_operator(input.get_handle(), kind, options,
                                            {OperatorType<MapAsync<K, V, OutV, Start>>{}, std::move(start)})};
}

}  // namespace detail

template <class K, class V>
template <class OutV, class F>
Stream<K, OutV> Stream<K, V>::map_async(F function, const AsyncOptions& options) const {
  constexpr bool fits = detail::RecordFunction<F, K, const V&, Reply<OutV>> && std::copy_constructible<F>;
  static_assert(fits,
                "map_async<T> needs a copyable function of (key, value, Reply<T>) or (value, Reply<T>)");
  static_assert(std::same_as<detail::Owned<OutV>, OutV>,
                "map_async's output type must own its data and be no std::optional");
  if constexpr (fits) {
    return detail::add_async_map<OutV>(*this, "map_async", options,
                                       detail::StartAsync<K, V, OutV, F>{std::move(function)});
  } else {
    return Stream<K, OutV>{handle_};
  }
}

template <class K, class V>
template <class F>
auto Stream<K, V>::map_blocking(F function, const AsyncOptions& options) const {
  constexpr bool copyable = detail::is_copyable<K>() && detail::is_copyable<V>();
  static_assert(copyable, "map_blocking gives each attempt a copy of the record, so it must be copyable");
  if constexpr (copyable && detail::check_function<F, K, V>()) {
    using Start = detail::StartBlocking<K, V, F>;
    AsyncOptions capped = options;
    capped.max_in_flight = std::min(options.max_in_flight, options.threads);
    return detail::add_async_map<typename Start::Value>(*this, "map_blocking", capped,
                                                        Start{std::move(function), options.threads});
  } else {
    return *this;
  }
}

}  // namespace millrace
