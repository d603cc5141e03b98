#include "millrace/proto/structs/values.hpp"

#include <fmt/core.h>

#include "millrace/proto/serde.hpp"

namespace millrace::detail {

std::string Type::title() const {
  switch (kind) {
    case Kind::boolean: return "bool";
    case Kind::integer: return fmt::format("{}int{}", is_signed ? "" : "u", bits);
    case Kind::time: return "timestamp";
    case Kind::float32: return "float";
    case Kind::float64: return "double";
    case Kind::text: return "string";
    case Kind::bytes: return "bytes";
    case Kind::optional: return "optional " + element().title();
    case Kind::list: return "list of " + element().title();
    case Kind::map: return "map of " + element().title();
    default: return name;
  }
}

void throw_nested_too_deep() { throw FormatError{fmt::format("it is nested over {} deep", deepest_value)}; }

void FieldPath::fail(std::string_view problem) const {
  if (parent == nullptr) throw FormatError{fmt::format("it {}", problem)};
  std::string way;
  for (const FieldPath* step = this; step->parent != nullptr; step = step->parent) {
    // A map's key is record data, so its index stands for it by default.
    const bool shows_name = step->index < 0 || (!step->name.empty() && are_error_values_enabled());
    way.insert(0, shows_name ? "." + excerpt(step->name) : fmt::format("[{}]", step->index));
  }
  throw FormatError{fmt::format("the field '{}' {}", way.substr(1), problem)};
}

std::string_view bytes_in(const Type& type, const void* value) {
  if (type.kind == Kind::text) return *static_cast<const std::string*>(value);
  const auto& bytes = *static_cast<const Bytes*>(value);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

void assign_bytes(const Type& type, void* value, std::string_view bytes) {
  if (type.kind == Kind::text) {
    static_cast<std::string*>(value)->assign(bytes);
  } else {
    *static_cast<Bytes*>(value) = DefaultSerde<Bytes>::read(bytes);
  }
}

void set_integer(const Type& type, void* value, std::int64_t number, const FieldPath& path) {
  type.set(value, number);
  if (type.get(value) != number || (!type.is_signed && number < 0))
    path.fail(fmt::format("is a number{} that is out of the range of {}",
                          quote_error_value(std::to_string(number)), type.title()));
}

void set_symbol(const Type& type, void* value, std::string_view name, const FieldPath& path) {
  const auto symbol = std::ranges::find(type.symbols, name, &Type::Symbol::name);
  if (symbol == type.symbols.end())
    path.fail(fmt::format("is a name{} that is no {}", quote_error_value(name), type.name));
  type.set(value, symbol->number);
}

std::size_t symbol_index(const Type& type, const void* value, const FieldPath& path) {
  const auto symbol = std::ranges::find(type.symbols, type.get(value), &Type::Symbol::number);
  if (symbol == type.symbols.end())
    path.fail(fmt::format("is a number{} that is no {}", quote_error_value(std::to_string(type.get(value))),
                          type.name));
  return static_cast<std::size_t>(symbol - type.symbols.begin());
}

std::int64_t rescaled(std::int64_t ticks, std::int64_t from_per_second, std::int64_t to_per_second,
                      const FieldPath& path) {
  if (from_per_second > to_per_second) {
    const std::int64_t ratio = from_per_second / to_per_second;
    return (ticks / ratio) - (ticks % ratio < 0 ? 1 : 0);
  }
  if (__builtin_mul_overflow(ticks, to_per_second / from_per_second, &ticks))
    path.fail("is a time that is out of range");
  return ticks;
}

}  // namespace millrace::detail
