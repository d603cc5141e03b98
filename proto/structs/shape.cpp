#include "millrace/proto/structs/shape.hpp"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/structs/type.hpp"

namespace millrace::detail {
namespace {

constexpr std::string_view opening = "struct{";
constexpr std::string_view migration = "(migrated from)";

/// By name, which a default follows.
using Fields = std::map<std::string_view, std::string_view>;

/// Takes a struct off the front of the text.
Fields take_struct(std::string_view& text) {
  Fields fields;
  std::size_t start = opening.size();
  std::size_t at = start;
  for (int depth = 1; depth > 0 && at < text.size(); ++at) {
    depth += text[at] == '{' ? 1 : text[at] == '}' ? -1 : 0;
    if (depth != 1 || text[at] != ';') continue;
    const std::string_view field = text.substr(start, at - start);
    const std::size_t colon = std::min(field.find(':'), field.size());
    fields[field.substr(0, colon)] = field.substr(colon);
    start = at + 1;
  }
  text.remove_prefix(std::min(at, text.size()));
  return fields;
}

Fields predecessor(const Fields& fields) {
  std::string_view text = fields.at(migration);
  if (text.starts_with(':')) text.remove_prefix(1);
  return take_struct(text);
}

int generation(Fields fields) {
  int count = 0;
  for (; count <= deepest_type && fields.contains(migration); ++count) fields = predecessor(fields);
  return count;
}

bool struct_fits(const Fields& old, const Fields& now) {
  if (generation(now) > generation(old)) return struct_fits(old, predecessor(now));
  std::size_t shared = 0;
  for (const auto& [name, type] : old) {
    const auto kept = now.find(name);
    if (kept == now.end()) continue;
    if (!format_fits(type, kept->second)) return false;
    ++shared;
  }
  // Losing a field is how a rollback looks. Losing one while gaining another would be a rename, or a new
  // default.
  if (shared < old.size() && shared < now.size()) return false;
  const auto has_the_rest_by_default = [](const Fields& more, const Fields& fewer) {
    return std::ranges::all_of(
        more, [&](const auto& field) { return fewer.contains(field.first) || field.first.contains('='); });
  };
  return has_the_rest_by_default(old, now) && has_the_rest_by_default(now, old);
}

}  // namespace

std::string shape_of(const Type& type) {
  using Kind = Type::Kind;
  std::set<std::string> parts;
  switch (type.kind) {
    case Kind::time: return fmt::format("time/{}", type.ticks_per_second);
    case Kind::optional: return "optional " + shape_of(type.element());
    case Kind::list: return "list " + shape_of(type.element());
    case Kind::map: return "map " + shape_of(type.element());
    case Kind::enumeration:
      for (const Type::Symbol& symbol : type.symbols) parts.emplace(symbol.name);
      return fmt::format("enum({})", fmt::join(parts, ","));
    case Kind::record:
      for (const Field& field : type.fields) {
        const std::string preset =
            field.has_default ? "=" + absl::BytesToHexString(field.stored_default) : "";
        parts.insert(fmt::format("{}{}:{};", field.name, preset, shape_of(field.type)));
      }
      if (type.generation > 0) parts.insert(fmt::format("{}:{};", migration, shape_of(type.inner.front())));
      return fmt::format("{}{}}}", opening, fmt::join(parts, ""));
    default: return type.title();
  }
}

bool format_fits(std::string_view old, std::string_view now) {
  for (std::size_t start = 0; (start = old.find(opening)) != std::string_view::npos;) {
    if (!now.starts_with(old.substr(0, start + opening.size()))) return false;
    old.remove_prefix(start);
    now.remove_prefix(start);
    if (!struct_fits(take_struct(old), take_struct(now))) return false;
  }
  return old == now;
}

std::string checked_key_format(std::string format) {
  if (!format.contains(migration)) return format;
  throw SetupError{
      fmt::format("a struct with a migration can't be a stored or repartitioned key, since its old "
                  "rows would never be found: {}",
                  format)};
}

}  // namespace millrace::detail
