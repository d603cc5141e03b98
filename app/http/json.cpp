#include "millrace/app/http/json.hpp"

#include <fmt/core.h>

#include <cmath>

namespace millrace::detail::http {

Json::Json(double number) {
  if (std::isfinite(number)) text_ = fmt::format("{:.3f}", number);
}

Json Json::object_of(std::span<const Field> fields) {
  Json json;
  json.text_ = "{";
  for (const auto& [name, value] : fields) {
    if (json.text_.size() > 1) json.text_ += ',';
    ((json.text_ += json_quoted(name)) += ':') += value.text_;
  }
  json.text_ += '}';
  return json;
}

}  // namespace millrace::detail::http
