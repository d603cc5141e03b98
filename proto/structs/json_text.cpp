#include "millrace/proto/structs/json_text.hpp"

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <cmath>

#include "millrace/proto/structs/json_time.hpp"

namespace millrace::detail {
namespace {

void append_quoted(std::string& out, std::string_view text, bool is_latin1 = false) {
  out.push_back('"');
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte >= ' ' && byte != '"' && byte != '\\' && (byte < 0x80 || !is_latin1)) continue;
    out.append(text, start, at - start);
    start = at + 1;
    const std::size_t brief = std::string_view{"\"\\\b\f\n\r\t"}.find(text[at]);
    out += brief == std::string_view::npos ? fmt::format("\\u{:04x}", byte)
                                           : std::string{'\\', R"("\bfnrt)"[brief]};
  }
  out.append(text, start).push_back('"');
}

template <class Real>
void append_real(std::string& out, const void* value, const FieldPath& path) {
  const Real number = *static_cast<const Real*>(value);
  if (!std::isfinite(number)) path.fail("is infinite or not a number, which JSON can't express");
  append_number(out, number);
}

class JsonWriter {
 public:
  JsonWriter(std::string& out, JsonDialect dialect)
      : out_(out), for_avro_(dialect == JsonDialect::avro_default) {}

  void write(const Type& type, const void* value, const FieldPath& path) {
    switch (type.kind) {
      case Kind::boolean: out_ += type.get(value) != 0 ? "true" : "false"; return;
      case Kind::integer:
        if (type.is_signed) return append_number(out_, type.get(value));
        return append_number(out_, static_cast<std::uint64_t>(type.get(value)));
      case Kind::time: return write_time(type, type.get(value), path);
      case Kind::enumeration: return append_quoted(out_, type.symbols[symbol_index(type, value, path)].name);
      case Kind::float32: return append_real<float>(out_, value, path);
      case Kind::float64: return append_real<double>(out_, value, path);
      case Kind::text: return write_text(bytes_in(type, value), path);
      case Kind::bytes:
        if (for_avro_) return append_quoted(out_, bytes_in(type, value), true);
        return append_quoted(out_, absl::Base64Escape(std::string{bytes_in(type, value)}));
      case Kind::optional:
        if (const void* held = type.held(value)) return write(type.element(), held, path);
        out_ += "null";
        return;
      case Kind::list:
      case Kind::map: return write_container(type, value, path);
      case Kind::record: return write_record(type, value, path);
    }
  }

 private:
  void write_time(const Type& type, std::int64_t ticks, const FieldPath& path) {
    if (!for_avro_) {
      out_.push_back('"');
      append_time(out_, ticks, type.ticks_per_second);
      return out_.push_back('"');
    }
    std::int64_t unit = 1000;
    while (unit < type.ticks_per_second) unit *= 1000;
    append_number(out_, rescaled(ticks, type.ticks_per_second, unit, path));
  }

  void write_text(std::string_view text, const FieldPath& path) {
    check_utf8(text, path);
    append_quoted(out_, text);
  }

  void write_container(const Type& type, const void* value, const FieldPath& path) {
    const bool is_map = type.kind == Kind::map;
    out_.push_back(is_map ? '{' : '[');
    for_each_element(type, value, path, [&](const FieldPath& place, const void* element) {
      if (is_map) {
        write_text(place.name, place);
        out_.push_back(':');
      }
      write(type.element(), element, place);
      out_.push_back(',');
    });
    close(is_map ? '}' : ']');
  }

  void write_record(const Type& type, const void* value, const FieldPath& path) {
    out_.push_back('{');
    for (const Field& field : type.fields) {
      out_.push_back('"');
      out_.append(field.name).append("\":");
      write(field.type, field.in(value), {&path, field.name});
      out_.push_back(',');
    }
    close('}');
  }

  void close(char bracket) {
    if (out_.back() == ',') out_.pop_back();
    out_.push_back(bracket);
  }

  std::string& out_;
  bool for_avro_;
};

std::string object_schema(const Type& type) {
  std::vector<std::string> properties;
  std::vector<std::string> required;
  for (const Field& field : type.fields) {
    properties.push_back(fmt::format("{}:{}", json_string(field.name), json_schema_of(field.type)));
    if (!field.has_default) required.push_back(json_string(field.name));
  }
  // A registry lets only a closed object gain a property.
  return fmt::format(
      R"({{"type":"object","properties":{{{}}},"required":[{}],"additionalProperties":false}})",
      fmt::join(properties, ","), fmt::join(required, ","));
}

}  // namespace

void append_json(const Type& type, const void* value, std::string& out, JsonDialect dialect) {
  JsonWriter{out, dialect}.write(type, value, {});
}

void append_json_string(std::string& out, std::string_view text) { append_quoted(out, text); }

std::string json_string(std::string_view text) {
  std::string out;
  append_quoted(out, text);
  return out;
}

void check_utf8(std::string_view text, const FieldPath& path) {
  char bits = 0;
  for (const char byte : text) bits |= byte;
  if ((bits & 0x80) != 0 && !simdjson::validate_utf8(text.data(), text.size()))
    path.fail("is not UTF-8: make it Bytes");
}

std::string json_schema_of(const Type& type) {
  switch (type.kind) {
    case Kind::boolean: return R"({"type":"boolean"})";
    case Kind::integer: return R"({"type":"integer"})";
    case Kind::time: return R"({"type":"string","format":"date-time"})";
    case Kind::float32:
    case Kind::float64: return R"({"type":"number"})";
    case Kind::text: return R"({"type":"string"})";
    case Kind::bytes: return R"({"type":"string","contentEncoding":"base64"})";
    case Kind::optional:
      return fmt::format(R"({{"oneOf":[{{"type":"null"}},{}]}})", json_schema_of(type.element()));
    case Kind::list: return fmt::format(R"({{"type":"array","items":{}}})", json_schema_of(type.element()));
    case Kind::map:
      return fmt::format(R"({{"type":"object","additionalProperties":{}}})", json_schema_of(type.element()));
    case Kind::record: return object_schema(type);
    case Kind::enumeration: break;
  }
  std::vector<std::string> names;
  names.reserve(type.symbols.size());
  for (const Type::Symbol& symbol : type.symbols) names.push_back(json_string(symbol.name));
  return fmt::format(R"({{"type":"string","enum":[{}]}})", fmt::join(names, ","));
}

}  // namespace millrace::detail
