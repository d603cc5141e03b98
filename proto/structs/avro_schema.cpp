#include "millrace/proto/structs/avro_schema.hpp"

#include <fmt/core.h>

#include <map>
#include <set>
#include <utility>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/structs/avro_default.hpp"
#include "millrace/proto/structs/values.hpp"

namespace millrace::detail {
namespace {

using Avro = AvroNode::Kind;

constexpr std::array<std::string_view, 8> avro_primitives{"null",  "boolean", "int",   "long",
                                                          "float", "double",  "bytes", "string"};
constexpr std::size_t most_parts = 100'000;
constexpr std::size_t longest_name = 1000;
constexpr std::size_t longest_title = 200;

template <class Wanted = Json>
Wanted member(Json json, const char* name) {
  Wanted found{};
  if (json[name].get(found) != simdjson::SUCCESS) {
    throw FormatError{fmt::format("\"{}\" {} {}", name,
                                  json[name].error() ? "is missing from" : "has the wrong type in",
                                  excerpt(simdjson::minify(json)))};
  }
  return found;
}

std::string text_or(Json json, const char* name, std::string_view otherwise) {
  std::string_view text;
  return std::string{json[name].get(text) == simdjson::SUCCESS ? text : otherwise};
}

std::vector<std::string> texts_in(Json json, const char* name) {
  std::vector<std::string> texts;
  if (simdjson::dom::array array; json[name].get(array) == simdjson::SUCCESS) {
    for (const std::string_view text : array) texts.emplace_back(text);
  }
  return texts;
}

std::string shortened(const std::string& title) {
  return title.size() <= longest_title ? title : title.substr(0, longest_title) + "...";
}

class Parser {
 public:
  explicit Parser(std::deque<AvroNode>& nodes) : nodes_(nodes) {}

  const AvroNode* parse(const Schema& schema) {
    if (schema.type != "AVRO") throw FormatError{"it is a schema of type " + excerpt(schema.type)};
    for (const Schema& reference : schema.references) parse(reference);
    simdjson::dom::parser parser;
    const AvroNode* root = parse(document_of(parser, schema.text), "");
    // Only now, since a default may be of a record that was still being read.
    for (const auto& [record, index, json] : std::exchange(presets_, {})) {
      // Registries hold schemas with defaults of the wrong type, whose data is sound.
      AvroNode::Field& field = record->fields[index];
      field.preset = defaults_.encoded(*field.type, json);
    }
    return root;
  }

 private:
  struct Preset {
    AvroNode* record;
    std::size_t index;
    Json json;
  };

  static Json document_of(simdjson::dom::parser& parser, const std::string& text) {
    try {
      return parse_json(parser, text);
    } catch (const FormatError& error) {
      throw FormatError{
          fmt::format("it must be JSON in UTF-8, without comments or trailing commas, but {}", error.what())};
    }
  }

  void count(std::size_t parts) {
    parts_ += parts;
    if (parts_ > most_parts) throw FormatError{fmt::format("it has over {} types and symbols", most_parts)};
  }

  const AvroNode* parse_union(Json json, const std::string& space) {
    AvroNode& node = nodes_.emplace_back(AvroNode{Avro::choice, "a union of"});
    for (const Json branch : json.get_array()) {
      const AvroNode& inner = *node.inner.emplace_back(parse(branch, space));
      if (inner.kind == Avro::choice) throw FormatError{"a union holds a union"};
      node.title = shortened(node.title + (node.inner.size() > 1 ? ", " : " ") + inner.title);
    }
    return &node;
  }

  const AvroNode* parse(Json json, const std::string& space) {
    count(1);
    if (json.is_string()) return named(std::string{json.get_string().value()}, space);
    if (json.is_array()) return parse_union(json, space);
    const std::string kind = text_or(json, "type", "");
    if (kind == "record" || kind == "error" || kind == "enum" || kind == "fixed")
      return define(kind, json, space);
    if (kind == "array" || kind == "map") {
      const AvroNode* inner = parse(member(json, kind == "map" ? "values" : "items"), space);
      return &nodes_.emplace_back(AvroNode{.kind = kind == "map" ? Avro::map : Avro::array,
                                           .title = shortened(kind + " of " + inner->title),
                                           .inner = {inner}});
    }
    const std::string logical = text_or(json, "logicalType", "");
    for (std::int64_t ticks = 1;
         const char* unit : {"timestamp-millis", "timestamp-micros", "timestamp-nanos"}) {
      ticks *= 1000;
      if (kind == "long" && logical.ends_with(unit))
        return &nodes_.emplace_back(
            AvroNode{.kind = Avro::int64, .title = logical, .ticks_per_second = ticks});
    }
    return parse(member(json, "type"), space);
  }

  const AvroNode* named(const std::string& name, const std::string& space) {
    if (const auto* const primitive = std::ranges::find(avro_primitives, name);
        primitive != avro_primitives.end())
      return &nodes_.emplace_back(AvroNode{static_cast<Avro>(primitive - avro_primitives.begin()), name});
    for (const std::string& full : {fmt::format("{}.{}", space, name), name}) {
      if (const auto known = names_.find(full); known != names_.end()) return known->second;
    }
    throw FormatError{fmt::format("the type '{}' is not defined", excerpt(name))};
  }

  const AvroNode* define(const std::string& kind, Json json, std::string space) {
    std::string name{member<std::string_view>(json, "name")};
    if (const std::size_t dot = name.rfind('.'); dot != std::string::npos) {
      space = name.substr(0, dot);
    } else if (space = text_or(json, "namespace", space); !space.empty()) {
      name = space + "." + name;
    }
    if (name.size() > longest_name)
      throw FormatError{fmt::format("the name '{}' is over {} bytes long", excerpt(name), longest_name)};
    AvroNode& node = nodes_.emplace_back(AvroNode{kind == "enum"    ? Avro::enumeration
                                                  : kind == "fixed" ? Avro::fixed
                                                                    : Avro::record,
                                                  name});
    names_[name] = &node;
    if (node.kind == Avro::fixed) node.fixed_size = member<std::uint64_t>(json, "size");
    node.symbols = texts_in(json, "symbols");
    count(node.symbols.size());
    node.fallback = text_or(json, "default", "");
    if (node.kind == Avro::record) parse_fields(node, json, space);
    return &node;
  }

  void parse_fields(AvroNode& record, Json json, const std::string& space) {
    std::set<std::string_view> names;
    for (const Json field : member<simdjson::dom::array>(json, "fields")) {
      const auto name = member<std::string_view>(field, "name");
      if (!names.insert(name).second)
        throw FormatError{
            fmt::format("'{}' has two fields called '{}'", excerpt(record.title), excerpt(name))};
      record.fields.push_back(
          {std::string{name}, texts_in(field, "aliases"), parse(member(field, "type"), space)});
      if (Json preset; field["default"].get(preset) == simdjson::SUCCESS)
        presets_.push_back({&record, record.fields.size() - 1, preset});
    }
  }

  std::deque<AvroNode>& nodes_;
  std::map<std::string, const AvroNode*> names_;
  std::vector<Preset> presets_;
  AvroDefaults defaults_;
  std::size_t parts_ = 0;
};

}  // namespace

AvroSchema::AvroSchema(const Schema& schema) {
  try {
    root_ = Parser{nodes_}.parse(schema);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw FormatError{fmt::format("it is not an Avro schema: {}", error.what())};
  }
}

}  // namespace millrace::detail
