#pragma once

#include <memory>
#include <optional>

#include "millrace/actors/operator_supplier.hpp"
#include "millrace/actors/operators/source.hpp"
#include "millrace/runtime/dsl/options.hpp"
#include "millrace/runtime/dsl/output_handle.hpp"
#include "millrace/runtime/dsl/serde_option.hpp"

namespace millrace::detail {

struct SourceArguments {
  bool is_table;
  SerdeOption key;
  SerdeOption value;
  std::optional<Reset> reset;
};

/// Throws SetupError if `topics` is empty, or if one of them already has a source.
OutputHandle add_source(const std::shared_ptr<Graph>& graph, const Topics& topics,
                        const SourceArguments& arguments, const OperatorSupplier<SourceConfig>& supplier);

template <class K, class V>
OutputHandle add_typed_source(const std::shared_ptr<Graph>& graph, bool is_table, const Topics& topics,
                              const SourceOptions<K, V>& options) {
  static_assert(std::same_as<Owned<K>, K> && std::same_as<Owned<V>, V>,
                "a source's types must own their data and be no std::optional: any key or value may be null");
  return add_source(
      graph, topics, {is_table, options.key_serde, options.value_serde, options.reset},
      {OperatorType<Source<K, V>>{}, typename Source<K, V>::TimestampExtractor{options.timestamp}});
}

}  // namespace millrace::detail
