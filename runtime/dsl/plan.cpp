#include "millrace/runtime/dsl/plan.hpp"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "millrace/runtime/dsl/disjoint_sets.hpp"
#include "millrace/runtime/dsl/placement.hpp"
#include "millrace/runtime/dsl/watermark_plan.hpp"

namespace millrace::detail {
namespace {

bool is_source(const NodeSpec& node) {
  return node.role == Role::source || node.role == Role::repartition_source;
}

/// The operators that feed this one through channels.
std::span<const Link> parents_of(const NodeSpec& node) {
  return is_source(node) ? std::span<const Link>{} : std::span{node.inputs};
}

/// The numbers that can be reached from `start`, itself included.
std::set<std::size_t> reach(const std::map<std::size_t, std::set<std::size_t>>& next, std::size_t start) {
  std::set<std::size_t> seen{start};
  for (std::vector<std::size_t> open{start}; !open.empty();) {
    const auto found = next.find(open.back());
    open.pop_back();
    if (found == next.end()) continue;
    std::ranges::copy_if(found->second, std::back_inserter(open),
                         [&](auto each) { return seen.insert(each).second; });
  }
  return seen;
}

bool may_write_same_topic(const NodeSpec& left, const NodeSpec& right) {
  return left.role == Role::sink && right.role == Role::sink &&
         (left.topics.empty() || right.topics.empty() || left.topics == right.topics);
}

bool share_store(const NodeSpec& left, const NodeSpec& right) {
  return std::ranges::find_first_of(left.stores, right.stores) != left.stores.end();
}

class Planner {
 public:
  Planner(const Graph& graph, bool keep_every_update, bool sends_letters)
      : stages_(graph.nodes().size()), actors_(graph.nodes().size()) {
    if (graph.nodes().empty()) throw SetupError("the topology '" + graph.name() + "' has no source");
    plan.name = graph.name();
    plan.stores = graph.stores();
    plan.globals = graph.globals();
    for (const NodeSpec& spec : graph.nodes()) static_cast<NodeSpec&>(plan.nodes.emplace_back()) = spec;
    link_children();
    group_into_actors();
    list_stages();
    check_waiting_operators();
    mark_forks();
    mark_from_downstream(keep_every_update, sends_letters);
  }

  Plan plan;

 private:
  void link_children() {
    for (NodeId id = 0; id < plan.nodes.size(); ++id) {
      const PlannedNode& node = plan.nodes[id];
      if (node.role == Role::repartition_source) {
        plan.repartitions[node.repartition] = {.sink = node.inputs.front().node, .source = id};
      }
      for (std::size_t port = 0; const Link& link : parents_of(node)) {
        PlannedNode& parent = plan.nodes[link.node];
        parent.children.resize(std::max(parent.children.size(), link.outlet + 1));
        const auto turn_of = [&](const Inlet& child) {
          return plan.nodes[child.node].inputs[child.port].turn;
        };
        std::vector<Inlet>& children = parent.children[link.outlet];
        children.insert(std::ranges::upper_bound(children, link.turn, {}, turn_of), {id, port++});
        stages_.unite(link.node, id);
        if (parent.children[link.outlet].size() > 1 && parent.move_only_outlets.contains(link.outlet)) {
          throw SetupError(fmt::format("the records of '{}' can only be moved, so they can't go to two steps",
                                       parent.name));
        }
      }
    }
  }

  template <class Visit>
  void for_each_pair(Visit visit) const {
    for (NodeId right = 0; right < plan.nodes.size(); ++right) {
      for (NodeId left = 0; left < right; ++left) visit(left, right);
    }
  }

  [[nodiscard]] std::map<std::size_t, std::set<std::size_t>> actor_edges() const {
    std::map<std::size_t, std::set<std::size_t>> next;
    for (NodeId id = 0; id < plan.nodes.size(); ++id) {
      for (const Link& link : parents_of(plan.nodes[id]))
        next[actors_.group_of(link.node)].insert(actors_.group_of(id));
    }
    return next;
  }

  void group_into_actors() {
    for_each_pair([&](NodeId left, NodeId right) {
      if (!share_store(plan.nodes[left], plan.nodes[right])) return;
      stages_.unite(left, right);
      actors_.unite(left, right);
    });
    // A task's sinks for one topic share an actor, so that the topic gets their records in depth-first order.
    for_each_pair([&](NodeId left, NodeId right) {
      const PlannedNode& one = plan.nodes[left];
      const PlannedNode& other = plan.nodes[right];
      if (stages_.group_of(left) != stages_.group_of(right)) return;
      if ((is_source(one) && is_source(other)) || may_write_same_topic(one, other))
        actors_.unite(left, right);
    });
    // An operator between two that share an actor joins them.
    const auto next = actor_edges();
    std::map<std::size_t, std::set<std::size_t>> reached;
    for (const auto& [actor, children] : next) reached[actor] = reach(next, actor);
    for (const auto& [actor, others] : reached) {
      for (const std::size_t other : others) {
        if (reached.contains(other) && reached.at(other).contains(actor)) actors_.unite(actor, other);
      }
    }
  }

