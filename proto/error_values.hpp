#pragma once

#include <string>
#include <string_view>

// Error messages reach logs, the control topic and the dashboard, so by default they omit record values.
namespace millrace::detail {

/// Applies to the whole process, since serdes are shared between its nodes.
void set_error_values_enabled(bool enabled);
bool are_error_values_enabled();

/// Returns the first 60 bytes of `text`, with control characters escaped.
std::string excerpt(std::string_view text);

/// Returns ` ('value')` for an error message, or an empty string unless error values are enabled.
std::string quote_error_value(std::string_view value);

}  // namespace millrace::detail
