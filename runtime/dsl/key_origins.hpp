#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "millrace/runtime/dsl/graph.hpp"

namespace millrace::detail {

inline constexpr std::string_view colocate_kind = "colocate";

/// What chose the partitions of the records that reach an operator.
struct KeyOrigins {
  /// The sources whose records are still where their producers wrote them.
  std::set<NodeId> sources;
  bool has_repartition = false;
};

/// `nodes` are those of a Graph or a Plan. The keys must not have changed since they were last partitioned.
template <class Nodes>
KeyOrigins find_key_origins(const Nodes& nodes, std::vector<NodeId> pending) {
  KeyOrigins origins;
  for (std::set<NodeId> visited; !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (!visited.insert(id).second) continue;
    const NodeSpec& node = nodes[id];
    if (node.role == Role::source) {
      origins.sources.insert(id);
    } else if (node.role == Role::repartition_source || node.kind == colocate_kind) {
      origins.has_repartition = true;
    } else {
      for (const Link& input : node.inputs) pending.push_back(input.node);
    }
  }
  return origins;
}

}  // namespace millrace::detail
