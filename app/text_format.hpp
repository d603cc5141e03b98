#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/proto/bytes.hpp"
#include "millrace/proto/topic_use.hpp"

namespace millrace::detail {

class Graph;

/// Converts between text and the bytes of one serde. Numbers are decimal, described structs are JSON, and
/// windowed keys are `key@start-end`. Each call throws FormatError for what is not in the format.
class TextFormat {
 public:
  /// Appends to `to`. An empty one stands for a plain copy.
  using Rule = std::function<void(std::string_view from, std::string& to)>;
  /// What the text is.
  enum class Shape : std::uint8_t { words, number, json };

  /// Strings.
  TextFormat() = default;
  TextFormat(Rule from_text, Rule to_text, Shape shape)
      : from_text_(std::move(from_text)), to_text_(std::move(to_text)), shape_(shape) {}

  /// For the serde with this `format()`. If that tells nothing, text is taken as it is, and bytes are escaped
  /// as in C.
  TextFormat(const std::string& format, const Forms* forms, const TopicUse& use, Form bytes = Form::topic);

  /// For "string", or a number's format such as "int64".
  static std::optional<TextFormat> of_scalar(const std::string& format);

  /// For this key in windows of a size or, without one, in sessions.
  [[nodiscard]] TextFormat in_windows(std::optional<std::int64_t> size_ms) const;

  std::string_view from_text(std::string_view text, std::string& scratch) const;

  /// Null is "null".
  void append_text(std::string& out, NullableBytes bytes) const;
  void append_json(std::string& out, NullableBytes bytes) const;

  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] bool is_verbatim() const { return !from_text_; }

 private:
  Rule from_text_;
  Rule to_text_;
  Shape shape_ = Shape::words;
};

struct TopicText {
  TextFormat key;
  TextFormat value;
};

/// The formats of the source or sink that names the topic; strings if there is none.
TopicText text_of_topic(const Graph& graph, const TopicUse& use);

}  // namespace millrace::detail
