#include "millrace/app/text_format.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "millrace/app/safe_text.hpp"
#include "millrace/proto/structs/json_text.hpp"
#include "millrace/proto/windowed.hpp"
#include "millrace/runtime/dsl/graph.hpp"
#include "millrace/runtime/dsl/topic_pattern.hpp"

namespace millrace::detail {
namespace {

absl::string_view for_abseil(std::string_view text) { return {text.data(), text.size()}; }

template <class Number>
Number number_in(std::string_view text) {
  absl::string_view digits = absl::StripAsciiWhitespace(for_abseil(text));
  if (!absl::StartsWith(digits, "+-")) absl::ConsumePrefix(&digits, "+");
  Number number{};
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc{} || end != digits.end()) {
    throw FormatError{
        fmt::format("'{}' is not a number of type {}", excerpt(text), DefaultSerde<Number>::format())};
  }
  return number;
}

template <class Number, class... Others>
std::optional<TextFormat> number_format(const std::string& format) {
  using Plain = DefaultSerde<Number>;
  if (format == Plain::format()) {
    return TextFormat{
        [](std::string_view text, std::string& out) { Plain::write(number_in<Number>(text), out); },
        [](std::string_view bytes, std::string& out) { append_number(out, Plain::read(bytes)); },
        TextFormat::Shape::number};
  }
  if constexpr (sizeof...(Others) > 0) return number_format<Others...>(format);
  return std::nullopt;
}

TextFormat::Rule appending(Converter converter) {
  return [converter = std::move(converter)](std::string_view from, std::string& to) {
    if (to.empty()) return converter(from, to);
    std::string converted;
    converter(from, converted);
    to += converted;
  };
}

TextFormat by_name(const std::string& format) {
  if (auto scalar = TextFormat::of_scalar(format)) return std::move(*scalar);
  constexpr std::string_view sessions = " in sessions";
  constexpr std::string_view windows = " in windows of ";
  if (format.ends_with(sessions))
    return by_name(format.substr(0, format.size() - sessions.size())).in_windows(std::nullopt);
  if (const std::size_t at = format.rfind(windows); at != std::string::npos && format.ends_with(" ms")) {
    const std::size_t digits = at + windows.size();
    if (std::int64_t size = 0; absl::SimpleAtoi(format.substr(digits, format.size() - digits - 3), &size))
      return by_name(format.substr(0, at)).in_windows(size);
  }
  return {{},
          [](std::string_view bytes, std::string& out) { out += absl::CHexEscape(for_abseil(bytes)); },
          TextFormat::Shape::words};
}

}  // namespace

TextFormat::TextFormat(const std::string& format, const Forms* forms, const TopicUse& use, Form bytes) {
  Converter from_text = forms == nullptr ? nullptr : forms->converter(Form::text, bytes, use);
  *this = from_text ? TextFormat{appending(std::move(from_text)),
                                 appending(forms->converter(bytes, Form::text, use)), Shape::json}
                    : by_name(format);
}

std::optional<TextFormat> TextFormat::of_scalar(const std::string& format) {
  if (format == DefaultSerde<std::string>::format()) return TextFormat{};
  return number_format<std::int64_t, std::int32_t, std::int16_t, std::int8_t, double, float>(format);
}

TextFormat TextFormat::in_windows(std::optional<std::int64_t> size_ms) const {
  const auto from_text = [key = *this, size_ms](std::string_view text, std::string& out) {
    const std::size_t at = text.rfind('@');
    const std::size_t dash = at == std::string_view::npos ? at : text.find('-', at + 2);
    if (dash == std::string_view::npos)
      throw FormatError{fmt::format("'{}' is not a windowed key, such as key@0-60000", excerpt(text))};
    const auto start = number_in<Timestamp>(text.substr(at + 1, dash - at - 1));
    const auto end = number_in<Timestamp>(text.substr(dash + 1));
    if (size_ms && end != shifted(start, *size_ms))
      throw FormatError{fmt::format("the window of '{}' is not {} ms long", excerpt(text), *size_ms)};
    std::string scratch;
    out += key.from_text(text.substr(0, at), scratch);
    if (!size_ms) append_big_endian(out, end);
    append_big_endian(out, start);
  };
  const auto to_text = [key = *this, size_ms](std::string_view bytes, std::string& out) {
    const Timestamp start = take_window_time(bytes);
    const Timestamp end = size_ms ? shifted(start, *size_ms) : take_window_time(bytes);
    key.append_text(out, bytes);
    append_number(out += '@', start);
    append_number(out += '-', end);
  };
  return {from_text, to_text, Shape::words};
}

std::string_view TextFormat::from_text(std::string_view text, std::string& scratch) const {
  if (!from_text_) return text;
  scratch.clear();
  from_text_(text, scratch);
  return scratch;
}

void TextFormat::append_text(std::string& out, NullableBytes bytes) const {
  if (bytes && to_text_) return to_text_(*bytes, out);
  out += bytes.value_or("null");
}

void TextFormat::append_json(std::string& out, NullableBytes bytes) const {
  if (!bytes || shape_ == Shape::json) return append_text(out, bytes);
  if (!to_text_) return append_json_quoted(out, *bytes);
  std::string text;
  to_text_(*bytes, text);
  // JSON has no number for nan and inf.
  if (shape_ == Shape::number && absl::ascii_isdigit(text.back())) return static_cast<void>(out += text);
  append_json_quoted(out, text);
}

TopicText text_of_topic(const Graph& graph, const TopicUse& use) {
  const std::string& topic = use.topic;
  for (const NodeSpec& node : graph.nodes()) {
    const bool names_it = std::ranges::contains(node.topics, topic) ||
                          (!node.pattern.empty() && compile_topic_pattern(node.pattern)(topic));
    if (names_it && !node.value_format.empty())
      return {TextFormat{node.key_format, node.forms.key.get(), use.for_key()},
              TextFormat{node.value_format, node.forms.value.get(), use}};
  }
  return {};
}

}  // namespace millrace::detail
