#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace millrace {

enum class Severity : std::uint8_t { debug, info, warning, error };

/// Receives the lines that a node logs. It is called from any thread, and must not throw.
using Diagnostics = std::function<void(Severity, std::string_view)>;

}  // namespace millrace
