#pragma once

#include <initializer_list>

#include "millrace/runtime/dsl/output_handle.hpp"
#include "millrace/runtime/dsl/record_type.hpp"

namespace millrace::detail {

struct NodeSpec;
struct StoreSpec;

/// A grouped stream that feeds an aggregate.
struct AggregateInput {
  const OutputHandle* handle;
  /// It may be null if the stream needs no repartition.
  const RecordType* type;
};

/// By input port.
using AggregateInputs = std::initializer_list<AggregateInput>;

template <class K, class V>
AggregateInput make_aggregate_input(const OutputHandle& handle) {
  return {&handle, &get_record_type<K, V>()};
}

/// Adds an aggregate's operator and its queryable `store`, behind a repartition of each input that needs one.
OutputHandle add_aggregate_operator(AggregateInputs inputs, NodeSpec node, StoreSpec store);

/// Returns the queryable store of an aggregate. `name_suffix` ends its name if that is generated, and
/// `description` starts its format.
StoreSpec make_aggregate_store(AggregateInputs inputs, const StoreArguments& store,
                               const std::string& name_suffix, const std::string& description);

}  // namespace millrace::detail
