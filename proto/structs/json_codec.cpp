#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <bitset>
#include <charconv>
#include <cmath>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/registry/registry.hpp"
#include "millrace/proto/structs/codec.hpp"
#include "millrace/proto/structs/json_document.hpp"
#include "millrace/proto/structs/json_text.hpp"
#include "millrace/proto/structs/json_time.hpp"

namespace millrace::detail {
namespace {

std::string describe_json_value(Json json) {
  if (json.is_object()) return "an object";
  if (json.is_array()) return "an array";
  if (json.is_null()) return "null";
  if (json.is_string()) return "a string" + quote_error_value(json.get_string().value_unsafe());
  return (json.is_bool() ? "a boolean" : "a number") + quote_error_value(simdjson::minify(json));
}

[[noreturn]] void fail_type(const Type& type, Json json, const FieldPath& path) {
  path.fail(fmt::format("is {}, but must be of type {}", describe_json_value(json), type.title()));
}

template <class Wanted>
Wanted expect(const Type& type, Json json, const FieldPath& path) {
  Wanted value{};
  if (json.get(value) != simdjson::SUCCESS) fail_type(type, json, path);
  return value;
}

template <class Number>
Number integer_in(const Type& type, Json json, const FieldPath& path) {
  constexpr double exact_up_to = 0x1p53;
  Number number = 0;
  if (json.get(number) == simdjson::SUCCESS) return number;
  // JavaScript and Protobuf's JSON put 64-bit integers in quotes.
  if (std::string_view digits; type.bits == 64 && json.get(digits) == simdjson::SUCCESS) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (error == std::errc{} && end == digits.data() + digits.size()) return number;
  }
  const auto real = expect<double>(type, json, path);
  if (real != std::trunc(real) || std::abs(real) >= exact_up_to || (std::is_unsigned_v<Number> && real < 0))
    fail_type(type, json, path);
  return static_cast<Number>(real);
}

std::int64_t ticks_in(const Type& type, Json json, const FieldPath& path) {
  // Jackson writes seconds as 1715938200.000000000, which must not pass for milliseconds.
  if (json.type() == simdjson::dom::element_type::DOUBLE)
    path.fail("has a fraction or an exponent, but a time that is a number must be whole milliseconds");
  if (json.is_number())
    return rescaled(expect<std::int64_t>(type, json, path), 1000, type.ticks_per_second, path);
  return parse_time(expect<std::string_view>(type, json, path), type.ticks_per_second, path);
}

void read_json_value(const Type& type, Json json, void* value, const FieldPath& path);

void read_json_record(const Type& type, Json json, void* record, const FieldPath& path) {
  const std::size_t count = type.fields.size();
  std::bitset<most_fields> seen;
  std::size_t likely = 0;
  for (const auto [name, member] : expect<simdjson::dom::object>(type, json, path)) {
    std::size_t index = likely;
    if (index == count || type.fields[index].name != name)
      index =
          static_cast<std::size_t>(std::ranges::find(type.fields, name, &Field::name) - type.fields.begin());
    if (index == count) continue;
    likely = index + 1;
    const Field& field = type.fields[index];
    if (field.has_default && field.type.kind != Kind::optional && member.is_null()) continue;
    read_json_value(field.type, member, emptied(field, record), {&path, field.name});
    seen.set(index);
  }
  for (std::size_t index = 0; index < count; ++index) {
    if (!seen[index] && !type.fields[index].has_default)
      FieldPath{&path, type.fields[index].name}.fail("is missing");
  }
}

void read_base64(const Type& type, Json json, void* value, const FieldPath& path) {
  const std::string text{expect<std::string_view>(type, json, path)};
  std::string bytes;
  if (!absl::Base64Unescape(text, &bytes) && !absl::WebSafeBase64Unescape(text, &bytes))
    path.fail("is not base64");
  assign_bytes(type, value, bytes);
}

void read_json_value(const Type& type, Json json, void* value, const FieldPath& path) {
  switch (type.kind) {
    case Kind::boolean: return type.set(value, expect<bool>(type, json, path) ? 1 : 0);
    case Kind::integer:
      if (type.is_signed || type.bits < 64)
        return set_integer(type, value, integer_in<std::int64_t>(type, json, path), path);
      return type.set(value, static_cast<std::int64_t>(integer_in<std::uint64_t>(type, json, path)));
    case Kind::time: return type.set(value, ticks_in(type, json, path));
    case Kind::enumeration: return set_symbol(type, value, expect<std::string_view>(type, json, path), path);
    case Kind::float32:
      *static_cast<float*>(value) = static_cast<float>(expect<double>(type, json, path));
      if (std::isinf(*static_cast<float*>(value))) fail_type(type, json, path);
      return;
    case Kind::float64: *static_cast<double*>(value) = expect<double>(type, json, path); return;
    case Kind::text: return assign_bytes(type, value, expect<std::string_view>(type, json, path));
    case Kind::bytes: return read_base64(type, json, value, path);
    case Kind::optional:
      if (!json.is_null()) read_json_value(type.element(), json, type.add(value, {}), path);
      return;
    case Kind::list:
      for (std::int64_t index = 0; const Json element : expect<simdjson::dom::array>(type, json, path))
        read_json_value(type.element(), element, type.add(value, {}), {&path, {}, index++});
      return;
    case Kind::map:
      for (std::int64_t index = 0;
           const auto [key, element] : expect<simdjson::dom::object>(type, json, path))
        read_json_value(type.element(), element, type.add(value, key), {&path, key, index++});
      return;
    case Kind::record: return read_json_record(type, json, value, path);
  }
}

class JsonCodec final : public Codec {
 public:
  explicit JsonCodec(const Type& type) : type_(type), schema_{"JSON", json_schema_of(type)} {
    schema_.text.insert(1, R"("$schema":"http://json-schema.org/draft-07/schema#",)");
  }

  [[nodiscard]] std::string format() const override { return "JSON " + type_.name; }
  [[nodiscard]] const Schema* schema() const override { return &schema_; }
  void write(const void* value, std::string& out) const override { append_json(type_, value, out); }

  void read(std::string_view bytes, void* value) const override {
    thread_local simdjson::dom::parser parser;
    if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
    read_json_record(type_, parse_json(parser, bytes), value, {});
  }

 private:
  const Type& type_;
  Schema schema_;
};

}  // namespace

CodecPtr json_codec(const Type& type) { return std::make_shared<JsonCodec>(type); }

}  // namespace millrace::detail
