#pragma once

#include <string>

#include "millrace/actors/operators/table_join.hpp"
#include "millrace/runtime/dsl/join_setup.hpp"

namespace millrace {
namespace detail {

/// `left_type` and `right_type` are from `get_colocated_type`.
OutputHandle add_table_join(const OutputHandle& left, const OutputHandle& right, const JoinArguments& join,
                            const RecordType* left_type, const RecordType* right_type,
                            PairSerdeFactory make_pair_serde,
                            const OperatorSupplier<AnySerde, AnySerde, WindowsKeptFor>& supplier);

template <JoinKind Kind, class K, class L, class OtherK, class R, class F>
auto join_tables(const Table<K, L>& left_table, const Table<OtherK, R>& right_table, F joiner,
                 const std::string& name, const JoinOptions<K, L, R>& options) {
  if constexpr (check_join<F, Kind, K, OtherK, const std::optional<L>&, R>()) {
    using Join = TableJoin<Kind, K, L, R, F>;
    const OutputHandle left = get_latest_updates(left_table);
    const OutputHandle right = get_latest_updates(right_table);
    return Table<K, typename Join::Result>{add_table_join(
        left, right, {Kind, name, options}, get_colocated_type<K, L>(), get_colocated_type<K, R>(),
        make_row_pair_serde<L, R>, {OperatorType<Join>{}, std::move(joiner)})};
  } else {
    return left_table;
  }
}

}  // namespace detail

template <class K, class V>
template <class OtherK, class R, class F>
auto Table<K, V>::join(const Table<OtherK, R>& other, F joiner, const std::string& name,
                       const JoinOptions<K, V, R>& options) const {
  return detail::join_tables<detail::JoinKind::inner>(*this, other, std::move(joiner), name, options);
}

template <class K, class V>
template <class OtherK, class R, class F>
auto Table<K, V>::left_join(const Table<OtherK, R>& other, F joiner, const std::string& name,
                            const JoinOptions<K, V, R>& options) const {
  return detail::join_tables<detail::JoinKind::left>(*this, other, std::move(joiner), name, options);
}

template <class K, class V>
template <class OtherK, class R, class F>
auto Table<K, V>::outer_join(const Table<OtherK, R>& other, F joiner, const std::string& name,
                             const JoinOptions<K, V, R>& options) const {
  return detail::join_tables<detail::JoinKind::outer>(*this, other, std::move(joiner), name, options);
}

}  // namespace millrace