  void list_stages() {
    for (NodeId id = 0; id < plan.nodes.size(); ++id) {
      PlannedNode& node = plan.nodes[id];
      if (stages_.group_of(id) == id) plan.stages.emplace_back();
      node.stage =
          stages_.group_of(id) == id ? plan.stages.size() - 1 : plan.nodes[stages_.group_of(id)].stage;
      Stage& stage = plan.stages[node.stage];
      if (actors_.group_of(id) == id) stage.actors.emplace_back();
      node.actor =
          actors_.group_of(id) == id ? stage.actors.size() - 1 : plan.nodes[actors_.group_of(id)].actor;
      stage.actors[node.actor].push_back(id);
      stage.watches_lag |= node.watches_lag;
      stage.reads_globals |= !node.global_table.empty();
      std::ranges::copy_if(node.stores, std::back_inserter(stage.stores), [&](const std::string& store) {
        return std::ranges::count(stage.stores, store) == 0;
      });
      if (is_source(node) && (stage.name.empty() || input_name(node) < stage.name))
        stage.name = input_name(node);
    }
  }

  void check_waiting_operators() const {
    for (const PlannedNode& node : plan.nodes) {
      if (node.answers_later && plan.stages[node.stage].actors[node.actor].size() > 1) {
        throw SetupError(fmt::format(
            "'{}' may answer later, so it can't share a store, or stand between steps that share one",
            node.name));
      }
    }
  }

  static std::string input_name(const NodeSpec& source) {
    if (source.role == Role::repartition_source) return source.repartition + "-repartition";
    return source.topics.empty() ? Graph::stable_name({}, source.pattern, "topics") : source.topics.front();
  }

  void mark_forks() {
    const auto next = actor_edges();
    for (PlannedNode& node : plan.nodes) {
      std::set<std::size_t> reached;
      std::size_t edges = 0;
      for (const std::vector<Inlet>& children : node.children) {
        for (const Inlet& child : children) {
          ++edges;
          for (const std::size_t actor : reach(next, actors_.group_of(child.node))) {
            node.records_forks |= !reached.insert(actor).second;
          }
        }
      }
      // A source sends each tick whole, so its forks never wait for credit.
      const bool shares_actor = plan.stages[node.stage].actors[node.actor].size() > 1;
      node.follows_fork = !is_source(node) && (edges > 1 || shares_actor);
      for (const Link& link : parents_of(node)) node.follows_fork |= plan.nodes[link.node].follows_fork;
    }
  }

  [[nodiscard]] bool may_send_bad_updates(const PlannedNode& node) const {
    // Partial aggregates go to the table that they coalesce with, which answers for itself.
    if (!node.plain_numbers || node.coalesces_with || node.children.empty()) return !node.plain_numbers;
    return std::ranges::any_of(node.children.front(),
                               [&](const Inlet& child) { return !plan.nodes[child.node].plain_numbers; });
  }

  void mark_from_downstream(bool keep_every_update, bool sends_letters) {
    struct Below {
      bool needs_every_update = false;
      bool main_outlet_needs_every_update = false;
    };
    std::vector<Below> below(plan.nodes.size());
    for (NodeId id = plan.nodes.size(); id-- > 0;) {
      PlannedNode& node = plan.nodes[id];
      node.may_coalesce = node.coalesces_with
                              ? plan.nodes[*node.coalesces_with].may_coalesce
                              : !keep_every_update && !below[id].main_outlet_needs_every_update;
      // A bad update would take the good ones that it had replaced with it.
      if (sends_letters && may_send_bad_updates(node)) node.may_coalesce = false;
      const bool needs_every_update = node.needs_every_update || below[id].needs_every_update;
      for (const Link& link : node.inputs) {
        below[link.node].needs_every_update |= needs_every_update;
        below[link.node].main_outlet_needs_every_update |= needs_every_update && link.outlet == 0;
        plan.nodes[link.node].keeps_null_keys |= node.joins_null_keys || node.keeps_null_keys;
      }
    }
  }

  DisjointSets stages_;
  DisjointSets actors_;
};

}  // namespace

Plan make_plan(const Graph& graph, bool keep_every_update, DeadLetters dead_letters) {
  const bool sends_letters = !dead_letters.topic.empty();
  if (dead_letters.handler && !sends_letters)
    throw SetupError("a handler of bad records needs a dead-letter topic");
  Plan plan = Planner{graph, keep_every_update, sends_letters}.plan;
  plan.dead_letters = std::move(dead_letters);
  place_repartitions(plan);
  plan_watermarks(plan);
  return plan;
}

std::vector<NodeId> Plan::upstream_of(NodeId node, bool across_stages) const {
  std::map<std::size_t, std::set<std::size_t>> parents;
  for (NodeId id = 0; id <= node; ++id) {
    for (const Link& link : across_stages ? std::span{nodes[id].inputs} : parents_of(nodes[id]))
      parents[id].insert(link.node);
  }
  const auto all = reach(parents, node);
  return {all.begin(), all.end()};
}

bool Plan::chooses_topics() const {
  return std::ranges::any_of(
      nodes, [](const PlannedNode& node) { return node.role == Role::sink && node.topics.empty(); });
}

std::size_t Plan::stage_of_store(const std::string& store) const {
  std::vector<std::string> all;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    if (std::ranges::count(stages[stage].stores, store) > 0) return stage;
    std::ranges::copy(stages[stage].stores, std::back_inserter(all));
  }
  throw SetupError(fmt::format("no step uses a store called '{}'; the stores are: {}", store,
                               all.empty() ? "none" : absl::StrJoin(all, ", ")));
}

}  // namespace millrace::detail
