#include "millrace/app/command/formats/schemas.hpp"
#include "millrace/proto/errors.hpp"
#include "millrace/proto/structs/json_document.hpp"

namespace millrace::command {

detail::TextFormat json_format() {
  // Minifying the text, instead of printing the parsed document, keeps each number's digits.
  const auto compact = [](std::string_view text, std::string& out) {
    thread_local simdjson::dom::parser parser;
    detail::parse_json(parser, text);
    const std::size_t start = out.size();
    std::size_t size = 0;
    out.resize(start + text.size() + simdjson::SIMDJSON_PADDING);
    if (const auto error = simdjson::minify(text.data(), text.size(), out.data() + start, size))
      throw FormatError{simdjson::error_message(error)};
    out.resize(start + size);
  };
  return {compact, compact, detail::TextFormat::Shape::json};
}

}  // namespace millrace::command
