#pragma once

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>
#include <boost/describe/enumerators.hpp>
#include <boost/describe/members.hpp>
#include <chrono>
#include <optional>

#include "millrace/proto/serde.hpp"
#include "millrace/proto/structs/type.hpp"

namespace millrace {

/// A struct whose fields were listed with BOOST_DESCRIBE_STRUCT.
template <class T>
concept Described = boost::describe::has_describe_members<T>::value;

namespace detail {

template <class T>
concept OptionalField = std::same_as<T, std::optional<typename T::value_type>>;

template <class T>
concept TimeField = std::same_as<T, std::chrono::sys_time<typename T::duration>> && (T::period::num == 1) &&
                    std::signed_integral<typename T::rep> && (1'000'000'000 % T::period::den == 0);

template <class T>
concept MapField = std::same_as<typename T::key_type, std::string> && requires { typename T::mapped_type; };

template <class T>
concept ListField = requires(T list) {
  { list.emplace_back() } -> std::same_as<typename T::value_type&>;
};

template <class New, class Old>
Old replaced_by(New (*migrate)(const Old&));
template <class New, class Old>
Old replaced_by(New (*migrate)(Old));

template <class T>
T& as(void* value) {
  return *static_cast<T*>(value);
}

template <class T>
const T& as(const void* value) {
  return *static_cast<const T*>(value);
}

template <class T>
Type describe(int depth);

template <class T>
void describe_number(Type& type, Type::Kind kind) {
  type.kind = kind;
  type.get = [](const void* value) { return static_cast<std::int64_t>(as<T>(value)); };
  type.set = [](void* value, std::int64_t number) { as<T>(value) = static_cast<T>(number); };
}

template <class T, template <class...> class List, class... Symbols>
void describe_symbols(Type& type, List<Symbols...> /*symbols*/) {
  describe_number<T>(type, Type::Kind::enumeration);
  type.name = readable_name(typeid(T));
  type.symbols = {{Symbols::name, static_cast<std::int64_t>(Symbols::value)}...};
}

template <class T, template <class...> class List, class... Members>
void describe_record(Type& type, int depth, List<Members...> /*members*/) {
  type.name = readable_name(typeid(T));
  if (depth > deepest_type) throw_too_deep(type.name);
  const auto prototype = std::make_shared<const T>();
  [[maybe_unused]] const auto add = [&]<class Member>(const char* name, const Member& member) {
    const auto offset =
        reinterpret_cast<const char*>(&member) - reinterpret_cast<const char*>(prototype.get());
    type.fields.push_back({name, static_cast<std::size_t>(offset), describe<Member>(depth + 1)});
  };
  (add(Members::name, (*prototype).*Members::pointer), ...);
  type.prototype = prototype;
  if constexpr (requires { &T::migrate; }) {
    using Old = decltype(replaced_by(&T::migrate));
    static_assert(Described<Old>, "migrate must be static, and take a described struct");
    type.inner.push_back(describe<Old>(depth + 1));
    type.migrate = [](void* value, const std::function<void(void*)>& read_old) {
      Old old{};
      read_old(&old);
      as<T>(value) = T::migrate(std::move(old));
    };
  }
  if constexpr (requires { T::fields_with_defaults; }) {
    finish_record(type, T::fields_with_defaults);
  } else {
    finish_record(type, {});
  }
}

template <class T>
void describe_container(Type& type, int depth) {
  if constexpr (MapField<T>) {
    type.kind = Type::Kind::map;
    type.inner.push_back(describe<typename T::mapped_type>(depth + 1));
    type.add = [](void* map, std::string_view key) -> void* {
      return &as<T>(map).insert_or_assign(std::string{key}, typename T::mapped_type{}).first->second;
    };
    type.visit = [](const void* map, const Type::Visit& visit) {
      for (const auto& [key, element] : as<T>(map)) visit(key, &element);
    };
  } else {
    type.kind = Type::Kind::list;
    type.inner.push_back(describe<typename T::value_type>(depth + 1));
    type.add = [](void* list, std::string_view /*key*/) -> void* { return &as<T>(list).emplace_back(); };
    type.visit = [](const void* list, const Type::Visit& visit) {
      for (const auto& element : as<T>(list)) visit({}, &element);
    };
  }
  type.size = [](const void* container) -> std::size_t { return as<T>(container).size(); };
}

template <class T>
Type describe([[maybe_unused]] int depth) {
  using enum Type::Kind;
  namespace reflection = boost::describe;
  Type type;
  type.reset = [](void* value) { as<T>(value) = T{}; };
  if constexpr (std::integral<T>) {
    describe_number<T>(type, std::same_as<T, bool> ? boolean : integer);
    type.bits = 8 * sizeof(T);
    type.is_signed = std::is_signed_v<T>;
  } else if constexpr (std::same_as<T, float> || std::same_as<T, double>) {
    type.kind = std::same_as<T, float> ? float32 : float64;
  } else if constexpr (std::same_as<T, std::string> || std::same_as<T, Bytes>) {
    type.kind = std::same_as<T, Bytes> ? bytes : text;
  } else if constexpr (reflection::has_describe_enumerators<T>::value) {
    describe_symbols<T>(type, reflection::describe_enumerators<T>{});
  } else if constexpr (Described<T>) {
    describe_record<T>(
        type, depth,
        reflection::describe_members<T, reflection::mod_any_access | reflection::mod_inherited>{});
  } else if constexpr (TimeField<T>) {
    type.kind = time;
    type.ticks_per_second = T::period::den;
    type.get = [](const void* value) -> std::int64_t { return as<T>(value).time_since_epoch().count(); };
    type.set = [](void* value, std::int64_t ticks) { as<T>(value) = T{typename T::duration{ticks}}; };
  } else if constexpr (OptionalField<T>) {
    static_assert(!OptionalField<typename T::value_type>, "a field can't be an optional of an optional");
    type.kind = optional;
    type.inner.push_back(describe<typename T::value_type>(depth + 1));
    type.add = [](void* value, std::string_view /*key*/) -> void* { return &as<T>(value).emplace(); };
    type.held = [](const void* value) -> const void* { return as<T>(value) ? &*as<T>(value) : nullptr; };
  } else if constexpr (MapField<T> || ListField<T>) {
    describe_container<T>(type, depth);
  } else {
    static_assert(Described<T>,
                  "a field must be a number, std::string, Bytes, std::chrono::sys_time, a described enum or "
                  "struct, or an optional, a vector (not of bool) or a map from strings of those");
  }
  return type;
}

/// It lives as long as the program.
template <Described T>
const Type& type_of() {
  static const Type* const type = new Type{describe<T>(0)};
  return *type;
}

}  // namespace detail
}  // namespace millrace
