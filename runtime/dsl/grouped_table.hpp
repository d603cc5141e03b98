#pragma once

#include <cstdint>
#include <string>

#include "millrace/actors/operators/regroup.hpp"
#include "millrace/runtime/dsl/grouped_stream.hpp"
#include "millrace/runtime/dsl/join_setup.hpp"

namespace millrace {
namespace detail {

/// Calls a table's `group_by` function, which returns a pair of group key and value, or only the group key.
template <class K, class V, class F>
struct Grouping {
  auto operator()(Item<K, V>& row) {
    using Result = ConstResultOf<F, K, V>;
    decltype(auto) result = call(function, row.key, std::as_const(row.value));
    if constexpr (KeyValuePair<Result>) {
      // A pair that is returned by reference is part of the row, and is copied.
      std::decay_t<Result> pair = std::forward<Result>(result);
      return Both<KeyOf<Result>, ValueOf<Result>>{
          std::optional<KeyOf<Result>>{std::forward<decltype(pair.first)>(pair.first)},
          std::optional<ValueOf<Result>>{std::forward<decltype(pair.second)>(pair.second)}};
    } else {
      return Both<Owned<Result>, V>{std::optional<Owned<Result>>{std::forward<Result>(result)},
                                    std::move(row.value)};
    }
  }

  F function;
};

/// Refers to the rows of a grouped table, and to the operators that aggregate them. Use it only as a function
/// argument.
struct TableAggregate {
  const OutputHandle* rows;
  const SerdeType* row_key_type;
  /// The serdes that `with_serdes` chose, or that are inherited. Each may be empty.
  const AnySerde* group_key_serde;
  SerdeOption member;
  OperatorSupplier<AnySerde, AnySerde, AnySerde, WindowsKeptFor> regroup;
  /// Of the records that `regroup` emits.
  const RecordType* change_type;
  PairSerdeFactory make_change_serde;
  AggregateSupplier aggregate;
};

OutputHandle add_table_aggregate(const char* kind, const StoreArguments& store,
                                 const TableAggregate& aggregate);

}  // namespace detail

/// A table whose rows are about to be aggregated by group. When a row changes, its old value is subtracted
/// from its old group before its new value is added to its new one. A row with a null group key or value is
/// in no group, and is counted as dropped. Each result is kept in a store that can be queried by `name`.
template <class RowKey, class Row, class Grouping>
class GroupedTable {
  using Membership = std::invoke_result_t<Grouping&, detail::Item<RowKey, Row>&>;
  using K = typename decltype(Membership::first)::value_type;
  using V = typename decltype(Membership::second)::value_type;

 public:
  GroupedTable(detail::OutputHandle rows, Grouping grouping)
      : rows_(std::move(rows)), grouping_(std::move(grouping)) {
    if constexpr (std::same_as<V, Row>) serdes_.value_serde = rows_.value_serde;
  }

  /// Chooses how the group keys and the grouped values are stored and repartitioned.
  [[nodiscard]] GroupedTable with_serdes(const Serdes<K, V>& serdes) const {
    GroupedTable chosen = *this;
    chosen.serdes_ = {serdes.key_serde, serdes.value_serde.otherwise(serdes_.value_serde)};
    return chosen;
  }

  /// A group that becomes empty keeps its row, with 0.
  Table<K, std::int64_t> count(const std::string& name = {},
                               const StoreOptions<K, std::int64_t>& options = {}) const {
    const auto presence = [grouping = grouping_](detail::Item<RowKey, Row>& row) mutable {
      Membership membership = grouping(row);
      return detail::Both<K, bool>{std::move(membership.first),
                                   membership.second ? std::optional{true} : std::nullopt};
    };
    const auto uncount = [](const auto& /*key*/, auto&& /*value*/, std::optional<std::int64_t>& count) {
      --*count;
    };
    return add_aggregate("count", presence, Serde<bool>{}, detail::CountFold<bool>{}, uncount, name, options);
  }

  /// Both functions are reducers, as `GroupedStream::reduce` takes.
  template <class Adder, class Subtractor>
  Table<K, V> reduce(Adder adder, Subtractor subtractor, const std::string& name = {},
                     StoreOptions<K, V> options = {}) const {
    constexpr bool fit = detail::Reducer<Adder, V> && detail::Reducer<Subtractor, V>;
    static_assert(fit,
                  "the adder and the subtractor must be V(V so_far, V value), or void(V& so_far, V value)");
    options.value_serde = options.value_serde.otherwise(serdes_.value_serde);
    if constexpr (fit) {
      return add_aggregate("reduce", grouping_, serdes_.value_serde.otherwise(options.value_serde),
                           detail::ReduceFold<V, Adder>{std::move(adder)},
                           detail::ReduceFold<V, Subtractor>{std::move(subtractor)}, name, options);
    } else {
      return Table<K, V>{rows_};
    }
  }

  /// Both functions are aggregators, as `GroupedStream::aggregate` takes.
  template <class Initial, class Adder, class Subtractor, class A = detail::AggregateOf<Initial>>
  Table<K, A> aggregate(
      Initial initial, Adder adder, Subtractor subtractor, const std::string& name = {},
      const StoreOptions<K, A>& options = detail::default_options<StoreOptions<K, A>, A>()) const {
    if constexpr (detail::check_aggregator<Adder, K, V, A>() &&
                  detail::check_aggregator<Subtractor, K, V, A>()) {
      detail::AggregateFold<V, Initial, Adder> add{initial, std::move(adder)};
      return add_aggregate(
          "aggregate", grouping_, serdes_.value_serde, std::move(add),
          detail::AggregateFold<V, Initial, Subtractor>{std::move(initial), std::move(subtractor)}, name,
          options);
    } else {
      return Table<K, A>{rows_};
    }
  }

 private:
  template <class F, class Member, class Add, class Subtract, class A>
  Table<K, A> add_aggregate(const char* kind, F grouping, const Serde<Member>& member_serde, Add add,
                            Subtract subtract, const std::string& name,
                            const StoreOptions<K, A>& options) const {
    using Fold = detail::ChangeFold<Add, Subtract>;
    return Table<K, A>{detail::add_table_aggregate(
        kind, {name, options},
        {.rows = &rows_,
         .row_key_type = &detail::serde_type<RowKey>,
         .group_key_serde = &serdes_.key_serde,
         .member = member_serde,
         .regroup = {detail::OperatorType<detail::Regroup<RowKey, Row, K, Member, F>>{}, std::move(grouping)},
         .change_type = &detail::get_record_type<K, detail::Change<Member>>(),
         .make_change_serde = detail::make_both_serde<Member, Member>,
         .aggregate = {detail::OperatorType<detail::Aggregate<K, A, Fold>>{},
                       detail::FoldList<Fold>{{std::move(add), std::move(subtract)}}}})};
  }

  detail::OutputHandle rows_;
  Grouping grouping_;
  Serdes<K, V> serdes_{};
};

template <class K, class V>
template <class F>
auto Table<K, V>::group_by(F function) const {
  if constexpr (detail::check_function<F, K, const V&>()) {
    return GroupedTable<K, V, detail::Grouping<K, V, F>>{detail::get_latest_updates(*this),
                                                         {std::move(function)}};
  } else {
    return to_stream().group_by_key();
  }
}

}  // namespace millrace
