#pragma once

#include <functional>
#include <string>

namespace millrace::detail {

/// Returns a predicate that is true for a topic whose whole name matches the regular expression `pattern`.
/// Throws SetupError if `pattern` is invalid.
std::function<bool(const std::string& topic)> compile_topic_pattern(const std::string& pattern);

}  // namespace millrace::detail
