#pragma once

#include <string>

#include "millrace/actors/operators/stream_table_join.hpp"
#include "millrace/runtime/dsl/join_setup.hpp"

namespace millrace {
namespace detail {

/// Refers to the two sides of a stream-table join. Use it only as a function argument.
struct StreamTableInputs {
  const OutputHandle* stream;
  const RecordType* stream_type;
  const OutputHandle* table;
  /// From `get_colocated_type`.
  const RecordType* table_type;
  /// Empty unless the table is versioned.
  std::optional<std::int64_t> history_ms;
  /// As in LookupOptions.
  std::chrono::milliseconds grace;
  std::chrono::milliseconds idle_timeout;
};

/// Adds the operator of `versioned_join` if the table is versioned, and otherwise that of `current_join`.
OutputHandle add_stream_table_join(
    const StreamTableInputs& inputs, const JoinArguments& join,
    const OperatorSupplier<AnySerde, AnySerde, WindowsKeptFor>& current_join,
    const OperatorSupplier<AnySerde, AnySerde, AnySerde, AsOfSpans>& versioned_join);

template <JoinKind Kind, class K, class V, class TableK, class R, class F>
auto join_table(const Stream<K, V>& stream, const Table<TableK, R>& table, F joiner, const std::string& name,
                const LookupOptions<K, V, R>& options) {
  if constexpr (check_join<F, Kind, K, TableK, std::optional<V>, R>()) {
    using Join = StreamTableJoin<Kind, K, V, R, F>;
    F joiner_copy = joiner;
    return Stream<K, typename Join::Result>{add_stream_table_join(
        {&stream.get_handle(), &get_record_type<K, V>(), &table.get_handle(), get_colocated_type<K, R>(),
         table.history_ms(), options.grace, options.idle_timeout},
        {Kind, name, options}, {OperatorType<Join>{}, std::move(joiner_copy)},
        {OperatorType<AsOfJoin<Kind, K, V, R, F>>{}, std::move(joiner)})};
  } else {
    return stream;
  }
}

}  // namespace detail

template <class K, class V>
template <class TableK, class R, class F>
auto Stream<K, V>::join(const Table<TableK, R>& table, F joiner, const std::string& name,
                        const LookupOptions<K, V, R>& options) const {
  return detail::join_table<detail::JoinKind::inner>(*this, table, std::move(joiner), name, options);
}

template <class K, class V>
template <class TableK, class R, class F>
auto Stream<K, V>::left_join(const Table<TableK, R>& table, F joiner, const std::string& name,
                             const LookupOptions<K, V, R>& options) const {
  return detail::join_table<detail::JoinKind::left>(*this, table, std::move(joiner), name, options);
}

}  // namespace millrace
