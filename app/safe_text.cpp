#include "millrace/app/safe_text.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "millrace/proto/structs/json_text.hpp"

namespace millrace::detail {
namespace {

struct CodePoint {
  std::uint32_t code = 0;
  std::size_t size = 1;
  /// If false, `code` is the first byte.
  bool is_valid = true;
};

CodePoint first_letter(std::string_view bytes) {
  const auto lead = static_cast<std::uint8_t>(bytes.front());
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) return {lead};
  const CodePoint stray{lead, 1, false};
  if (size == 1 || size > 4 || size > bytes.size()) return stray;
  std::uint32_t code = lead & (0x7FU >> size);
  for (const char byte : bytes.substr(1, size - 1)) {
    if ((byte & 0xC0) != 0x80) return stray;
    code = code << 6 | (byte & 0x3F);
  }
  constexpr std::array<std::uint32_t, 3> least{0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < least[size - 2] || code > 0x10FFFF || is_surrogate ? stray : CodePoint{code, size};
}

bool acts_on_terminals(std::uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

bool is_plain(char byte) { return byte >= ' ' && byte <= '~'; }

std::string escape_of(const CodePoint& letter, bool for_json) {
  if (!letter.is_valid) return for_json ? "\\ufffd" : fmt::format("\\x{:02x}", letter.code);
  switch (letter.code) {
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    default:
      return letter.code >= 0x7F ? fmt::format("\\u{:04x}", letter.code)
                                 : fmt::format("\\x{:02x}", letter.code);
  }
}

void append_escaped(std::string& out, std::string_view bytes, bool for_json) {
  std::size_t copied = 0;
  for (std::size_t at = 0; at < bytes.size();) {
    if (is_plain(bytes[at])) {
      ++at;
      continue;
    }
    const CodePoint letter = first_letter(bytes.substr(at));
    if (!letter.is_valid || acts_on_terminals(letter.code)) {
      out.append(bytes, copied, at - copied).append(escape_of(letter, for_json));
      copied = at + letter.size;
    }
    at += letter.size;
  }
  out.append(bytes, copied);
}

}  // namespace

void append_inert(std::string& out, std::string_view bytes) { append_escaped(out, bytes, false); }

std::string inert(std::string_view bytes) {
  std::string text;
  append_inert(text, bytes);
  return text;
}

void append_json_quoted(std::string& out, std::string_view bytes) {
  if (std::ranges::all_of(bytes, is_plain)) return append_json_string(out, bytes);
  append_escaped(out, json_string(bytes), true);
}

std::string json_quoted(std::string_view bytes) {
  std::string text;
  append_json_quoted(text, bytes);
  return text;
}

bool is_utf8(std::string_view bytes) { return simdjson::validate_utf8(bytes.data(), bytes.size()); }

}  // namespace millrace::detail
