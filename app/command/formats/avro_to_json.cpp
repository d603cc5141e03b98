#include <cmath>
#include <utility>

#include "millrace/app/command/formats.hpp"
#include "millrace/app/command/formats/avro.hpp"
#include "millrace/app/command/formats/schemas.hpp"
#include "millrace/app/safe_text.hpp"
#include "millrace/proto/errors.hpp"
#include "millrace/proto/structs/avro_bytes.hpp"
#include "millrace/proto/structs/json_text.hpp"
#include "millrace/proto/structs/json_time.hpp"

namespace millrace::command {
namespace {

using namespace detail;
using Avro = AvroNode::Kind;

/// Names take no bytes, so a short record may stand for any amount of text.
constexpr std::size_t longest_text = std::size_t{64} << 20;

class AvroJsonPrinter {
 public:
  AvroJsonPrinter(std::string_view bytes, std::string& out) : in_(bytes), out_(out), start_(out.size()) {}

  void print_all(const AvroNode& type) {
    print(type, 0);
    in_.expect_end();
  }

 private:
  void print(const AvroNode& type, int around) {
    const int depth = in_.enter(type, around);
    if (out_.size() - start_ > longest_text) throw FormatError{"its JSON is longer than 64 MiB"};
    static const TextFormat base64 = named_format("base64", {});
    switch (type.kind) {
      case Avro::null: return put("null");
      case Avro::boolean: return put(in_.boolean() ? "true" : "false");
      case Avro::int32:
      case Avro::int64: return print_integer(type, in_.integer());
      case Avro::float32: return print_real(in_.real<float>());
      case Avro::float64: return print_real(in_.real<double>());
      case Avro::bytes:
      case Avro::fixed: return base64.append_json(out_, in_.bytes(type));
      case Avro::text: return print_text(in_.bytes(type));
      case Avro::enumeration: return print_text(type.symbols[in_.index(type.symbols.size(), {})]);
      case Avro::array:
      case Avro::map: return print_items(type, depth);
      case Avro::choice: return print(*type.inner[in_.index(type.inner.size(), {})], depth);
      case Avro::record: return print_record(type, depth);
    }
  }

  void put(std::string_view text) { out_ += text; }

  void print_text(std::string_view text) {
    if (!is_utf8(text)) throw FormatError{"it has a string that is not UTF-8"};
    append_json_quoted(out_, text);
  }

  void print_integer(const AvroNode& type, std::int64_t number) {
    if (type.kind == Avro::int32 && !std::in_range<std::int32_t>(number))
      throw FormatError{"it has an int of over 32 bits"};
    if (type.ticks_per_second == 0) return append_number(out_, number);
    append_time(out_ += '"', number, type.ticks_per_second);
    put("\"");
  }

  template <class Real>
  void print_real(Real number) {
    // JSON has no number for nan and inf.
    const std::string_view quote = std::isfinite(number) ? "" : "\"";
    append_number(out_ += quote, number);
    put(quote);
  }

  void print_items(const AvroNode& type, int depth) {
    const bool is_map = type.kind == Avro::map;
    put(is_map ? "{" : "[");
    in_.each_item(type, [&](std::string_view key, std::int64_t place) {
      if (place > 0) put(",");
      if (is_map) {
        print_text(key);
        put(":");
      }
      print(*type.inner[0], depth);
    });
    put(is_map ? "}" : "]");
  }

  void print_record(const AvroNode& type, int depth) {
    put("{");
    for (std::string_view comma; const AvroNode::Field& field : type.fields) {
      put(std::exchange(comma, ","));
      append_json_quoted(out_, field.name);
      put(":");
      print(*field.type, depth);
    }
    put("}");
  }

  AvroInput in_;
  std::string& out_;
  std::size_t start_;
};

}  // namespace

void avro_to_json(const AvroNode& type, std::string_view bytes, std::string& out) {
  AvroJsonPrinter{bytes, out}.print_all(type);
}

TextFormat avro_format(const Schema& schema) {
  const auto parsed = std::make_shared<const AvroSchema>(schema);
  return {[parsed](std::string_view text, std::string& out) { json_to_avro(parsed->root(), text, out); },
          [parsed](std::string_view bytes, std::string& out) { avro_to_json(parsed->root(), bytes, out); },
          TextFormat::Shape::json};
}

}  // namespace millrace::command
