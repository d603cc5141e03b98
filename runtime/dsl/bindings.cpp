#include <fmt/format.h>

#include <algorithm>

#include "millrace/runtime/dsl/graph.hpp"

namespace millrace::detail {
namespace {

std::set<std::string> topics_of(const Graph& graph, Role role) {
  std::set<std::string> names;
  for (const NodeSpec& node : graph.nodes()) {
    if (node.role == role) names.insert(node.topics.begin(), node.topics.end());
  }
  return names;
}

void check_bindings(const Graph& graph, const Bindings& bindings) {
  std::set<std::string> names = graph.inputs();
  names.merge(graph.outputs());
  for (const auto& [name, topic] : bindings) {
    if (!names.contains(name)) {
      throw SetupError{fmt::format("the topology '{}' has no input or output called '{}'; it has: {}",
                                   graph.name(), name, fmt::join(names, ", "))};
    }
    if (topic.empty()) throw SetupError{fmt::format("'{}' is bound to a topic without a name", name)};
  }
}

}  // namespace

std::set<std::string> Graph::inputs() const {
  std::set<std::string> names = topics_of(*this, Role::source);
  for (const auto& [name, table] : globals_) names.insert(table.topic);
  return names;
}

std::set<std::string> Graph::outputs() const { return topics_of(*this, Role::sink); }

Graph Graph::bound(const Bindings& bindings) const {
  check_bindings(*this, bindings);
  const auto topic_of = [&](const std::string& name) {
    const auto found = bindings.find(name);
    return found == bindings.end() ? name : found->second;
  };
  std::map<std::string, std::string> readers;
  for (const std::string& name : inputs()) {
    if (const auto [first, is_new] = readers.emplace(topic_of(name), name); !is_new) {
      throw SetupError{fmt::format("the inputs '{}' and '{}' would both read the topic '{}'", first->second,
                                   name, first->first)};
    }
  }

  Graph graph = *this;
  for (NodeSpec& node : graph.nodes_) {
    std::ranges::transform(node.topics, node.topics.begin(), topic_of);
    std::ranges::sort(node.topics);
    if (node.role == Role::sink && !node.topics.empty()) node.make = node.make_for_topic(node.topics.front());
  }
  for (auto& [name, table] : graph.globals_) table.topic = topic_of(table.topic);
  return graph;
}

}  // namespace millrace::detail
