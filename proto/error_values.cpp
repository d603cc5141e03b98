#include "millrace/proto/error_values.hpp"

#include <absl/strings/escaping.h>

#include <atomic>

namespace millrace::detail {
namespace {

std::atomic<bool> error_values_enabled = false;

}  // namespace

void set_error_values_enabled(bool enabled) { error_values_enabled = enabled; }

bool are_error_values_enabled() { return error_values_enabled; }

std::string excerpt(std::string_view text) {
  constexpr std::size_t max_bytes = 60;
  return absl::CHexEscape(std::string{text.substr(0, max_bytes)}) + (text.size() > max_bytes ? "..." : "");
}

std::string quote_error_value(std::string_view value) {
  return are_error_values_enabled() ? " ('" + excerpt(value) + "')" : "";
}

}  // namespace millrace::detail
