#pragma once

#include <string>
#include <string_view>

// Users' bytes, made fit to show. No terminal acts on the results, which are always UTF-8.
namespace millrace::detail {

/// Line ends, control characters, the marks that reorder text, and bytes that are not UTF-8 become escapes
/// as in C. All else stays, backslashes too, so JSON on one line is still JSON.
void append_inert(std::string& out, std::string_view bytes);
std::string inert(std::string_view bytes);

/// A JSON string, with its quotes. A byte that is not UTF-8 becomes U+FFFD.
void append_json_quoted(std::string& out, std::string_view bytes);
std::string json_quoted(std::string_view bytes);

bool is_utf8(std::string_view bytes);

}  // namespace millrace::detail
