#include "millrace/app/monitor/pages.hpp"

namespace millrace::detail {

using http::Json;

Json topology_page(const Layout& layout) {
  const Plan& plan = *layout.plan;
  std::vector<Json> edges;
  const auto add_edge = [&](const PlannedNode& from, NodeId to, std::string_view repartition) {
    edges.push_back(Json::object({{"from", from.name},
                                  {"to", plan.nodes[to].name},
                                  {"repartition", Json::null_if_empty(repartition)}}));
  };
  for (const PlannedNode& node : plan.nodes) {
    for (const std::vector<Inlet>& outlet : node.children) {
      for (const Inlet& child : outlet) add_edge(node, child.node, {});
    }
  }
  for (const auto& [name, ends] : plan.repartitions) add_edge(plan.nodes[ends.sink], ends.source, name);

  auto tasks = layout.stages.begin();
  const auto stage_json = [&](const Stage& stage) {
    return Json::object({{"name", stage.name}, {"tasks", tasks++->tasks}});
  };
  const auto operator_json = [&](const PlannedNode& node) {
    return Json::object(
        {{"name", node.name},
         {"kind", node.kind},
         {"stage", plan.stages[node.stage].name},
         {"topics", Json::array(node.pattern.empty() ? node.topics : std::vector{node.pattern})},
         {"stores", Json::array(node.stores)}});
  };
  return Json::object({{"name", plan.name},
                       {"text", describe(plan)},
                       {"stages", Json::array(plan.stages, stage_json)},
                       {"operators", Json::array(plan.nodes, operator_json)},
                       {"edges", Json::array(edges)}});
}

Json stores_page(const Layout& layout) {
  constexpr std::array kinds{"key_value", "window", "session", "versioned"};
  const Plan& plan = *layout.plan;
  std::vector<Json> stores;
  const auto add = [&](const StoreSpec& store, bool global, std::int32_t partitions) {
    stores.push_back(Json::object({{"name", store.name},
                                   {"kind", kinds.at(static_cast<std::size_t>(store.kind))},
                                   {"global", global},
                                   {"partitions", partitions},
                                   {"key_format", store.key_format},
                                   {"value_format", store.value_format}}));
  };
  for (const auto& [name, store] : plan.stores) {
    if (store.kind != StoreKind::internal) add(store, false, layout.stages[plan.stage_of_store(name)].tasks);
  }
  for (const auto& [name, table] : plan.globals) add(table.store, true, 1);
  return Json::object({{"stores", Json::array(stores)}});
}

}  // namespace millrace::detail
