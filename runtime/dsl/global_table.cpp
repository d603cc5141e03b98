#include "millrace/runtime/dsl/global_table.hpp"

#include "millrace/runtime/dsl/graph_builder.hpp"

namespace millrace::detail {

OutputHandle add_global_table(const std::shared_ptr<Graph>& graph, const std::string& topic,
                              const StoreArguments& store) {
  OutputHandle table;
  table.graph = graph;
  table.name_prefix = store.name.empty() ? topic : store.name;
  table.key_serde = store.key.resolve(topic);
  table.value_serde = store.value.resolve(topic);
  const StoreSpec spec = make_queryable_store(table.name_prefix, "a global table", table.key_serde,
                                              table.value_serde, store.in_memory);
  graph->add_global({topic, spec, spec.forms});
  return table;
}

OutputHandle add_global_join(const OutputHandle& stream, const OutputHandle& table, JoinKind kind,
                             const OperatorSupplier<std::string, AnySerde, AnySerde>& supplier) {
  check_same_topology(table, stream);
  return add_operator(stream,
                      {.kind = kind == JoinKind::inner ? "global_join" : "global_left_join",
                       .make = supplier.bind(table.name_prefix, table.key_serde, table.value_serde),
                       .needs_every_update = true,
                       .joins_null_keys = kind == JoinKind::left,
                       .global_table = table.name_prefix},
                      RecordChange::value);
}

}  // namespace millrace::detail
