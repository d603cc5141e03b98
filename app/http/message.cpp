#include "millrace/app/http/message.hpp"

#include <algorithm>
#include <charconv>

#include "millrace/app/http/json.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::detail::http {
namespace {

std::string decoded(std::string_view text, char plus) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      plain += text[i] == '+' ? plus : text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    unsigned char byte = 0;
    if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2)
      throw FormatError{"a % in the address is not followed by two hexadecimal digits"};
    plain += static_cast<char>(byte);
    i += 2;
  }
  return plain;
}

/// Removes and returns what comes before the separator, which goes too.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

}  // namespace

void Request::set_target(std::string_view target) {
  path = decoded(take_until(target, '?'), '+');
  while (!target.empty()) {
    std::string_view pair = take_until(target, '&');
    if (pair.empty()) continue;
    const std::string name = decoded(take_until(pair, '='), ' ');
    if (!parameters.emplace(name, decoded(pair, ' ')).second)
      throw FormatError{"the parameter '" + name + "' is given twice"};
  }
}

std::optional<std::string_view> Request::header(std::string_view name) const {
  const auto found = std::ranges::find(headers, name, &Headers::value_type::first);
  return found == headers.end() ? std::nullopt : std::optional<std::string_view>{found->second};
}

std::optional<std::string_view> Request::parameter(std::string_view name) const {
  const auto found = parameters.find(name);
  return found == parameters.end() ? std::nullopt : std::optional<std::string_view>{found->second};
}

Response failure(unsigned status, std::string_view why) {
  return {status, Json::object({{"error", why}}).text()};
}

}  // namespace millrace::detail::http
