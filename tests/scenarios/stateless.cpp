#include "builder.hpp"

namespace scenarios {
namespace {

std::any map(Builder& b, const Node& n) {
  return b.stream(n).map(
      [select = Selector{n.key}, mapper = Mapper{n.fn}](const Text& key, const Text& value) {
        return std::pair{select(key, value), mapper(key, value)};
      });
}

std::any flat_map(Builder& b, const Node& n) {
  return b.stream(n).flat_map(
      [select = Selector{n.key}, split = Splitter{n.fn}](const Text& key, const Text& value) {
        std::vector<std::pair<Text, Text>> records;
        for (const Text& part : split(value)) records.emplace_back(select(key, part), part);
        return records;
      });
}

std::any split(Builder& b, const Node& n) {
  const std::vector<Predicate> predicates(n.fns.begin(), n.fns.end());
  for (int number = 0; const TextStream& branch : b.stream(n).split(predicates)) {
    b.define(n.id + "." + std::to_string(number++), branch);
  }
  return {};
}

std::any to(Builder& b, const Node& n) {
  b.stream(n).to(n.topic);
  return {};
}

std::any to_dynamic(Builder& b, const Node& n) {
  b.stream(n).to([test = Predicate{n.fn}, topics = n.topics](const Text& key, const Text& value) {
    return topics.at(test(key, value) ? 0 : 1);
  });
  return {};
}

const Area stateless{
    {"stream",
     [](Builder& b, const Node& n) -> std::any {
       return b.topology.stream<std::string, std::string>(n.topic);
     }},
    {"filter", [](Builder& b, const Node& n) -> std::any { return b.stream(n).filter(Predicate{n.fn}); }},
    {"filterNot",
     [](Builder& b, const Node& n) -> std::any { return b.stream(n).filter_not(Predicate{n.fn}); }},
    {"mapValues", [](Builder& b, const Node& n) -> std::any { return b.stream(n).map_values(Mapper{n.fn}); }},
    {"selectKey",
     [](Builder& b, const Node& n) -> std::any { return b.stream(n).select_key(Selector{n.key}); }},
    {"map", map},
    {"flatMapValues",
     [](Builder& b, const Node& n) -> std::any { return b.stream(n).flat_map_values(Splitter{n.fn}); }},
    {"flatMap", flat_map},
    {"split", split},
    {"merge", [](Builder& b, const Node& n) -> std::any { return b.stream(n).merge(b.stream(n, 1)); }},
    {"repartition", [](Builder& b, const Node& n) -> std::any { return b.stream(n).repartition(n.id); }},
    {"to", to},
    {"toDynamic", to_dynamic},
};

}  // namespace
}  // namespace scenarios
