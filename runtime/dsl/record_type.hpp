#pragma once

#include "millrace/actors/operator_supplier.hpp"
#include "millrace/actors/operators/colocate.hpp"
#include "millrace/actors/operators/merge.hpp"
#include "millrace/actors/operators/repartition.hpp"
#include "millrace/actors/operators/source.hpp"
#include "millrace/runtime/dsl/serde_option.hpp"

namespace millrace::detail {

/// Whether equal keys may have different bytes in users' topics, so that joins move the unaligned ones.
/// Strings and numbers have one encoding, and windowed keys come from Millrace's or Kafka Streams' own sinks.
template <class K>
inline constexpr bool is_colocated_key =
    std::is_class_v<K> && !std::same_as<K, std::string> && !std::same_as<K, Bytes> && !is_windowed<K>;

struct ColocationOperators {
  OperatorSupplier<AnySerde> colocate;
  OperatorSupplier<> merge;
};

template <class K, class V>
inline constexpr ColocationOperators colocation_operators{OperatorType<Colocate<K, V>>{},
                                                          OperatorType<Merge<K, V>>{}};

template <class K, class V>
constexpr const ColocationOperators* get_colocation_operators() {
  if constexpr (is_colocated_key<K>) {
    return &colocation_operators<K, V>;
  } else {
    return nullptr;
  }
}

/// What non-template code needs in order to send records of one key and value type through a repartition
/// topic.
struct RecordType {
  const SerdeType* key;
  const SerdeType* value;
  OperatorSupplier<AnySerde, AnySerde> repartition_sink;
  OperatorSupplier<SourceConfig> repartition_source;
  /// Null unless `is_colocated_key<K>`.
  const ColocationOperators* colocation;
};

template <class K, class V>
const RecordType& get_record_type() {
  static constexpr RecordType type{&serde_type<K>, &serde_type<V>, OperatorType<RepartitionSink<K, V>>{},
                                   OperatorType<Source<K, V>>{}, get_colocation_operators<K, V>()};
  return type;
}

/// Returns null, and instantiates no operators, unless `is_colocated_key<K>`.
template <class K, class V>
const RecordType* get_colocated_type() {
  if constexpr (is_colocated_key<K>) {
    return &get_record_type<K, V>();
  } else {
    return nullptr;
  }
}

}  // namespace millrace::detail
