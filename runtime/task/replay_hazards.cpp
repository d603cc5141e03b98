#include "millrace/runtime/task/replay_hazards.hpp"

#include <algorithm>
#include <array>

namespace millrace::detail {
namespace {

bool is_aggregation(const PlannedNode& node) {
  return std::ranges::any_of(std::array{"count", "reduce", "aggregate", "cogroup"},
                             [&](const char* kind) { return node.kind.ends_with(kind); });
}

/// Whether a record of `source` can reach an operator that satisfies `predicate`, in any stage. The search
/// stops at aggregations, whose output is the newest value of its key even for an old record.
template <class Predicate>
bool reaches_unaggregated(const Plan& plan, NodeId source, Predicate predicate) {
  std::vector<bool> is_reached(plan.nodes.size());
  is_reached[source] = true;
  for (NodeId id = source + 1; id < plan.nodes.size(); ++id) {
    const PlannedNode& node = plan.nodes[id];
    is_reached[id] = !is_aggregation(node) && std::ranges::any_of(node.inputs, [&](const Link& link) {
      return is_reached[link.node];
    });
    if (is_reached[id] && predicate(node)) return true;
  }
  return false;
}

/// What a source record has done by the time that it, or a result of it, arrives at an operator.
enum class UpstreamEffect : std::uint8_t { unreachable, none, possible };

/// Whether the operator emits at most one result for a record, and stores nothing of it. An unlisted kind is
/// assumed to have effects.
bool is_effect_free(const Plan& plan, const PlannedNode& node, const std::vector<UpstreamEffect>& effects) {
  constexpr std::array<std::string_view, 14> stateless_kinds{
      "filter", "filter_not", "map",     "map_values", "select_key",   "peek",        "merge",
      "split",  "to_table",   "combine", "map_async",  "map_blocking", "global_join", "global_left_join"};
  if (node.role != Role::step || std::ranges::contains(stateless_kinds, node.kind)) return true;
  if (node.kind != "join" && node.kind != "left_join") return false;
  // A stream-table join stores only the records of its table.
  const std::vector<Link>& tables = plan.stores.at(node.stores.front()).copies;
  return tables.size() == 1 && effects[tables.front().node] == UpstreamEffect::unreachable;
}

/// Whether a record of `source` that fails in `failed_operator` may have had effects in the same task.
bool may_be_partly_processed(const Plan& plan, NodeId source, std::string_view failed_operator) {
  std::vector effects(plan.nodes.size(), UpstreamEffect::unreachable);
  effects[source] = UpstreamEffect::none;
  for (NodeId id = source; id < plan.nodes.size(); ++id) {
    const PlannedNode& node = plan.nodes[id];
    if (node.name == failed_operator) return effects[id] != UpstreamEffect::none;
    if (effects[id] == UpstreamEffect::unreachable) continue;
    const bool is_clean = effects[id] == UpstreamEffect::none && is_effect_free(plan, node, effects);
    for (const std::vector<Inlet>& children : node.children) {
      const auto effect = is_clean && children.size() == 1 ? UpstreamEffect::none : UpstreamEffect::possible;
      for (const Inlet& child : children) effects[child.node] = std::max(effects[child.node], effect);
    }
  }
  return true;
}

}  // namespace

bool is_table_input(const Plan& plan, NodeId source) {
  return plan.nodes[source].is_table_source() ||
         reaches_unaggregated(plan, source, [](const PlannedNode& node) { return node.kind == "to_table"; });
}

ReplayHazards find_replay_hazards(const Layout& layout, std::string_view topic,
                                  std::string_view failed_operator) {
  const Plan& plan = *layout.plan;
  const auto writes_compacted_topic = [&](const PlannedNode& node) {
    return node.role == Role::sink && !node.topics.empty() &&
           layout.topics.at(node.topics.front()).needs_keys;
  };
  for (const StageLayout& stage : layout.stages) {
    const auto input = std::ranges::find(stage.inputs, topic, &StageInput::topic);
    if (input == stage.inputs.end()) continue;
    return {.may_duplicate =
                !failed_operator.empty() && may_be_partly_processed(plan, input->source, failed_operator),
            .may_overwrite = is_table_input(plan, input->source) ||
                             reaches_unaggregated(plan, input->source, writes_compacted_topic)};
  }
  return {.may_duplicate = true, .may_overwrite = true};
}

DeadLetters make_dead_letter_policy(std::shared_ptr<const Layout> layout) {
  DeadLetters policy = layout->plan->dead_letters;
  policy.application = layout->application;
  policy.find_hazards = [layout = std::move(layout)](std::string_view topic,
                                                     std::string_view failed_operator) {
    return find_replay_hazards(*layout, topic, failed_operator);
  };
  return policy;
}

}  // namespace millrace::detail
