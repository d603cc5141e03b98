#pragma once

#include <set>
#include <string>
#include <string_view>

// What a program tells the deployer of a pipeline.
namespace millrace::detail {

inline constexpr std::string_view bindings_heading = "millrace bindings 1\n";

/// The answer to --list-bindings.
std::string list_bindings(const std::set<std::string>& inputs, const std::set<std::string>& outputs);

/// Writes a line end to the descriptor of --ready-fd, and closes it. 0 means that there is none.
void announce_ready(int descriptor);

}  // namespace millrace::detail
