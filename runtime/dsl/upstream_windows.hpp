#pragma once

#include <initializer_list>
#include <vector>

#include "millrace/actors/operators/window_copies.hpp"
#include "millrace/runtime/dsl/graph.hpp"
#include "millrace/runtime/dsl/output_handle.hpp"
#include "millrace/runtime/dsl/serde_option.hpp"

namespace millrace::detail {

/// Of the nearest windowed steps on each way upstream. There are several behind a join.
std::vector<WindowClosing> closings_upstream(const OutputHandle& table);

/// For an operator that copies `tables`, whose keys have `key_type`: the longest retention of the windows
/// upstream. Empty unless the keys are windowed and all of them come from windowed aggregates.
WindowsKeptFor get_window_retention(const SerdeType& key_type, std::initializer_list<OutputHandle> tables);

}  // namespace millrace::detail
