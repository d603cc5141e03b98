#include "millrace/runtime/dsl/sources.hpp"

#include <algorithm>
#include <utility>

#include "millrace/runtime/dsl/graph.hpp"

namespace millrace::detail {

OutputHandle add_source(const std::shared_ptr<Graph>& graph, const Topics& topics,
                        const SourceArguments& arguments, const OperatorSupplier<SourceConfig>& supplier) {
  const std::string kind = arguments.is_table ? "table" : "stream";
  OutputHandle output;
  output.graph = graph;
  const AnySerde& keys = output.key_serde = arguments.key.resolve(kind);
  const AnySerde& values = output.value_serde = arguments.value.resolve(kind);
  if (topics.names.empty() && topics.pattern.empty()) throw SetupError("a source needs a topic or a pattern");

  NodeSpec node{.kind = kind,
                .role = Role::source,
                .make = supplier.bind({.key_serde = keys,
                                       .value_serde = values,
                                       .drops_null_keys = arguments.is_table,
                                       .reads_users_topic = true}),
                .topics = topics.names,
                .pattern = topics.pattern,
                .reset = arguments.is_table ? arguments.reset.value_or(Reset::earliest) : arguments.reset,
                .key_format = keys.format(),
                .value_format = values.format(),
                .forms = {keys.forms(), values.forms()}};
  std::ranges::sort(node.topics);
  node.topics.erase(std::unique(node.topics.begin(), node.topics.end()), node.topics.end());
  for (const std::string& topic : node.topics) graph->check_unread(topic);

  output.name_prefix =
      node.topics.empty() ? Graph::stable_name({}, node.pattern, "topics") : node.topics.front();
  node.name = "from " + output.name_prefix;
  output.link = {.node = graph->add(std::move(node))};
  return output;
}

}  // namespace millrace::detail
