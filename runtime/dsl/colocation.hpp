#pragma once

#include <initializer_list>
#include <string>

#include "millrace/runtime/dsl/graph_builder.hpp"

// A producer that writes a key with other bytes than Millrace does also chooses another partition for it.
// Where such an input meets a repartition, its unaligned records are moved through a repartition topic of
// their own.
namespace millrace::detail {

/// Whether the records of any of `inputs` were partitioned by a repartition, or will be because of a new key.
bool has_repartitioned_input(std::initializer_list<const OutputHandle*> inputs);

/// Returns `input` with each record in the partition that a repartition would choose. It adds the repartition
/// `OPERATOR_NAME-unaligned-SIDE`, unless the records are there already or can't be moved. `type` may be
/// null.
OutputHandle colocate_keys(const OutputHandle& input, const RecordType* type,
                           const std::string& operator_name, const std::string& side,
                           const RepartitionConfig& config);

}  // namespace millrace::detail
