#include <fmt/core.h>

#include <cmath>
#include <map>

#include "millrace/app/command/formats.hpp"
#include "millrace/app/command/formats/avro.hpp"
#include "millrace/proto/errors.hpp"
#include "millrace/proto/structs/avro_bytes.hpp"
#include "millrace/proto/structs/json_document.hpp"
#include "millrace/proto/structs/json_time.hpp"

namespace millrace::command {
namespace {

using namespace detail;
using Avro = AvroNode::Kind;

/// Unions of records within each other could otherwise be tried in more ways than there is time for.
constexpr std::size_t steps_per_byte = 32;
constexpr std::size_t spare_steps = 100'000;
constexpr std::size_t steps_per_misfit = 16;
/// Defaults take no text, so a short one may stand for any number of bytes.
constexpr std::size_t largest_datum = std::size_t{64} << 20;

bool is_real_by_name(Json json) {
  const std::string_view text = json.is_string() ? json.get_string().value_unsafe() : "";
  return text == "nan" || text == "-nan" || text == "inf" || text == "-inf";
}

/// Whether the value is of the type's kind, whatever it holds.
bool resembles(const AvroNode& type, Json json) {
  switch (type.kind) {
    case Avro::null: return json.is_null();
    case Avro::boolean: return json.is_bool();
    case Avro::int32: return json.is_int64() && std::in_range<std::int32_t>(json.get_int64().value_unsafe());
    case Avro::int64: return json.is_int64() || (type.ticks_per_second != 0 && json.is_string());
    case Avro::float32:
    case Avro::float64: return json.is_number() || is_real_by_name(json);
    case Avro::array: return json.is_array();
    case Avro::map:
    case Avro::record: return json.is_object();
    case Avro::choice: return true;
    default: return json.is_string();
  }
}

[[noreturn]] void fail_type(const AvroNode& type, Json json, const FieldPath& path) {
  path.fail(fmt::format("is {}, but must be of type {}",
                        json.is_object()  ? "an object"
                        : json.is_array() ? "an array"
                                          : excerpt(simdjson::minify(json)),
                        type.title));
}

class Encoder {
 public:
  Encoder(std::string& out, std::size_t text_size)
      : out_(out), start_(out.size()), most_steps_(spare_steps + (steps_per_byte * text_size)) {}

  void encode(const AvroNode& type, Json json, const FieldPath& path) {
    spend(1 + (json.is_string() ? json.get_string_length().value_unsafe() / 16 : 0));
    if (!resembles(type, json)) fail_type(type, json, path);
    switch (type.kind) {
      case Avro::null: return;
      case Avro::boolean: return out_.push_back(json.get_bool().value() ? 1 : 0);
      case Avro::int32:
      case Avro::int64:
        return append_zigzag(out_, json.is_string()
                                       ? parse_time(json.get_string().value(), type.ticks_per_second, path)
                                       : json.get_int64().value());
      case Avro::float32: return encode_real<float>(type, json, path);
      case Avro::float64: return encode_real<double>(type, json, path);
      case Avro::bytes:
      case Avro::fixed: return encode_bytes(type, json, path);
      case Avro::text: return append_avro_sized(out_, json.get_string().value());
      case Avro::enumeration: {
        const auto symbol = std::ranges::find(type.symbols, json.get_string().value());
        if (symbol == type.symbols.end()) fail_type(type, json, path);
        return append_zigzag(out_, symbol - type.symbols.begin());
      }
      case Avro::array:
      case Avro::map: return encode_elements(type, json, path);
      case Avro::choice: return encode_choice(type, json, path);
      case Avro::record: return encode_record(type, json.get_object().value(), path);
    }
  }

 private:
  void spend(std::size_t steps) {
    steps_ += steps;
    if (steps_ > most_steps_) throw FormatError{"its unions take too many tries to match"};
  }

  template <class Real>
  void encode_real(const AvroNode& type, Json json, const FieldPath& path) {
    const auto number = static_cast<Real>(json.is_string() ? std::strtod(json.get_c_str().value(), nullptr)
                                                           : json.get_double().value());
    if (json.is_number() && std::isinf(number)) fail_type(type, json, path);
    append_avro_real(out_, number);
  }

  void encode_bytes(const AvroNode& type, Json json, const FieldPath& path) {
    static const TextFormat base64 = named_format("base64", {});
    std::string bytes;
    try {
      base64.from_text(json.get_string().value(), bytes);
    } catch (const FormatError&) {
      path.fail("is not base64");
    }
    if (type.kind == Avro::bytes) return append_avro_sized(out_, bytes);
    if (bytes.size() != type.fixed_size) path.fail(fmt::format("must have {} bytes", type.fixed_size));
    out_ += bytes;
  }

  /// In one block, as other writers do, so that equal keys have equal bytes.
  void encode_elements(const AvroNode& type, Json json, const FieldPath& path) {
    const std::size_t count = json.is_array() ? json.get_array().size() : json.get_object().size();
    if (count > 0) append_zigzag(out_, static_cast<std::int64_t>(count));
    if (type.kind == Avro::array) {
      for (std::int64_t index = 0; const Json element : json.get_array()) {
        encode(*type.inner[0], element, {&path, {}, index++});
      }
    } else {
      for (const auto [key, element] : json.get_object()) {
        append_avro_sized(out_, key);
        encode(*type.inner[0], element, {&path, key});
      }
    }
    append_zigzag(out_, 0);
  }

  /// Takes the first branch that the value fits.
  void encode_choice(const AvroNode& type, Json json, const FieldPath& path) {
    const std::size_t start = out_.size();
    std::exception_ptr refusal;
    for (std::int64_t index = -1; const AvroNode* branch : type.inner) {
      ++index;
      if (!resembles(*branch, json)) continue;
      try {
        append_zigzag(out_, index);
        return encode(*branch, json, path);
      } catch (const FormatError&) {
        spend(steps_per_misfit);
        refusal = std::current_exception();
        out_.resize(start);
      }
    }
    if (refusal) std::rethrow_exception(refusal);
    fail_type(type, json, path);
  }

  void encode_record(const AvroNode& type, simdjson::dom::object object, const FieldPath& path) {
    std::map<std::string_view, Json> members;
    for (const auto [name, member] : object) members[name] = member;
    spend(object.size());
    for (const AvroNode::Field& field : type.fields) {
      if (const auto member = members.extract(field.name)) {
        encode(*field.type, member.mapped(), {&path, field.name});
      } else if (field.preset) {
        out_ += *field.preset;
        if (out_.size() - start_ > largest_datum) throw FormatError{"with its defaults, it is over 64 MiB"};
      } else {
        FieldPath{&path, field.name}.fail("is missing");
      }
    }
    if (!members.empty()) FieldPath{&path, members.begin()->first}.fail("is not in the schema");
  }

  std::string& out_;
  std::size_t start_;
  std::size_t most_steps_;
  std::size_t steps_ = 0;
};

}  // namespace

void json_to_avro(const AvroNode& type, std::string_view text, std::string& out) {
  thread_local simdjson::dom::parser parser;
  Encoder{out, text.size()}.encode(type, parse_json(parser, text), {});
}

}  // namespace millrace::command
