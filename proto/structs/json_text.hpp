#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <string>
#include <string_view>

#include "millrace/proto/structs/values.hpp"

namespace millrace::detail {

/// Defaults in Avro's schemas are JSON with times as numbers, and bytes as characters.
enum class JsonDialect : std::uint8_t { plain, avro_default };

void append_json(const Type& type, const void* value, std::string& out,
                 JsonDialect dialect = JsonDialect::plain);

/// The shortest digits that read back as the same number.
template <class Number>
void append_number(std::string& out, Number number) {
  std::array<char, 32> digits{};
  char* const first = digits.data();
  char* const last = first + digits.size();
  if constexpr (std::floating_point<Number>) {
    // Readers take bare digits for an integer, which has at most 64 bits, and no sign if it is 0.
    if (std::abs(number) >= 0x1p63 || (number == 0 && std::signbit(number))) {
      out.append(first, std::to_chars(first, last, number, std::chars_format::scientific).ptr);
      return;
    }
  }
  out.append(first, std::to_chars(first, last, number).ptr);
}

/// With its quotes. It escapes only what JSON must, and leaves other bytes as they are.
void append_json_string(std::string& out, std::string_view text);
std::string json_string(std::string_view text);

/// Fails unless the text is UTF-8.
void check_utf8(std::string_view text, const FieldPath& path);

std::string json_schema_of(const Type& type);

}  // namespace millrace::detail
