#pragma once

#include <concepts>

namespace millrace::detail {

/// Containers claim to be copyable whatever they hold, so this looks inside them.
template <class T>
constexpr bool is_copyable() {
  if constexpr (requires { typename T::value_type; }) {
    if constexpr (!std::same_as<typename T::value_type, T>) {
      return std::copy_constructible<T> && is_copyable<typename T::value_type>();
    }
  }
  return std::copy_constructible<T>;
}

}  // namespace millrace::detail
