#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>

#include "millrace/actors/operators/suppress.hpp"
#include "millrace/runtime/dsl/table.hpp"

namespace millrace {

/// Sends only each window's final result, by the grace and idle timeout of the windows upstream.
struct UntilWindowCloses {
  /// The task fails if more windows than this wait in one partition.
  std::optional<std::int64_t> max_records{};
};

enum class WhenFull : std::uint8_t { emit_early, fail };

/// Sends a key's latest update once stream time is `limit` past the first that is waiting.
struct UntilTimeLimit {
  std::chrono::milliseconds limit{};
  /// The most keys that wait in one partition.
  std::optional<std::int64_t> max_records{};
  WhenFull when_full = WhenFull::emit_early;
  /// As for windows: after this long without a record or lag, stream time runs on with the wall clock.
  std::chrono::milliseconds idle_timeout{};
};

namespace detail {

using SuppressSupplier = OperatorSupplier<AnySerde, AnySerde, SuppressRules>;

/// Returns `table` itself if it has only final results. Throws SetupError for options that are invalid after
/// `table`.
OutputHandle add_suppress(const OutputHandle& table, const UntilWindowCloses& until,
                          const StoreArguments& store, const SuppressSupplier& supplier);
OutputHandle add_suppress(const OutputHandle& table, const UntilTimeLimit& until, const StoreArguments& store,
                          const SuppressSupplier& supplier);

}  // namespace detail

template <class K, class V>
template <class Until>
Table<K, V> Table<K, V>::suppress(const Until& until, const std::string& name,
                                  const StoreOptions<K, V>& options) const {
  constexpr bool fits = std::same_as<Until, UntilTimeLimit> ||
                        (std::same_as<Until, UntilWindowCloses> && detail::is_windowed<K>);
  static_assert(fits, "suppress takes UntilTimeLimit or, on a windowed table, UntilWindowCloses");
  if constexpr (fits) {
    const detail::OutputHandle output =
        detail::add_suppress(handle_, until, {name, options}, detail::OperatorType<detail::Suppress<K, V>>{});
    return output.link.node == handle_.link.node ? *this : Table{output};
  } else {
    return *this;
  }
}

}  // namespace millrace
