#pragma once

#include <boost/describe/members.hpp>
#include <concepts>
#include <cstddef>
#include <optional>
#include <type_traits>

namespace millrace::detail {

/// An estimate of the bytes that a value holds beyond its own size, for credit. A container's first element
/// stands for the others.
template <class T>
std::size_t heap_bytes([[maybe_unused]] const T& value) {
  namespace reflection = boost::describe;
  if constexpr (requires { value.size() * sizeof(*value.begin()); }) {
    using Element = std::remove_cvref_t<decltype(*value.begin())>;
    const auto count = static_cast<std::size_t>(value.size());
    // A JSON library's scalar may be its own first element.
    if constexpr (std::is_scalar_v<Element> || std::derived_from<Element, T>) {
      return count * sizeof(Element);
    } else {
      return count == 0 ? 0 : count * (sizeof(Element) + heap_bytes(*value.begin()));
    }
  } else if constexpr (requires { requires std::same_as<T, std::optional<typename T::value_type>>; }) {
    return value ? heap_bytes(*value) : 0;
  } else if constexpr (requires { value.ByteSizeLong(); }) {
    return value.ByteSizeLong();
  } else if constexpr (reflection::has_describe_members<T>::value) {
    using Members = reflection::describe_members<T, reflection::mod_any_access | reflection::mod_inherited>;
    return [&]<template <class...> class List, class... Each>(List<Each...> /*members*/) {
      return (heap_bytes(value.*Each::pointer) + ... + std::size_t{0});
    }(Members{});
  } else if constexpr (requires {
                         requires std::is_member_object_pointer_v<decltype(&T::first)>;
                         requires std::is_member_object_pointer_v<decltype(&T::second)>;
                       }) {
    return heap_bytes(value.first) + heap_bytes(value.second);
  } else {
    return 0;
  }
}

}  // namespace millrace::detail
