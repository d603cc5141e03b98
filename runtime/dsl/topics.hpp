#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace millrace {

/// A regular expression, in ECMAScript's syntax, that must match a topic's whole name.
struct Pattern {
  std::string expression;
};

/// One topic, several, or all that match a pattern.
struct Topics {
  Topics(const char* name) : names{name} {}
  Topics(std::string name) : names{std::move(name)} {}
  Topics(std::initializer_list<std::string> all) : names(all) {}
  Topics(std::vector<std::string> all) : names(std::move(all)) {}
  Topics(Pattern given) : pattern(std::move(given.expression)) {}

  std::vector<std::string> names;
  std::string pattern;
};

/// Where an application starts in a topic that it has never read.
enum class Reset : std::uint8_t { earliest, latest };

/// The topic for each name that a source or sink was given. A name that is left out is its own topic.
using Bindings = std::map<std::string, std::string>;

}  // namespace millrace
