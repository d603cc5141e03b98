#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include "millrace/runtime/dsl/plan.hpp"

namespace millrace::detail {
namespace {

std::string what_it_does(const PlannedNode& node) {
  switch (node.role) {
    case Role::source:
      return node.pattern.empty() ? fmt::format("{} of {}", node.kind, absl::StrJoin(node.topics, ", "))
                                  : fmt::format("{} of the topics that match {}", node.kind, node.pattern);
    case Role::sink:
      return "writes " + (node.topics.empty() ? "a topic chosen for each record" : node.topics.front());
    case Role::repartition_sink: return "writes the repartition topic " + node.repartition;
    case Role::repartition_source: return "reads the repartition topic " + node.repartition;
    case Role::step: break;
  }
  return node.kind;
}

std::string line_for(const Plan& plan, const PlannedNode& node) {
  std::string line = fmt::format("    {}: {}", node.name, what_it_does(node));
  for (const std::string& store : node.stores)
    line += fmt::format(", store {} ({})", store, plan.stores.at(store).format);
  if (!node.global_table.empty()) line += ", global table " + node.global_table;
  std::vector<std::string> children;
  for (const std::vector<Inlet>& outlet : node.children) {
    for (const Inlet& child : outlet) children.push_back(plan.nodes[child.node].name);
  }
  if (!children.empty()) line += " -> " + absl::StrJoin(children, ", ");
  return line + "\n";
}

}  // namespace

std::string describe(const Plan& plan) {
  std::string text = fmt::format("Topology {}\n", plan.name);
  for (const auto& [name, table] : plan.globals) {
    text += fmt::format("  Global table {} of {} ({})\n", name, table.topic, table.store.format);
  }
  for (std::size_t stage = 0; stage < plan.stages.size(); ++stage) {
    text += fmt::format("  Stage {}\n", plan.stages[stage].name);
    for (const PlannedNode& node : plan.nodes) {
      if (node.stage == stage) text += line_for(plan, node);
    }
  }
  return text;
}

}  // namespace millrace::detail
