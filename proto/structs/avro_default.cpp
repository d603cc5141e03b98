#include "millrace/proto/structs/avro_default.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "millrace/proto/structs/avro_bytes.hpp"

namespace millrace::detail {
namespace {

using Avro = AvroNode::Kind;

/// Each value that is tried is a step, and so is each byte that is copied.
constexpr std::size_t max_default_steps = 1'000'000;

std::optional<std::string> latin1_of(std::string_view utf8) {
  std::string bytes;
  for (std::size_t at = 0; at < utf8.size(); ++at) {
    const auto lead = static_cast<unsigned char>(utf8[at]);
    if (lead > 0xC3) return std::nullopt;
    bytes.push_back(static_cast<char>(lead < 0x80 ? lead : lead << 6 | (utf8[++at] & 0x3f)));
  }
  return bytes;
}

bool encode_default_number(const AvroNode& node, Json json, std::string& out) {
  if (std::int64_t whole = 0; node.kind == Avro::int32 || node.kind == Avro::int64) {
    if (json.get(whole) != simdjson::SUCCESS) return false;
    append_zigzag(out, whole);
    return node.kind == Avro::int64 || std::in_range<std::int32_t>(whole);
  }
  double real = 0;
  if (json.get(real) != simdjson::SUCCESS) return false;
  node.kind == Avro::float32 ? append_avro_real(out, static_cast<float>(real)) : append_avro_real(out, real);
  return true;
}

bool append_string(const AvroNode& node, std::string_view text, std::string& out) {
  if (node.kind == Avro::enumeration) {
    const auto symbol = std::ranges::find(node.symbols, text);
    append_zigzag(out, symbol - node.symbols.begin());
    return symbol != node.symbols.end();
  }
  const std::optional<std::string> bytes = node.kind == Avro::text ? std::string{text} : latin1_of(text);
  if (!bytes) return false;
  if (node.kind != Avro::fixed) append_zigzag(out, std::ssize(*bytes));
  out += *bytes;
  return node.kind != Avro::fixed || bytes->size() == node.fixed_size;
}

}  // namespace

std::optional<std::string> AvroDefaults::encoded(const AvroNode& node, Json json) {
  std::string out;
  return append(node, json, out) ? std::optional{std::move(out)} : std::nullopt;
}

bool AvroDefaults::append(const AvroNode& node, Json json, std::string& out) {
  spend(1);
  switch (node.kind) {
    case Avro::null: return json.is_null();
    case Avro::boolean:
      out.push_back(json.is_bool() && json.get_bool().value_unsafe() ? 1 : 0);
      return json.is_bool();
    case Avro::int32:
    case Avro::int64:
    case Avro::float32:
    case Avro::float64: return encode_default_number(node, json, out);
    case Avro::choice: return append_branch(node, json, out);
    case Avro::array:
    case Avro::map: return append_items(node, json, out);
    case Avro::record: return append_fields(node, json, out);
    default: break;
  }
  std::string_view text;
  if (json.get(text) != simdjson::SUCCESS) return false;
  spend(text.size() + (node.symbols.size() / 64));
  return append_string(node, text, out);
}

bool AvroDefaults::append_branch(const AvroNode& node, Json json, std::string& out) {
  const std::size_t start = out.size();
  for (std::int64_t index = 0; const AvroNode* branch : node.inner) {
    append_zigzag(out, index++);
    if (append(*branch, json, out)) return true;
    out.resize(start);
  }
  return false;
}

bool AvroDefaults::append_items(const AvroNode& node, Json json, std::string& out) {
  if (node.kind == Avro::array ? !json.is_array() : !json.is_object()) return false;
  if (node.kind == Avro::array) {
    for (const Json element : json.get_array()) {
      out += '\2';
      if (!append(*node.inner[0], element, out)) return false;
    }
  } else {
    for (const auto [key, element] : json.get_object()) {
      spend(key.size());
      append_avro_sized(out += '\2', key);
      if (!append(*node.inner[0], element, out)) return false;
    }
  }
  out.push_back(0);
  return true;
}

bool AvroDefaults::append_fields(const AvroNode& node, Json json, std::string& out) {
  if (!json.is_object()) return false;
  std::map<std::string_view, Json> members;
  for (const auto [name, member] : json.get_object()) members.emplace(name, member);
  spend(json.get_object().size() + node.fields.size());
  for (const AvroNode::Field& field : node.fields) {
    if (const auto member = members.find(field.name); member != members.end()) {
      if (!append(*field.type, member->second, out)) return false;
    } else if (field.preset) {
      spend(field.preset->size());
      out += *field.preset;
    } else {
      return false;
    }
  }
  return true;
}

void AvroDefaults::spend(std::size_t steps) {
  spent_ += steps;
  if (spent_ > max_default_steps) throw FormatError{"its defaults come to over a million values and bytes"};
}

}  // namespace millrace::detail
