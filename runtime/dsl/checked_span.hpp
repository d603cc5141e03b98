#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace millrace::detail {

/// Returns `span` in milliseconds. Throws a SetupError that starts with `subject` if it is below `min_ms`.
std::int64_t checked_span(const std::string& subject, std::chrono::milliseconds span, std::int64_t min_ms);

}  // namespace millrace::detail
