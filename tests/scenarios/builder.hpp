#pragma once

#include <any>
#include <initializer_list>
#include <map>
#include <string>

#include "functions.hpp"
#include "millrace/runtime/dsl/topology.hpp"

namespace scenarios {

using TextStream = millrace::Stream<std::string, std::string>;
using TextTable = millrace::Table<std::string, std::string>;

/// Interprets a scenario's nodes with the DSL, as tests/oracle/Builder.java does with Kafka Streams'.
class Builder {
 public:
  /// Throws for an op that no area defines.
  explicit Builder(const Scenario& scenario);

  millrace::Topology topology{"scenario"};

  /// What the node's input with this number was built as, or null if that is no T.
  template <class T>
  [[nodiscard]] const T* input_if(const Node& node, std::size_t number = 0) const {
    return std::any_cast<T>(&built(node, number));
  }

  template <class T>
  [[nodiscard]] const T& input(const Node& node, std::size_t number = 0) const {
    return std::any_cast<const T&>(built(node, number));
  }

  [[nodiscard]] const TextStream& stream(const Node& node, std::size_t number = 0) const;
  [[nodiscard]] const TextTable& table(const Node& node, std::size_t number = 0) const;

  /// The first input, grouped by the node's `key` if it has one.
  [[nodiscard]] millrace::GroupedStream<std::string, std::string> grouped(const Node& node) const;

  void define(const std::string& id, std::any result) { built_[id] = std::move(result); }

 private:
  [[nodiscard]] const std::any& built(const Node& node, std::size_t number) const;

  std::map<std::string, std::any> built_;
};

struct Op {
  std::string name;
  /// Returns the stream or table, or nothing.
  std::any (*build)(Builder&, const Node&);
  /// If set, this is a special case of the op, and comes before the general one where it applies.
  bool (*applies)(const Builder&, const Node&) = nullptr;
};

/// Each area's file defines one of these, which registers its ops.
struct Area {
  Area(std::initializer_list<Op> ops);
};

}  // namespace scenarios
