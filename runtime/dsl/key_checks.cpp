#include "millrace/runtime/dsl/key_checks.hpp"

#include <map>
#include <memory>

#include "millrace/actors/operators/key_sample.hpp"
#include "millrace/runtime/dsl/disjoint_sets.hpp"
#include "millrace/runtime/dsl/key_origins.hpp"

namespace millrace::detail {
namespace {

/// Whether one source alone may deliver a key in two partitions: from two topics, or with two encodings.
bool may_split_keys(const NodeSpec& source) {
  return source.topics.size() != 1 || source.key_format.contains("struct{") ||
         (source.forms.key && source.forms.key->topic_layout != source.key_format);
}

}  // namespace

bool requires_colocated_keys(const NodeSpec& node) {
  return node.by_key && node.kind != "process" && node.kind != "process_values" && node.kind != "actor";
}

void plan_key_checks(Plan& plan) {
  DisjointSets copartitioned{plan.nodes.size()};
  std::set<NodeId> sampled_sources;
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    if (!requires_colocated_keys(plan.nodes[id])) continue;
    const KeyOrigins origins = find_key_origins(plan.nodes, {id});
    for (const NodeId source : origins.sources) {
      KeyPlacement& placement = plan.nodes[source].placement;
      if (origins.has_repartition) {
        placement.meets_repartition = true;
        placement.keyed_operator = plan.nodes[id].name;
      } else if (origins.sources.size() > 1 || may_split_keys(plan.nodes[source])) {
        sampled_sources.insert(source);
        copartitioned.unite(*origins.sources.begin(), source);
        if (!placement.meets_repartition) placement.keyed_operator = plan.nodes[id].name;
      }
    }
  }

  std::map<std::size_t, std::shared_ptr<KeySample>> samples;
  for (const NodeId source : sampled_sources) {
    std::shared_ptr<KeySample>& sample = samples[copartitioned.group_of(source)];
    if (!sample) sample = std::make_shared<KeySample>();
    plan.nodes[source].placement.sample = sample;
  }
}

}  // namespace millrace::detail
