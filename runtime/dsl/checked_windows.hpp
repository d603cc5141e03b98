#pragma once

#include <string>

#include "millrace/actors/operators/window_clock.hpp"
#include "millrace/runtime/dsl/graph.hpp"
#include "millrace/runtime/dsl/windows.hpp"

namespace millrace::detail {

struct CheckedWindows {
  /// The kind and sizes, fit for a store's name.
  std::string name;
  WindowRules rules;
  WindowClosing closing;
};

/// Each throws SetupError for options that make no sense.
CheckedWindows checked(const TumblingWindows& windows);
CheckedWindows checked(const HoppingWindows& windows);
CheckedWindows checked(const SlidingWindows& windows);
CheckedWindows checked(const SessionWindows& windows);

}  // namespace millrace::detail
