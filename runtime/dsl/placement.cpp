#include "millrace/runtime/dsl/placement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "millrace/runtime/dsl/key_checks.hpp"
#include "millrace/runtime/dsl/key_origins.hpp"

namespace millrace::detail {
namespace {

/// The operators of its stage whose keys must end up in the same task as this source's.
std::set<NodeId> partners_of(const Plan& plan, NodeId source) {
  std::set<NodeId> partners{source};
  for (std::size_t known = 0; std::exchange(known, partners.size()) != partners.size();) {
    for (NodeId id = 0; id < plan.nodes.size(); ++id) {
      if (!plan.nodes[id].by_key || plan.nodes[id].stage != plan.nodes[source].stage) continue;
      const std::vector<NodeId> feeders = plan.upstream_of(id, false);
      if (std::ranges::any_of(feeders, [&](NodeId feeder) { return partners.contains(feeder); }))
        partners.insert(feeders.begin(), feeders.end());
    }
  }
  return partners;
}

std::string topic_of(const NodeSpec& source) {
  return source.topics.empty() ? source.pattern : std::ranges::min(source.topics);
}

/// The format of the keys that a source reads, if a window's bytes, which choose no partition, are left out.
std::string hashed_format(const NodeSpec& source) {
  const std::string& format = source.key_format;
  return format.substr(0, std::min(format.find(" in windows of "), format.find(" in sessions")));
}

/// Keys that are written in two ways are placed in two ways, so a join would miss most of its matches.
void check_keys_meet(const Plan& plan, NodeId join) {
  const std::vector<NodeId> feeders = plan.upstream_of(join, false);
  for (const NodeId own : feeders) {
    const NodeSpec& repartition = plan.nodes[own];
    if (repartition.role != Role::repartition_source) continue;
    for (const NodeId id : feeders) {
      const NodeSpec& other = plan.nodes[id];
      if (other.role != Role::source && other.role != Role::repartition_source) continue;
      if (hashed_format(other) == hashed_format(repartition)) continue;
      throw SetupError(fmt::format(
          "the keys of '{}' would not meet: the repartition '{}' writes them as {}, but {} has them as {}. "
          "Give both the same key_serde",
          plan.nodes[join].name, repartition.repartition, hashed_format(repartition),
          other.role == Role::source ? fmt::format("the topic '{}'", topic_of(other))
                                     : fmt::format("the repartition '{}'", other.repartition),
          hashed_format(other)));
    }
  }
}

/// Returns the placement by the first of the user's topics among `partners` whose keys have the same format
/// as those of `repartition_source`, and differ from their stored form.
KeyPlacement find_key_placement(const Plan& plan, NodeId repartition_source,
                                const std::set<NodeId>& partners) {
  KeyPlacement placement;
  for (const NodeId id : partners) {
    const NodeSpec& source = plan.nodes[id];
    if (source.role == Role::repartition_source) {
      // One imitator for all partners, so that a registry gives them all the same cached schema.
      if (placement.imitator.empty()) placement.imitator = source.repartition;
    } else if (source.role == Role::source && source.forms.key &&
               hashed_format(source) == hashed_format(plan.nodes[repartition_source]) &&
               (!placement.key || topic_of(source) < placement.topic)) {
      placement.topic = topic_of(source);
      placement.key = source.forms.key;
    }
  }
  return placement;
}

/// Gives the repartitions' sinks their placement, and also the operators that must agree with them.
void place_keys_as_in_topics(Plan& plan) {
  for (const auto& [name, ends] : plan.repartitions) {
    const std::set<NodeId> partners = partners_of(plan, ends.source);
    const KeyPlacement placement = find_key_placement(plan, ends.source, partners);
    if (!placement.key) continue;
    PlannedNode& sink = plan.nodes[ends.sink];
    sink.placement = placement;
    // Other bytes would send keys away from their state, so a redeploy must notice.
    sink.repartition_format += ", placed by " + placement.key->topic_layout;
    for (const NodeId id : partners) {
      PlannedNode& node = plan.nodes[id];
      const bool agrees = node.role == Role::source
                              ? hashed_format(node) == hashed_format(plan.nodes[ends.source])
                              : node.kind == colocate_kind && node.repartition == name;
      if (agrees) node.placement = placement;
    }
  }
}

}  // namespace

void place_repartitions(Plan& plan) {
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    if (requires_colocated_keys(plan.nodes[id])) check_keys_meet(plan, id);
  }
  if (std::ranges::any_of(plan.nodes, [](const NodeSpec& node) { return node.forms.key != nullptr; }))
    place_keys_as_in_topics(plan);
  plan_key_checks(plan);
}

}  // namespace millrace::detail
