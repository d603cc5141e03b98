#include "millrace/runtime/dsl/graph.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "millrace/proto/bytes.hpp"

namespace millrace::detail {
namespace {

// Leaves room for the application's id and a suffix in Kafka's 249 characters.
constexpr std::size_t longest_name = 120;
constexpr std::size_t longest_lineage = 80;

bool fits_topic(char letter) {
  return absl::ascii_isalnum(static_cast<unsigned char>(letter)) || letter == '.' || letter == '_' ||
         letter == '-';
}

}  // namespace

void check_topic_part(const std::string& what, const std::string& name) {
  if (!name.empty() && name.size() <= longest_name && std::ranges::all_of(name, fits_topic)) return;
  throw SetupError(
      fmt::format("the {} name '{}' becomes part of a topic's name, so it must be 1 to {} letters, "
                  "digits, '.', '_' or '-'",
                  what, name, longest_name));
}

NodeId Graph::add(NodeSpec node) {
  if (node.name.empty()) node.name = fmt::format("{}#{}", node.kind, ++kind_counts_[node.kind]);
  check_unused(node.name);
  for (Link& input : node.inputs) take_turn(input);
  nodes_.push_back(std::move(node));
  return nodes_.size() - 1;
}

void Graph::take_turn(Link& link) {
  if (link.turn == 0) link.turn = ++turns_;
}

void Graph::rename(NodeId node, const std::string& name) {
  if (nodes_.at(node).name == name) return;
  check_unused(name);
  nodes_.at(node).name = name;
}

void Graph::check_unused(const std::string& name) const {
  if (!std::ranges::contains(nodes_, name, &NodeSpec::name)) return;
  throw SetupError(fmt::format("two steps are called '{}': pass the newer one a name of its own", name));
}

void Graph::check_store_name(const std::string& name) const {
  check_topic_part("store", name);
  if (!stores_.contains(name) && !globals_.contains(name)) return;
  throw SetupError(fmt::format("two stores are called '{}': pass the newer one a name of its own", name));
}

void Graph::add_store(StoreSpec store) {
  const std::string name = store.name;
  check_store_name(name);
  stores_.emplace(name, std::move(store));
}

void Graph::add_global(GlobalSpec table) {
  const std::string name = table.store.name;
  check_unread(table.topic);
  check_store_name(name);
  globals_.emplace(name, std::move(table));
}

void Graph::check_unread(const std::string& topic) const {
  const auto is_source = [&](const NodeSpec& node) {
    return node.role == Role::source && std::ranges::count(node.topics, topic) > 0;
  };
  const auto is_global = [&](const auto& table) { return table.second.topic == topic; };
  if (std::ranges::none_of(nodes_, is_source) && std::ranges::none_of(globals_, is_global)) return;
  throw SetupError(
      fmt::format("the topic '{}' has two sources: read it once, and use that stream or table twice", topic));
}

std::string Graph::stable_name(const std::string& given, const std::string& lineage,
                               const std::string& kind) {
  if (!given.empty()) return given;
  const std::string whole = lineage + "-" + kind;
  std::string name = whole.substr(0, longest_lineage);
  std::erase_if(name, [](char letter) { return !fits_topic(letter); });
  if (name == whole) return name;
  return fmt::format("{}-{:08x}", name, partition_for(whole, std::numeric_limits<std::int32_t>::max()));
}

}  // namespace millrace::detail
