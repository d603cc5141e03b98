#pragma once

#include <cstdint>
#include <string>

#include "millrace/runtime/dsl/graph.hpp"
#include "millrace/runtime/dsl/output_handle.hpp"
#include "millrace/runtime/dsl/record_type.hpp"

// The functions with which the DSL's non-template code adds operators to a graph.
namespace millrace::detail {

/// Adds an operator whose first input is `input`, and whose other inputs are in `node.inputs`. Returns its
/// outlet 0.
OutputHandle add_operator(const OutputHandle& input, NodeSpec node, RecordChange change);

/// Adds an operator that replaces values and owns `store`. The operator and its output get the store's name.
OutputHandle add_stateful_operator(const OutputHandle& input, NodeSpec node, StoreSpec store);

/// Throws SetupError if the two belong to different topologies.
void check_same_topology(const OutputHandle& first, const OutputHandle& second);

/// Returns the link of `other`, for an operator that `first` also feeds, after `check_same_topology`.
Link get_input_link(const OutputHandle& other, const OutputHandle& first);

/// Returns the outlet with this number of the operator that `output` leaves, with these serdes.
OutputHandle get_outlet(OutputHandle output, std::size_t outlet, const AnySerde& key_serde,
                        const AnySerde& value_serde);

/// Returns `output` with these serdes.
OutputHandle set_serdes(OutputHandle output, const AnySerde& key_serde, const AnySerde& value_serde);

/// An empty serde means the input's, or else the type's default.
struct RepartitionConfig {
  AnySerde key_serde{};
  AnySerde value_serde{};
  /// 0 leaves the count to the planner.
  std::int32_t partition_count = 0;
};

/// Adds the sink and the source of the repartition topic `name`, and returns the source's outlet.
OutputHandle add_repartition(const OutputHandle& input, const RecordType& type, const std::string& name,
                             const RepartitionConfig& config = {});

/// Calls `add_repartition` if the keys have changed, so that equal keys are in the same partition.
OutputHandle repartition_if_rekeyed(const OutputHandle& input, const RecordType& type,
                                    const std::string& name, const RepartitionConfig& config);

/// The part of a store's or repartition topic's format that describes its keys and values.
std::string get_record_format(const AnySerde& key_serde, const AnySerde& value_serde);

/// The value of `NodeSpec::plain_numbers` for records with these serdes.
bool are_plain_numbers(const AnySerde& key_serde, const AnySerde& value_serde, const SerdeType& value_type);

/// A queryable key-value store. `description` starts its format, so it must never change.
StoreSpec make_queryable_store(const std::string& name, const std::string& description,
                               const AnySerde& key_serde, const AnySerde& value_serde, bool in_memory);

}  // namespace millrace::detail
