#pragma once

#include "millrace/proto/structs/values.hpp"

// Times as RFC 3339 text. A tick is a whole number of nanoseconds, and divides a second.
namespace millrace::detail {

/// In UTC, with 0, 3, 6 or 9 decimals, and no quotes.
void append_time(std::string& out, std::int64_t ticks, std::int64_t per_second);

/// Rounds down. Fails for other text, and for a time that the ticks can't hold.
std::int64_t parse_time(std::string_view text, std::int64_t per_second, const FieldPath& path);

}  // namespace millrace::detail
