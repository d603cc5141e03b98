#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "millrace/app/config/properties.hpp"

namespace millrace::detail {

/// Ties a setting's text to the variable that it fills.
struct SettingField {
  /// What the value looks like, such as "FILE". Empty for a flag that takes none.
  std::string kind;
  /// The variable's present value, if that is worth showing.
  std::string shown;
  /// Throws SetupError. A list gets one call for each item.
  std::function<void(const Property&)> take;
  /// Only a list has it.
  std::function<void()> clear{};
};

/// The two sides of the value's first '='.
std::pair<std::string, std::string> split_pair(const Property& property);

namespace field {

SettingField text(std::string& value, std::string kind);
/// Its value is never shown.
SettingField secret(std::string& value, std::string kind);
/// A file that holds a secret, with or without a line end.
SettingField secret_file(std::string& value);
SettingField texts(std::vector<std::string>& values, std::string kind);
/// A flag that needs no value.
SettingField toggle(bool& value);
SettingField boolean(bool& value);
SettingField span(std::chrono::milliseconds& value);
SettingField size(std::size_t& value);

std::int64_t parse_count(const Property& property, std::int64_t least);
std::size_t parse_choice(const Property& property, const std::vector<std::string>& names);
std::string kind_of_choice(const std::vector<std::string>& names);

/// A value of 0 or less stands for a default that the help explains.
template <class Number>
SettingField count(Number& value, std::int64_t least = 0) {
  return {"N", value > 0 ? std::to_string(value) : "", [&value, least](const Property& property) {
            value = static_cast<Number>(parse_count(property, least));
          }};
}

/// `names` are in the enumeration's order.
template <class Choice>
SettingField choice(Choice& value, const std::vector<std::string>& names) {
  return {kind_of_choice(names), names.at(static_cast<std::size_t>(value)),
          [&value, names](const Property& property) {
            value = static_cast<Choice>(parse_choice(property, names));
          }};
}

/// A list of NAME=VALUE, each of which goes to `add`.
template <class List, class Add>
SettingField pairs(List& list, std::string kind, Add add) {
  return {std::move(kind), "", [add](const Property& property) { std::apply(add, split_pair(property)); },
          [&list] { list.clear(); }};
}

}  // namespace field
}  // namespace millrace::detail
