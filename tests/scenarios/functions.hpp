#pragma once

#include <string>
#include <utility>
#include <vector>

#include "scenario.hpp"

// The named functions of tests/oracle/Functions.java. Each kind is one type, so that each step of the DSL is
// compiled once. The constructors throw for an unknown name.
namespace scenarios {

class Predicate {
 public:
  explicit Predicate(const std::string& name);
  bool operator()(const Text& key, const Text& value) const { return function_(key, value); }

 private:
  bool (*function_)(const Text&, const Text&);
};

/// A mapper, which makes a new value, or a selector, which makes a new key.
class Mapper {
 public:
  explicit Mapper(const std::string& name);
  Text operator()(const Text& key, const Text& value) const { return function_(key, value); }

 private:
  Text (*function_)(const Text&, const Text&);
};

using Selector = Mapper;

class Splitter {
 public:
  explicit Splitter(const std::string& name);
  std::vector<Text> operator()(const Text& value) const { return function_(value); }

 private:
  std::vector<Text> (*function_)(const Text&);
};

/// A reducer, a subtractor, a merger or a joiner.
class Combiner {
 public:
  explicit Combiner(const std::string& name);
  Text operator()(const Text& left, const Text& right) const { return function_(left, right); }

 private:
  Text (*function_)(const Text&, const Text&);
};

class Aggregator {
 public:
  explicit Aggregator(const std::string& name) : combine_(name) {}
  Text operator()(const Text& /*key*/, const Text& value, const Text& so_far) const {
    return combine_(so_far, value);
  }

 private:
  Combiner combine_;
};

struct CountAsText {
  std::string operator()(std::int64_t count) const { return std::to_string(count); }
};

/// As Java joins it to a string.
inline std::string printed(const Text& text) { return text.value_or("null"); }

}  // namespace scenarios
