#pragma once

#include <string>

#include "millrace/actors/operators/foreign_key_join.hpp"
#include "millrace/runtime/dsl/join_setup.hpp"

namespace millrace {
namespace detail {

template <class F, class K, class L, class ForeignKey>
constexpr bool check_foreign_key() {
  if constexpr (check_function<F, K, const L&>()) {
    constexpr bool fits = std::same_as<Owned<ConstResultOf<F, K, L>>, ForeignKey>;
    static_assert(fits, "the foreign key must have the type of the other table's key");
    return fits;
  }
  return false;
}

/// The three operators of a foreign-key join, and the types of the records between them.
struct ForeignKeyJoinOperators {
  OperatorSupplier<AnySerde, AnySerde, WindowsKeptFor> subscribe;
  OperatorSupplier<AnySerde, AnySerde, AnySerde, WindowsKeptFor> respond;
  OperatorSupplier<AnySerde, AnySerde> resolve;
  /// Its key is the foreign key.
  const RecordType* request_type;
  const RecordType* reply_type;
  /// From `get_colocated_type`.
  const RecordType* left_type;
  const RecordType* right_type;
  /// Each makes the serde of a `WithForeignKey` of that side's values.
  PairSerdeFactory make_left_serde;
  PairSerdeFactory make_right_serde;
};

OutputHandle add_foreign_key_join(const OutputHandle& left, const OutputHandle& right,
                                  const JoinArguments& join, const ForeignKeyJoinOperators& operators);

template <JoinKind Kind, class K, class L, class ForeignKey, class R, class KeyF, class F>
auto join_by_foreign_key(const Table<K, L>& left_table, const Table<ForeignKey, R>& right_table,
                         KeyF foreign_key, F joiner, const std::string& name,
                         const JoinOptions<K, L, R>& options) {
  if constexpr (check_foreign_key<KeyF, K, L, ForeignKey>() &&
                check_join<F, Kind, K, K, const std::optional<L>&, R>()) {
    using Resolver = Resolve<Kind, K, L, R, F>;
    const OutputHandle left = get_latest_updates(left_table);
    const OutputHandle right = get_latest_updates(right_table);
    return Table<K, typename Resolver::Result>{add_foreign_key_join(
        left, right, {Kind, name, options},
        {.subscribe = {OperatorType<Subscribe<K, L, ForeignKey, KeyF>>{}, std::move(foreign_key)},
         .respond = OperatorType<Respond<K, ForeignKey, R>>{},
         .resolve = {OperatorType<Resolver>{}, std::move(joiner)},
         .request_type = &get_record_type<ForeignKey, Request>(),
         .reply_type = &get_record_type<K, WithForeignKey<R>>(),
         .left_type = get_colocated_type<K, L>(),
         .right_type = get_colocated_type<ForeignKey, R>(),
         .make_left_serde = make_both_serde<std::string, L>,
         .make_right_serde = make_both_serde<std::string, R>})};
  } else {
    return left_table;
  }
}

}  // namespace detail

template <class K, class V>
template <class ForeignKey, class R, class KeyF, class F>
auto Table<K, V>::foreign_key_join(const Table<ForeignKey, R>& other, KeyF foreign_key, F joiner,
                                   const std::string& name, const JoinOptions<K, V, R>& options) const {
  return detail::join_by_foreign_key<detail::JoinKind::inner>(*this, other, std::move(foreign_key),
                                                              std::move(joiner), name, options);
}

template <class K, class V>
template <class ForeignKey, class R, class KeyF, class F>
auto Table<K, V>::foreign_key_left_join(const Table<ForeignKey, R>& other, KeyF foreign_key, F joiner,
                                        const std::string& name, const JoinOptions<K, V, R>& options) const {
  return detail::join_by_foreign_key<detail::JoinKind::left>(*this, other, std::move(foreign_key),
                                                             std::move(joiner), name, options);
}

}  // namespace millrace
