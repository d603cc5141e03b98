#pragma once

#include "millrace/runtime/dsl/plan.hpp"

namespace millrace::detail {

/// A repartition topic holds keys in their stored form. Where its records must meet those of a user's topic,
/// this makes its sink choose partitions by the bytes that the keys have in that topic. It also plans
/// the sources' checks of their keys. Throws SetupError if the two sides of a join have key serdes that can't
/// be made to agree.
void place_repartitions(Plan& plan);

}  // namespace millrace::detail
