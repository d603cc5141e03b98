#include "millrace/runtime/task/partition_counts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "millrace/runtime/dsl/disjoint_sets.hpp"

namespace millrace::detail {
namespace {

std::vector<NodeId> sources_feeding(const Plan& plan, NodeId node) {
  std::vector<NodeId> sources = plan.upstream_of(node, false);
  std::erase_if(sources, [&](NodeId id) { return plan.nodes[id].actor != 0; });
  return sources;
}

/// Unites the sources that feed one keyed step. Returns that step's name for each.
std::map<NodeId, std::string> unite_keyed_sources(const Plan& plan, DisjointSets& meeting) {
  std::map<NodeId, std::string> keyed_step;
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    if (!plan.nodes[id].by_key) continue;
    const std::vector<NodeId> feeding = sources_feeding(plan, id);
    for (const NodeId source : feeding) {
      meeting.unite(feeding.front(), source);
      keyed_step[source] = plan.nodes[id].name;
    }
  }
  return keyed_step;
}

struct FixedCount {
  std::string whose;
  std::int32_t partitions = 0;
};

}  // namespace

std::map<NodeId, std::int32_t> partition_counts(const Plan& plan,
                                                const std::map<NodeId, std::vector<std::string>>& sources,
                                                const std::map<std::string, TopicInfo>& topics) {
  DisjointSets meeting{plan.nodes.size()};
  const std::map<NodeId, std::string> keyed_step = unite_keyed_sources(plan, meeting);

  std::map<std::size_t, FixedCount> fixed;
  std::map<std::size_t, std::int32_t> of_group;
  const auto fix = [&](NodeId source, const FixedCount& count) {
    const std::size_t group = meeting.group_of(source);
    const FixedCount& first = fixed.try_emplace(group, count).first->second;
    of_group[group] = std::max(of_group[group], count.partitions);
    if (first.partitions == count.partitions || !keyed_step.contains(source)) return;
    throw SetupError(
        fmt::format("'{}' needs inputs with equal partition counts, but {} has {} and {} has {}: call "
                    "repartition() on the stream",
                    keyed_step.at(source), first.whose, first.partitions, count.whose, count.partitions));
  };
  for (const auto& [source, names] : sources) {
    for (const std::string& name : names)
      fix(source, {"the topic '" + name + "'", topics.at(name).partitions});
  }
  for (const auto& [name, ends] : plan.repartitions) {
    const std::int32_t chosen = plan.nodes[ends.sink].repartition_partitions;
    if (chosen < 0)
      throw SetupError(fmt::format("the repartition '{}' can't have {} partitions", name, chosen));
    if (chosen > 0) fix(ends.source, {"the repartition '" + name + "'", chosen});
  }

  // Each round settles at least one more repartition of a chain.
  for (std::size_t round = 0; round < plan.repartitions.size(); ++round) {
    for (const auto& [name, ends] : plan.repartitions) {
      const std::size_t group = meeting.group_of(ends.source);
      if (fixed.contains(group)) continue;
      for (const NodeId source : sources_feeding(plan, ends.sink)) {
        of_group[group] = std::max(of_group[group], of_group[meeting.group_of(source)]);
      }
    }
  }

  std::map<NodeId, std::int32_t> counts;
  for (const Stage& stage : plan.stages) {
    for (const NodeId source : stage.sources()) counts[source] = of_group.at(meeting.group_of(source));
  }
  return counts;
}

}  // namespace millrace::detail
