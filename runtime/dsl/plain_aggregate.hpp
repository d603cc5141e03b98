#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>

#include "millrace/actors/operators/aggregate.hpp"
#include "millrace/actors/operators/combine.hpp"
#include "millrace/runtime/dsl/aggregate_inputs.hpp"
#include "millrace/runtime/dsl/table.hpp"

// How an aggregate that has no windows and never expires is added to a topology.
namespace millrace::detail {

/// Its parameters are the serdes of the keys and of the aggregates.
using AggregateSupplier = OperatorSupplier<AnySerde, AnySerde>;

OutputHandle add_plain_aggregate(const char* kind, AggregateInputs inputs, const StoreArguments& store,
                                 const AggregateSupplier& supplier);

/// The operators of an aggregate whose partial results can be merged.
struct CommutativeOperators {
  /// Folds the records of an input that needs no repartition.
  AggregateSupplier aggregate;
  /// Otherwise this folds each task's records before the repartition, and `merge` folds its results after it.
  OperatorSupplier<AnySerde> combine;
  AggregateSupplier merge;
  const RecordType* partial_type;
  /// The fold only counts, so it calls no user function.
  bool is_count;
};

OutputHandle add_commutative_aggregate(const char* kind, const OutputHandle& input,
                                       const StoreArguments& store, const CommutativeOperators& operators);

template <class K, class A, class Fold>
OutputHandle add_fold(const char* kind, const OutputHandle& input, Fold fold, const std::string& name,
                      const StoreOptions<K, A>& options) {
  return add_plain_aggregate(kind, {make_aggregate_input<K, typename Fold::Input>(input)}, {name, options},
                             {OperatorType<Aggregate<K, A, Fold>>{}, FoldList<Fold>{std::move(fold)}});
}

template <class K, class A, class Fold, class Merger>
OutputHandle add_commutative_fold(const char* kind, const OutputHandle& input, Fold fold, Merger merger,
                                  const std::string& name, const StoreOptions<K, A>& options) {
  static_assert(!is_optional<std::invoke_result_t<Merger&, A&, A>>,
                "a commutative function can't return a null: when a row is deleted depends on the order");
  using MergeFold = ReduceFold<A, Merger>;
  return add_commutative_aggregate(
      kind, input, {name, options},
      {.aggregate = {OperatorType<Aggregate<K, A, Fold>>{}, FoldList<Fold>{fold}},
       .combine = {OperatorType<Combine<K, A, Fold>>{}, std::move(fold)},
       .merge = {OperatorType<Aggregate<K, A, MergeFold>>{}, FoldList<MergeFold>{{std::move(merger)}}},
       .partial_type = &get_record_type<K, A>(),
       .is_count = std::same_as<Fold, CountFold<typename Fold::Input>>});
}

template <class K, class V>
OutputHandle add_count(const OutputHandle& input, const std::string& name,
                       const StoreOptions<K, std::int64_t>& options) {
  return add_commutative_fold("count", input, CountFold<V>{}, std::plus<>{}, name, options);
}

}  // namespace millrace::detail
