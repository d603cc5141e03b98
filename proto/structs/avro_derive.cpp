#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <set>

#include "millrace/proto/structs/codec.hpp"
#include "millrace/proto/structs/json_text.hpp"

namespace millrace::detail {
namespace {

std::string avro_name(const Type& type) {
  std::string name = absl::StrReplaceAll(type.name, {{"(anonymous namespace)::", ""}, {"::", "."}});
  std::ranges::replace_if(
      name, [](char letter) { return !absl::ascii_isalnum(letter) && letter != '.'; }, '_');
  return name;
}

class Deriver {
 public:
  /// A union's first branch must be that of its default.
  std::string schema_of(const Type& type, bool null_last = false) {
    switch (type.kind) {
      case Kind::boolean: return R"("boolean")";
      case Kind::integer: return type.bits + (type.is_signed ? 0 : 1) <= 32 ? R"("int")" : R"("long")";
      case Kind::time:
        return fmt::format(R"({{"type":"long","logicalType":"timestamp-{}"}})",
                           type.ticks_per_second <= 1000        ? "millis"
                           : type.ticks_per_second <= 1'000'000 ? "micros"
                                                                : "nanos");
      case Kind::optional:
        return fmt::format(fmt::runtime(null_last ? R"([{},"null"])" : R"(["null",{}])"),
                           schema_of(type.element()));
      case Kind::list: return fmt::format(R"({{"type":"array","items":{}}})", schema_of(type.element()));
      case Kind::map: return fmt::format(R"({{"type":"map","values":{}}})", schema_of(type.element()));
      case Kind::enumeration:
      case Kind::record: return named(type);
      default: return json_string(type.title());
    }
  }

 private:
  std::string named(const Type& type) {
    std::string name = json_string(avro_name(type));
    if (!defined_.insert(name).second) return name;
    std::vector<std::string> parts;
    parts.reserve(type.symbols.size() + type.fields.size());
    for (const Type::Symbol& symbol : type.symbols) parts.push_back(json_string(symbol.name));
    for (const Field& field : type.fields) {
      const void* value = field.in(type.prototype.get());
      const bool null_last = field.type.kind == Kind::optional && field.type.held(value) != nullptr;
      std::string part =
          fmt::format(R"({{"name":{},"type":{})", json_string(field.name), schema_of(field.type, null_last));
      if (field.has_default)
        append_json(field.type, value, part += R"(,"default":)", JsonDialect::avro_default);
      parts.push_back(part + "}");
    }
    const bool is_record = type.kind == Kind::record;
    return fmt::format(R"({{"type":"{}","name":{},"{}":[{}]}})", is_record ? "record" : "enum", name,
                       is_record ? "fields" : "symbols", fmt::join(parts, ","));
  }

  std::set<std::string> defined_;
};

}  // namespace

std::string avro_schema_of(const Type& type) { return Deriver{}.schema_of(type); }

}  // namespace millrace::detail
