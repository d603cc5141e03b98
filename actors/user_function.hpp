#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

// How users' functions are called. A parameter declared as a std::optional sees nulls. Any other gets an
// empty key in place of a null one, and a null value is an error, as it would be in Java.
namespace millrace::detail {

[[noreturn]] void throw_unexpected_null(std::string_view part);

/// Around a concept in a static_assert, it stops the compiler from explaining the concept at length.
template <bool Condition>
inline constexpr bool holds = Condition;

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class T>
inline constexpr bool is_view = std::same_as<T, std::string_view> || std::same_as<T, const char*>;
template <class T, std::size_t N>
inline constexpr bool is_view<std::span<T, N>> = true;
template <template <class...> class Holder, class... Held>
inline constexpr bool is_view<Holder<Held...>> =
    std::same_as<Holder<Held...>, std::string_view> || (is_view<std::remove_const_t<Held>> || ...);

template <class T>
struct Owner {
  static_assert(!is_view<T>,
                "a record can't hold a view, since it outlives what the view shows: return a copy");
  using type = T;
};
template <class T>
struct Owner<std::optional<T>> : Owner<T> {};
template <class T>
  requires std::same_as<T, std::string_view> || std::same_as<T, const char*> || std::same_as<T, char*>
struct Owner<T> {
  using type = std::string;
};

/// The type of the key or value that a function's result becomes.
template <class Result>
using Owned = typename Owner<std::decay_t<Result>>::type;

template <bool SeesNull, class K>
const auto& key_argument(const std::optional<K>& key) {
  if constexpr (SeesNull) {
    return key;
  } else {
    if (key) [[likely]]
      return *key;
    if constexpr (std::default_initializable<K>) {
      static const K empty{};
      return empty;
    } else {
      throw_unexpected_null("key");
    }
  }
}

/// Keeps the value category of the optional.
template <bool SeesNull, class Optional>
decltype(auto) value_argument(Optional&& value) {
  if constexpr (SeesNull) {
    return std::forward<Optional>(value);
  } else {
    if (!value) throw_unexpected_null("value");
    return *std::forward<Optional>(value);
  }
}

/// Whether F's first, or second, parameter is an optional of T, given the other arguments. An `auto`
/// parameter can't be deduced from braces, so a generic lambda's body is never compiled with the wrong type.
template <class F, class T, class... After>
concept FirstSeesNull = requires(F& function, After&&... after) {
  function({std::nullopt}, std::forward<After>(after)...);
} && std::invocable<F&, std::optional<T>, After...>;

template <class F, class First, class T, class... After>
concept SecondSeesNull = requires(F& function, First&& first, After&&... after) {
  function(std::forward<First>(first), {std::nullopt}, std::forward<After>(after)...);
} && std::invocable<F&, First, std::optional<T>, After...>;

/// F takes (key, value, extra...) or (value, extra...). `Value` is `const V&`, or `V` if it may be moved
/// from.
template <class F, class K, class Value, class... Extra>
concept RecordFunction = std::invocable<F&, const K&, Value, Extra...> || std::invocable<F&, Value, Extra...>;

template <class F, class K, class Value, class... Extra>
constexpr bool sees_null_value() {
  if constexpr (std::invocable<F&, const K&, Value, Extra...>) {
    return SecondSeesNull<F, const K&, std::decay_t<Value>, Extra...>;
  } else {
    return FirstSeesNull<F, std::decay_t<Value>, Extra...>;
  }
}

/// Calls a RecordFunction. Pass the value as const, or as an rvalue.
template <class F, class K, class Optional, class... Extra>
decltype(auto) call(F& function, const std::optional<K>& key, Optional&& value, Extra&&... extra) {
  using Value = decltype(*std::forward<Optional>(value));
  constexpr bool sees_null = sees_null_value<F, K, Value, Extra...>();
  if constexpr (std::invocable<F&, const K&, Value, Extra...>) {
    return std::invoke(function, key_argument<FirstSeesNull<F, K, Value, Extra...>>(key),
                       value_argument<sees_null>(std::forward<Optional>(value)),
                       std::forward<Extra>(extra)...);
  } else {
    return std::invoke(function, value_argument<sees_null>(std::forward<Optional>(value)),
                       std::forward<Extra>(extra)...);
  }
}

/// What a RecordFunction returns when it may move from the value, and when it may not.
template <class F, class K, class V, class... Extra>
using ResultOf = decltype(call(std::declval<F&>(), std::declval<const std::optional<K>&>(),
                               std::declval<std::optional<V>>(), std::declval<Extra>()...));
template <class F, class K, class V, class... Extra>
using ConstResultOf = decltype(call(std::declval<F&>(), std::declval<const std::optional<K>&>(),
                                    std::declval<const std::optional<V>&>(), std::declval<Extra>()...));

template <class F, class K, class V>
concept RecordPredicate =
    RecordFunction<F, K, const V&> && std::constructible_from<bool, ConstResultOf<F, K, V>>;

template <class T>
concept KeyValuePair = requires(T pair) {
  pair.first;
  pair.second;
};

template <class Pair>
using KeyOf = Owned<decltype(std::declval<Pair>().first)>;
template <class Pair>
using ValueOf = Owned<decltype(std::declval<Pair>().second)>;

}  // namespace millrace::detail
