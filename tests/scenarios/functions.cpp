#include "functions.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace scenarios {
namespace {

using Arg = const Text&;

std::int64_t number(Arg text) {
  if (!text) return 0;
  const bool digits = std::ranges::all_of(*text, [](char letter) { return letter >= '0' && letter <= '9'; });
  if (digits && !text->empty() && text->size() <= 9) return std::stoll(*text);
  return static_cast<std::int64_t>(text->size()) + 1;
}

template <class Signature>
Signature* named(const std::string& name, const std::map<std::string, Signature*>& functions) {
  const auto found = functions.find(name);
  if (found == functions.end()) throw std::runtime_error("unknown function '" + name + "'");
  return found->second;
}

const std::map<std::string, bool (*)(Arg, Arg)> predicates{
    {"even", [](Arg, Arg value) { return number(value) % 2 == 0; }},
    {"large", [](Arg, Arg value) { return number(value) > 3; }},
    {"hasValue", [](Arg, Arg value) { return value.has_value(); }},
    {"keyIsA", [](Arg key, Arg) { return key == "a"; }},
};

const std::map<std::string, Text (*)(Arg, Arg)> mappers{
    {"increment", [](Arg, Arg value) { return value ? Text{std::to_string(number(value) + 1)} : value; }},
    {"withKey", [](Arg key, Arg value) { return Text{printed(key) + ":" + printed(value)}; }},
    {"oddOrNull", [](Arg, Arg value) { return number(value) % 2 == 1 ? value : Text{}; }},
    {"sameKey", [](Arg key, Arg) { return key; }},
    {"initial", [](Arg key, Arg) { return key ? Text{key->substr(0, 1)} : key; }},
    {"bucket", [](Arg, Arg value) { return std::array<Text, 3>{"a", "b", "c"}.at(number(value) % 3); }},
    {"bucketOrNull",
     [](Arg, Arg value) { return std::array<Text, 4>{std::nullopt, "a", "b", "ab"}.at(number(value) % 4); }},
};

std::vector<Text> count_up(Arg value) {
  std::vector<Text> parts;
  const std::int64_t first = number(value);
  for (std::int64_t next = first; next < first + first % 4; ++next) parts.emplace_back(std::to_string(next));
  return parts;
}

const std::map<std::string, std::vector<Text> (*)(Arg)> splitters{
    {"twice", [](Arg value) { return std::vector<Text>{value, value}; }},
    {"countUp", count_up},
};

Text concat(Arg a, Arg b) { return printed(a) + "+" + printed(b); }

const std::map<std::string, Text (*)(Arg, Arg)> combiners{
    {"sum", [](Arg a, Arg b) { return a && b ? Text{std::to_string(number(a) + number(b))} : (a ? a : b); }},
    {"subtract",
     [](Arg a, Arg b) {
       return number(a) > number(b) ? Text{std::to_string(number(a) - number(b))} : Text{};
     }},
    {"concat", concat},
    {"retract", [](Arg a, Arg b) { return Text{printed(a) + "-" + printed(b)}; }},
    {"concatOrNull", [](Arg a, Arg b) { return number(b) % 4 == 0 ? Text{} : concat(a, b); }},
    {"pair", [](Arg a, Arg b) { return Text{"(" + printed(a) + "," + printed(b) + ")"}; }},
};

}  // namespace

Predicate::Predicate(const std::string& name) : function_(named(name, predicates)) {}
Mapper::Mapper(const std::string& name) : function_(named(name, mappers)) {}
Splitter::Splitter(const std::string& name) : function_(named(name, splitters)) {}
Combiner::Combiner(const std::string& name) : function_(named(name, combiners)) {}

}  // namespace scenarios
