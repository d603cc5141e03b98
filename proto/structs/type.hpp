#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace millrace::detail {

struct Field;

/// All that the formats know of a C++ type, so that each of them is compiled once.
struct Type {
  enum class Kind : std::uint8_t {
    boolean,
    integer,
    time,
    enumeration,
    float32,
    float64,
    text,
    bytes,
    optional,
    list,
    map,
    record
  };

  struct Symbol {
    std::string_view name;
    std::int64_t number = 0;
  };

  /// The key is empty unless the container is a map.
  using Visit = std::function<void(std::string_view key, const void* element)>;

  Kind kind = Kind::record;
  /// A struct's or an enum's, with its namespaces.
  std::string name{};
  int bits = 64;
  bool is_signed = true;
  std::int64_t ticks_per_second = 0;
  std::vector<Symbol> symbols{};
  /// In the order of the description. Braces here would need a complete Field.
  std::vector<Field> fields;
  /// What a container holds or, for a struct with a migration, the struct that it replaced.
  std::vector<Type> inner{};
  /// A struct's: indexes of `fields` by rising tag, the number of migrations behind it, and its `T{}`.
  std::vector<std::size_t> by_tag{};
  std::uint64_t generation = 0;
  std::shared_ptr<const void> prototype{};

  /// Assigns `T{}`.
  void (*reset)(void* value) = nullptr;
  /// For the first four kinds.
  std::int64_t (*get)(const void* value) = nullptr;
  void (*set)(void* value, std::int64_t number) = nullptr;
  /// For containers, of which an optional is one. `add` returns the new element, which is `T{}`.
  std::size_t (*size)(const void* container) = nullptr;
  void* (*add)(void* container, std::string_view key) = nullptr;
  void (*visit)(const void* container, const Visit& visit) = nullptr;
  const void* (*held)(const void* optional) = nullptr;
  void (*migrate)(void* value, const std::function<void(void* old)>& read_old) = nullptr;

  [[nodiscard]] const Type& element() const { return inner.front(); }
  /// For messages, such as "int32" or "list of string".
  [[nodiscard]] std::string title() const;
};

struct Field {
  std::string_view name;
  std::size_t offset = 0;
  Type type;
  /// It may be absent, and is then as in the struct's `T{}`.
  bool has_default = false;
  /// Its mark in the stored form, and its default's bytes there.
  std::uint32_t tag = 0;
  std::string stored_default{};

  [[nodiscard]] void* in(void* record) const { return static_cast<char*>(record) + offset; }
  [[nodiscard]] const void* in(const void* record) const { return static_cast<const char*>(record) + offset; }
};

inline constexpr int deepest_type = 32;
inline constexpr std::size_t most_fields = 256;

[[noreturn]] void throw_too_deep(const std::string& name);

/// Fills in what follows from a struct's fields. Throws SetupError if it can't be written.
void finish_record(Type& record, std::span<const char* const> fields_with_defaults);

}  // namespace millrace::detail
