#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "millrace/app/safe_text.hpp"

namespace millrace::detail::http {

/// The text of one JSON value, for answers. It is sound whatever bytes its strings are made from.
class Json {
 public:
  using Field = std::pair<std::string_view, Json>;

  /// Null.
  Json() = default;
  template <std::convertible_to<std::string_view> Text>
  Json(const Text& text) : text_(json_quoted(text)) {}
  template <std::integral Number>
  Json(Number number)
      : text_(std::same_as<Number, bool> ? (number ? "true" : "false") : std::to_string(number)) {}
  /// To three decimal places.
  Json(double number);
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json{*value} : Json{}) {}

  static Json null_if_empty(std::string_view text) { return text.empty() ? Json{} : Json{text}; }

  static Json object(std::initializer_list<Field> fields) {
    return object_of({fields.begin(), fields.end()});
  }
  static Json object_of(std::span<const Field> fields);

  template <class Range, class Convert>
  static Json array(const Range& items, Convert convert) {
    Json json;
    json.text_ = "[";
    for (const auto& item : items)
      (json.text_ += json.text_.size() > 1 ? "," : "") += Json{convert(item)}.text_;
    json.text_ += ']';
    return json;
  }

  template <class Range>
  static Json array(const Range& items) {
    return array(items, [](const auto& item) { return Json{item}; });
  }

  [[nodiscard]] std::string text() && { return std::move(text_); }

 private:
  std::string text_ = "null";
};

}  // namespace millrace::detail::http
