#include "millrace/app/command/record_json.hpp"

#include <absl/strings/str_cat.h>
#include <fmt/core.h>

#include "millrace/app/command/formats.hpp"
#include "millrace/app/record_lines.hpp"
#include "millrace/app/safe_text.hpp"
#include "millrace/proto/structs/json_document.hpp"
#include "millrace/proto/structs/values.hpp"

namespace millrace::command {
namespace {

using detail::Json;
using detail::TextFormat;

const TextFormat& base64() {
  static const TextFormat format = named_format("base64", {});
  return format;
}

void append_part(std::string& out, const TextFormat& format, NullableBytes bytes) {
  if (bytes && format.is_verbatim() && !detail::is_utf8(*bytes))
    throw FormatError{"it is not UTF-8, which JSON can't hold; the format base64 takes any bytes"};
  format.append_json(out, bytes);
}

void append_headers(std::string& out, std::string_view encoded) {
  for (std::string_view comma; const auto& [name, value] : decode_headers(encoded)) {
    detail::append_json_quoted(out.append(std::exchange(comma, ",")).append(R"({"name":)"), name);
    if (value && !detail::is_utf8(*value)) {
      base64().append_json(out += R"(,"base64":)", value);
    } else {
      TextFormat{}.append_json(out += R"(,"value":)", value);
    }
    out += '}';
  }
}

/// `bytes` holds the result.
NullableBytes read_part(Json json, const TextFormat& format, std::string& bytes) {
  if (json.is_null()) return std::nullopt;
  const bool is_text = json.is_string() && format.shape() != TextFormat::Shape::json;
  const std::string text = is_text ? std::string{json.get_string().value()} : simdjson::minify(json);
  std::string scratch;
  return bytes = format.from_text(text, scratch);
}

void read_headers(Json headers, std::string& encoded) {
  for (const Json header : headers.get_array()) {
    std::string bytes;
    const auto binary = header["base64"];
    append_header(encoded, header["name"].get_string(),
                  binary.error() == simdjson::SUCCESS ? read_part(binary.value_unsafe(), base64(), bytes)
                                                      : read_part(header["value"], {}, bytes));
  }
}

}  // namespace

void append_record_json(std::string& out, const detail::TopicText& text, std::int32_t partition,
                        const LogRecord& record) {
  absl::StrAppend(&out, R"({"partition":)", partition, R"(,"offset":)", record.offset, R"(,"timestamp":)",
                  record.timestamp, R"(,"key":)");
  append_part(out, text.key, record.key);
  append_part(out += R"(,"value":)", text.value, record.value);
  append_headers(out += R"(,"headers":[)", record.headers);
  out += "]}";
}

struct JsonRecords::Parser : simdjson::dom::parser {};

JsonRecords::JsonRecords(detail::TopicText text)
    : text_(std::move(text)), parser_(std::make_unique<Parser>()) {}

JsonRecords::~JsonRecords() = default;

bool JsonRecords::read(std::string_view line, RecordView& record) {
  if (detail::is_blank(line)) return false;
  const Json json = detail::parse_json(*parser_, line);
  if (json["value"].error() != simdjson::SUCCESS) throw FormatError{R"(it is not an object with a "value")"};
  for (const auto [name, member] : json.get_object()) {
    try {
      if (name == "key") {
        record.key = read_part(member, text_.key, key_);
      } else if (name == "value") {
        record.value = read_part(member, text_.value, value_);
      } else if (name == "timestamp") {
        record.timestamp = member.get_int64();
        if (record.timestamp < no_time) throw FormatError{"it is negative"};
      } else if (name == "headers") {
        read_headers(member, headers_ = std::string{record.headers});
        record.headers = headers_;
      } else if (name != "partition" && name != "offset") {
        throw FormatError{"a record has no such field"};
      }
    } catch (const FormatError& error) {
      throw FormatError{fmt::format("\"{}\": {}", detail::excerpt(name), error.what())};
    } catch (const simdjson::simdjson_error&) {
      throw FormatError{fmt::format("\"{}\" is not as `consume --json` prints it", name)};
    }
  }
  return true;
}

}  // namespace millrace::command
