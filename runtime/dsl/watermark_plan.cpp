#include "millrace/runtime/dsl/watermark_plan.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <vector>
#include "millrace/runtime/dsl/key_origins.hpp"

namespace millrace::detail {
namespace {

class WatermarkPlanner {
 public:
  explicit WatermarkPlanner(Plan& plan) : plan_(plan) {
    for (NodeId id = 0; id < plan.nodes.size(); ++id) outputs_.push_back(find_output_origins(id));
    for (auto& [name, repartition] : plan.repartitions)
      repartition.upstream_sources = outputs_[repartition.sink].sources;
  }

  void run() {
    for (NodeId id = 0; id < plan_.nodes.size(); ++id) {
      if (plan_.nodes[id].clocked) plan_clock(id);
      if (plan_.nodes[id].table_lookup != TableLookup::none) plan_lookup(id);
    }
    for (const auto& [name, repartition] : plan_.repartitions) {
      if (repartition.carries_progress)
        plan_.nodes[repartition.sink].watermark_group =
            add_group(repartition.sink, outputs_[repartition.sink]);
    }
    for (NodeId id = 0; id < plan_.nodes.size(); ++id) {
      if (plan_.nodes[id].reads_stream_time) plan_stream_time(id);
    }
  }

 private:
  /// Where, within one stage, the records on an edge come from.
  struct Origins {
    std::set<NodeId> sources{};
    std::set<NodeId> delaying_operators{};

    void add(const Origins& other) {
      sources.insert_range(other.sources);
      delaying_operators.insert_range(other.delaying_operators);
    }
  };

  [[nodiscard]] Origins find_input_origins(NodeId id) const {
    Origins origins;
    for (const Link& link : plan_.nodes[id].inputs) origins.add(outputs_[link.node]);
    return origins;
  }

  [[nodiscard]] Origins find_output_origins(NodeId id) const {
    const PlannedNode& node = plan_.nodes[id];
    if (node.role == Role::source || node.role == Role::repartition_source) return {.sources = {id}};
    Origins origins =
        node.table_lookup == TableLookup::none ? find_input_origins(id) : outputs_[node.inputs.front().node];
    if (node.delays_records) origins.delaying_operators.insert(id);
    return origins;
  }

  /// Null for the source of a user's topic.
  [[nodiscard]] Repartition* find_repartition(NodeId source) const {
    const PlannedNode& node = plan_.nodes[source];
    return node.role == Role::repartition_source ? &plan_.repartitions.at(node.repartition) : nullptr;
  }

  [[nodiscard]] bool has_repartition(const std::set<NodeId>& sources) const {
    return std::ranges::any_of(sources,
                               [this](NodeId source) { return find_repartition(source) != nullptr; });
  }

  /// If not, a key's updates are out of timestamp order in a backlog, and only its current row is meaningful.
  [[nodiscard]] bool has_one_writer_per_key(NodeId source) const {
    const Repartition* repartition = find_repartition(source);
    return repartition == nullptr ||
           plan_.nodes[plan_.nodes[repartition->sink].inputs.front().node].kind == colocate_kind;
  }

  void require_progress(const std::set<NodeId>& sources) {
    for (const NodeId source : sources) {
      Repartition* repartition = find_repartition(source);
      if (repartition != nullptr && !std::exchange(repartition->carries_progress, true))
        require_progress(repartition->upstream_sources);
    }
  }

  WatermarkGroup add_group(NodeId member, const Origins& origins, bool is_for_lookups = false) {
    Stage& stage = plan_.stages[plan_.nodes[member].stage];
    WatermarkInputs inputs{.sources = origins.sources, .is_for_lookups = is_for_lookups};
    for (const NodeId id : origins.delaying_operators) {
      std::optional<std::size_t>& hold_index = plan_.nodes[id].hold_index;
      if (!hold_index) hold_index = stage.hold_count++;
      inputs.holds.insert(*hold_index);
    }
    std::vector<WatermarkInputs>& groups = stage.watermark_groups;
    const auto index = std::ranges::find(groups, inputs) - groups.begin();
    if (index == std::ssize(groups)) groups.push_back(std::move(inputs));
    return {static_cast<std::int32_t>(index)};
  }

  void plan_clock(NodeId id) {
    Origins origins = find_input_origins(id);
    // Without a repartition, the order of delayed records is deterministic, and Kafka Streams defines the
    // result.
    if (!has_repartition(origins.sources)) origins.delaying_operators.clear();
    require_progress(origins.sources);
    plan_.nodes[id].watermark_group = add_group(id, origins);
  }

  void plan_lookup(NodeId id) {
    PlannedNode& join = plan_.nodes[id];
    const std::set<NodeId>& streams = outputs_[join.inputs[0].node].sources;
    const std::set<NodeId>& tables = outputs_[join.inputs[1].node].sources;
    if (join.table_lookup == TableLookup::current_row && has_repartition(streams) &&
        std::ranges::all_of(tables, [this](NodeId table) { return has_one_writer_per_key(table); })) {
      require_progress(streams);
      join.lookup_group = add_group(id, {.sources = streams}, true);
    }
    for (const auto& [stream, table] : std::views::cartesian_product(streams, tables)) {
      if (find_repartition(table) == nullptr || find_prerequisites(table).contains(stream)) continue;
      require_progress({table});
      plan_.nodes[stream].awaited_tables.insert(table);
    }
  }

  /// The source itself, and every source in any stage that must be read before it can make progress.
  [[nodiscard]] std::set<NodeId> find_prerequisites(NodeId source) const {
    std::set<NodeId> visited;
    for (std::vector<NodeId> pending{source}; !pending.empty();) {
      const NodeId next = pending.back();
      pending.pop_back();
      if (!visited.insert(next).second) continue;
      pending.append_range(plan_.nodes[next].awaited_tables);
      if (const Repartition* repartition = find_repartition(next))
        pending.append_range(repartition->upstream_sources);
    }
    return visited;
  }

  /// Whether the records of this repartition can be delayed by an operator that depends on the stage's
  /// timers.
  [[nodiscard]] bool is_delayed_on_cycle(const Repartition& repartition, std::size_t stage) const {
    const std::vector<NodeId> upstream = plan_.upstream_of(repartition.sink, true);
    const auto is_delaying = [this](NodeId id) { return plan_.nodes[id].delays_records; };
    const auto is_timed = [&](NodeId id) {
      return plan_.nodes[id].stage == stage && plan_.nodes[id].reads_stream_time;
    };
    return std::ranges::any_of(upstream, is_delaying) && std::ranges::any_of(upstream, is_timed);
  }

  // All processors of a task share one stream time, so it must not wait for the records that their timers
  // release.
  void plan_stream_time(NodeId processor) {
    const std::size_t stage = plan_.nodes[processor].stage;
    Origins origins;
    for (const NodeId source : plan_.stages[stage].sources()) {
      const Repartition* repartition = find_repartition(source);
      if (repartition == nullptr ||
          (repartition->carries_progress && !is_delayed_on_cycle(*repartition, stage)))
        origins.sources.insert(source);
    }
    plan_.stages[stage].stream_time_group = add_group(processor, origins);
  }

  Plan& plan_;
  /// By `NodeId`.
  std::vector<Origins> outputs_;
};

}  // namespace

void plan_watermarks(Plan& plan) { WatermarkPlanner{plan}.run(); }

}  // namespace millrace::detail
