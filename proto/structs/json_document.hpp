#pragma once

#include <simdjson.h>

#include <cstddef>
#include <string_view>

namespace millrace::detail {

using Json = simdjson::dom::element;

inline constexpr std::size_t largest_document = 16 << 20;

/// Valid until the parser's next use. Throws FormatError for what is not JSON, or is past a limit.
Json parse_json(simdjson::dom::parser& parser, std::string_view text);

}  // namespace millrace::detail
