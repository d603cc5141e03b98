#pragma once

#include "millrace/runtime/dsl/plan.hpp"

namespace millrace::detail {

/// Whether the operator is a join, an aggregate or a table, so that equal keys must reach the same task. A
/// processor's keys need not be those by which its input is partitioned.
bool requires_colocated_keys(const NodeSpec& node);

/// Tells each source what the partitions of its keys must agree with, if anything.
void plan_key_checks(Plan& plan);

}  // namespace millrace::detail
