#include "millrace/app/config/fields.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/time/time.h>
#include <fmt/core.h>

#include <charconv>
#include <map>

namespace millrace::detail {

std::pair<std::string, std::string> split_pair(const Property& property) {
  const std::string& text = property.value;
  const auto equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) property.refuse("expects a name, '=' and a value");
  return {text.substr(0, equals), text.substr(equals + 1)};
}

namespace field {

SettingField text(std::string& value, std::string kind) {
  return {std::move(kind), value, [&value](const Property& property) { value = property.value; }};
}

SettingField secret(std::string& value, std::string kind) {
  SettingField hidden = text(value, std::move(kind));
  hidden.shown.clear();
  return hidden;
}

SettingField secret_file(std::string& value) {
  return {"FILE", "", [&value](const Property& property) {
            value = std::string{absl::StripAsciiWhitespace(read_text_file(property.value))};
            if (value.empty()) property.refuse("names an empty file");
          }};
}

SettingField texts(std::vector<std::string>& values, std::string kind) {
  return {std::move(kind), absl::StrJoin(values, ","),
          [&values](const Property& property) { values.push_back(property.value); },
          [&values] { values.clear(); }};
}

SettingField boolean(bool& value) {
  return {"BOOL", value ? "true" : "", [&value](const Property& property) {
            if (!absl::SimpleAtob(property.value, &value)) property.refuse("must be true or false");
          }};
}

SettingField toggle(bool& value) {
  SettingField bare = boolean(value);
  bare.kind.clear();
  return bare;
}

SettingField span(std::chrono::milliseconds& value) {
  return {"TIME", absl::FormatDuration(absl::FromChrono(value)), [&value](const Property& property) {
            std::string compact = absl::AsciiStrToLower(property.value);
            std::erase(compact, ' ');
            absl::Duration given;
            if (!absl::ParseDuration(compact, &given) || given < absl::ZeroDuration() ||
                given > absl::Hours(24 * 365 * 100))
              property.refuse("must be a time such as 250ms, 30s, 5m or 2h, of at most 100 years");
            value = absl::ToChronoMilliseconds(given);
          }};
}

SettingField size(std::size_t& value) {
  return {
      "SIZE", std::to_string(value >> 20) + "MiB", [&value](const Property& property) {
        const std::map<std::string, int> shifts{{"", 0},     {"b", 0},   {"k", 10},  {"kb", 10}, {"ki", 10},
                                                {"kib", 10}, {"m", 20},  {"mb", 20}, {"mi", 20}, {"mib", 20},
                                                {"g", 30},   {"gb", 30}, {"gi", 30}, {"gib", 30}};
        const std::string given = absl::AsciiStrToLower(property.value);
        std::size_t number = 0;
        const auto [unit, error] = std::from_chars(given.data(), given.data() + given.size(), number);
        const auto shift = shifts.find(std::string{absl::StripAsciiWhitespace(unit)});
        if (error != std::errc{} || shift == shifts.end() || number > std::size_t{1} << (50 - shift->second))
          property.refuse("must be a size such as 512MiB or 4GiB");
        value = number << shift->second;
      }};
}

std::int64_t parse_count(const Property& property, std::int64_t least) {
  constexpr std::int64_t most = 1'000'000;
  std::int64_t number = 0;
  if (!absl::SimpleAtoi(property.value, &number) || number < least || number > most)
    property.refuse(fmt::format("must be a whole number from {} to {}", least, most));
  return number;
}

std::size_t parse_choice(const Property& property, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, absl::AsciiStrToLower(property.value));
  if (found == names.end()) property.refuse("must be one of " + absl::StrJoin(names, ", "));
  return static_cast<std::size_t>(found - names.begin());
}

std::string kind_of_choice(const std::vector<std::string>& names) { return absl::StrJoin(names, "|"); }

}  // namespace field
}  // namespace millrace::detail
