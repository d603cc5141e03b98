#include "millrace/app/config/properties.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "millrace/proto/errors.hpp"

namespace millrace::detail {
namespace {

constexpr std::size_t largest_file = 1 << 20;
constexpr std::string_view variable_prefix = "MILLRACE_";

bool ends_in_escape(absl::string_view line) { return (line.size() - line.find_last_not_of('\\')) % 2 == 0; }

/// Takes text off the front, up to the first of `stops` that is not escaped. Bare white space at its end is
/// dropped.
std::string take_unescaped(absl::string_view& rest, absl::string_view stops, const std::string& place) {
  std::string text;
  std::size_t kept = 0;
  while (!rest.empty() && stops.find(rest[0]) == absl::string_view::npos) {
    std::size_t size = rest[0] == '\\' ? 2 : 1;
    if (size == 1 || absl::string_view{"tnrfu"}.find(rest[1]) == absl::string_view::npos) {
      text += rest[size - 1];
    } else {
      if (rest[1] == 'u') size = std::min<std::size_t>(6, rest.size());
      std::string letter;
      if (!absl::CUnescape(rest.substr(0, size), &letter))
        throw SetupError{place + ": a \\u escape is malformed or a surrogate: write the character in UTF-8"};
      text += letter;
    }
    if (!absl::ascii_isspace(rest[0])) kept = text.size();
    rest.remove_prefix(size);
  }
  return text.substr(0, kept);
}

}  // namespace

void Property::refuse(const std::string& problem) const {
  const bool place_names_it = place == flag_of(name) || place == variable_of(name);
  throw SetupError{place_names_it ? fmt::format("{} {}", place, problem)
                                  : fmt::format("{}: {} {}", place, name, problem)};
}

std::string read_small_file(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  std::string text(largest_file + 1, 0);
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.eof() || file.bad())
    throw SetupError{fmt::format("the file '{}' can't be read, or is over 1 MiB", path)};
  text.resize(static_cast<std::size_t>(file.gcount()));
  return text;
}

std::string read_text_file(const std::string& path) {
  std::string text = read_small_file(path);
  if (text.contains('\0')) throw SetupError{fmt::format("the file '{}' is not text in UTF-8", path)};
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
}

std::vector<Property> read_properties(const std::string& path) {
  const std::vector<std::string> lines = absl::StrSplit(read_text_file(path), '\n');
  std::vector<Property> properties;
  for (std::size_t next = 0; next < lines.size();) {
    const std::string place = fmt::format("{}:{}", path, next + 1);
    std::string line{absl::StripLeadingAsciiWhitespace(lines[next++])};
    if (line.empty() || line[0] == '#' || line[0] == '!') continue;
    for (bool continues = ends_in_escape(line); continues;) {
      const absl::string_view more =
          next < lines.size() ? absl::StripLeadingAsciiWhitespace(lines[next++]) : absl::string_view{};
      line.pop_back();
      line.append(more.begin(), more.end());
      continues = ends_in_escape(more);
    }
    absl::string_view rest = line;
    std::string name = take_unescaped(rest, "=: \t\f", place);
    rest = absl::StripLeadingAsciiWhitespace(rest);
    if (!rest.empty() && (rest[0] == '=' || rest[0] == ':'))
      rest = absl::StripLeadingAsciiWhitespace(rest.substr(1));
    properties.push_back({std::move(name), take_unescaped(rest, "", place), place});
  }
  return properties;
}

std::vector<Property> environment_properties() {
  std::vector<Property> properties;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto [variable, value] =
        std::pair<std::string, std::string>(absl::StrSplit(*entry, absl::MaxSplits('=', 1)));
    if (!variable.starts_with(variable_prefix)) continue;
    std::string name = absl::AsciiStrToLower(variable.substr(variable_prefix.size()));
    std::ranges::replace(name, '_', '.');
    properties.push_back({name, value, variable, Precedence::environment});
  }
  std::ranges::sort(properties, {}, &Property::name);
  return properties;
}

std::string flag_of(std::string_view name) {
  return "--" + absl::StrReplaceAll(std::string{name}, {{".", "-"}});
}

std::string variable_of(std::string_view name) {
  return std::string{variable_prefix} +
         absl::AsciiStrToUpper(absl::StrReplaceAll(std::string{name}, {{".", "_"}}));
}

}  // namespace millrace::detail
