#include "millrace/app/pipelines/apps/values.hpp"

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <bit>
#include <cmath>

#include "millrace/app/safe_text.hpp"

namespace millrace::pipelines {
namespace {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

void append_base64(std::string& out, std::string_view bytes) {
  out += R"({"base64":")" + absl::Base64Escape({bytes.data(), bytes.size()}) + R"("})";
}

void append_real(std::string& out, double number) {
  if (std::isinf(number)) {
    out += number > 0 ? R"("Infinity")" : R"("-Infinity")";
    return;
  }
  const std::size_t start = out.size();
  fmt::format_to(std::back_inserter(out), "{}", number);
  if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
}

}  // namespace

void append_json(std::string& out, const Value& value) {
  std::visit(Overloaded{[&](std::nullptr_t) { out += "null"; },
                        [&](std::int64_t number) { out += fmt::format_int{number}.c_str(); },
                        [&](double number) { append_real(out, number); },
                        [&](std::string_view text) {
                          detail::is_utf8(text) ? detail::append_json_quoted(out, text)
                                                : append_base64(out, text);
                        },
                        [&](Blob blob) { append_base64(out, blob.bytes); }},
             value);
}

Value value_of(const simdjson::dom::element& json, std::deque<std::string>& kept) {
  using enum simdjson::dom::element_type;
  switch (json.type()) {
    case NULL_VALUE: return nullptr;
    case BOOL: return std::int64_t{json.get_bool().value()};
    case INT64: return json.get_int64().value();
    case UINT64: throw FormatError{"a number is too large for SQLite's integers"};
    case DOUBLE: return json.get_double().value();
    case STRING: return json.get_string().value();
    case ARRAY:
    case OBJECT: break;
  }
  std::string_view digits;
  if (json["base64"].get(digits) != simdjson::SUCCESS || json.get_object().size() != 1)
    return std::string_view{kept.emplace_back(simdjson::minify(json))};
  if (!absl::Base64Unescape({digits.data(), digits.size()}, &kept.emplace_back()))
    throw FormatError{"a BLOB is not base64"};
  return Blob{kept.back()};
}

void append_exact(std::string& out, const Value& value) {
  out += static_cast<char>(value.index());
  std::visit(Overloaded{[](std::nullptr_t) {}, [&](std::int64_t number) { append_big_endian(out, number); },
                        [&](double number) { append_big_endian(out, std::bit_cast<std::int64_t>(number)); },
                        [&](std::string_view text) { append_nullable(out, text); },
                        [&](Blob blob) { append_nullable(out, blob.bytes); }},
             value);
}

Value read_exact(std::string_view bytes) {
  ByteReader reader{bytes};
  switch (reader.big_endian<std::uint8_t>()) {
    case 1: return reader.big_endian<std::int64_t>();
    case 2: return std::bit_cast<double>(reader.big_endian<std::int64_t>());
    case 3: return reader.nullable().value_or("");
    case 4: return Blob{reader.nullable().value_or("")};
    default: throw FormatError{"the cursor of an sqlite source holds no value"};
  }
}

}  // namespace millrace::pipelines
