#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "millrace/proto/bytes.hpp"
#include "millrace/proto/error_values.hpp"
#include "millrace/proto/structs/type.hpp"

// What the formats share in reading and writing described values.
namespace millrace::detail {

using Kind = Type::Kind;

/// The way from a record to the value in hand. It lives on the stack.
struct FieldPath {
  const FieldPath* parent = nullptr;
  /// A field's name or a map's key.
  std::string_view name{};
  /// The position in a list or a map, or -1 for a field.
  std::int64_t index = -1;

  /// Throws a FormatError that names the field.
  [[noreturn]] void fail(std::string_view problem) const;
};

/// How many of JSON's arrays and objects, or of Avro's records, arrays and maps, may be around a value.
inline constexpr int deepest_value = 1000;

[[noreturn]] void throw_nested_too_deep();

/// Of a std::string or Bytes.
std::string_view bytes_in(const Type& type, const void* value);
void assign_bytes(const Type& type, void* value, std::string_view bytes);

// These fail for a value that the type can't hold.
void set_integer(const Type& type, void* value, std::int64_t number, const FieldPath& path);
void set_symbol(const Type& type, void* value, std::string_view name, const FieldPath& path);
std::size_t symbol_index(const Type& type, const void* value, const FieldPath& path);

/// Converts between ticks of different lengths, rounding down.
std::int64_t rescaled(std::int64_t ticks, std::int64_t from_per_second, std::int64_t to_per_second,
                      const FieldPath& path);

inline void append_zigzag(std::string& out, std::int64_t number) {
  append_varint(out, static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63));
}

inline std::int64_t read_zigzag(ByteReader& in) {
  const std::uint64_t number = in.varint();
  return static_cast<std::int64_t>(number >> 1 ^ -(number & 1));
}

/// Calls `use(path, element)` for each of a list's elements, or of a map's in the order of their keys.
template <class Use>
void for_each_element(const Type& type, const void* container, const FieldPath& path, Use use) {
  if (type.kind == Kind::list) {
    std::int64_t index = 0;
    const auto visit = [&](std::string_view /*key*/, const void* element) {
      use(FieldPath{&path, {}, index++}, element);
    };
    return type.visit(container, std::cref(visit));
  }
  std::vector<std::pair<std::string_view, const void*>> entries;
  entries.reserve(type.size(container));
  type.visit(container,
             [&](std::string_view key, const void* element) { entries.emplace_back(key, element); });
  std::sort(entries.begin(), entries.end());
  for (std::int64_t index = 0; const auto& [key, element] : entries)
    use(FieldPath{&path, key, index++}, element);
}

/// Empties a field that is about to be read, since its struct may have given it a default.
inline void* emptied(const Field& field, void* record) {
  void* value = field.in(record);
  if (field.type.kind >= Kind::optional) field.type.reset(value);
  return value;
}

}  // namespace millrace::detail
