#include "millrace/runtime/dsl/table.hpp"

#include <utility>

#include "millrace/runtime/dsl/graph_builder.hpp"
#include "millrace/runtime/dsl/upstream_windows.hpp"

namespace millrace::detail {

OutputHandle get_update_stream(const OutputHandle& table) {
  // The stream needs no operator, but it has a position in the order in which the table's children get an
  // update.
  OutputHandle updates = table;
  updates.graph->take_turn(updates.link);
  return updates;
}

OutputHandle add_materialize(const OutputHandle& table, const StoreArguments& store,
                             const OperatorSupplier<AnySerde, AnySerde, WindowsKeptFor>& supplier) {
  const AnySerde keys = store.key.resolve(store.name, table.key_serde);
  const AnySerde values = store.value.resolve(store.name, table.value_serde);
  StoreSpec spec = make_queryable_store(store.name, "a table", keys, values, store.in_memory);
  spec.copies = {table.link};
  const WindowsKeptFor retention = get_window_retention(store.key.get_type(), {table});
  OutputHandle output = add_stateful_operator(table,
                                              {.kind = "materialize",
                                               .make = supplier.bind(keys, values, retention),
                                               .clocked = retention.has_value()},
                                              std::move(spec));
  // Adding this operator must not rename the unnamed stores downstream.
  output.name_prefix = table.name_prefix;
  return set_serdes(std::move(output), keys, values);
}

OutputHandle add_to_table(const OutputHandle& stream, const RecordType& type, const std::string& name,
                          const AnySerde& key_serde, const AnySerde& value_serde,
                          const OperatorSupplier<>& supplier) {
  const OutputHandle keyed = repartition_if_rekeyed(
      stream, type, Graph::stable_name(name, stream.name_prefix, "table"), {key_serde, value_serde});
  const OutputHandle table = add_operator(
      keyed, {.kind = "to_table", .make = supplier.bind(), .needs_every_update = true}, RecordChange::none);
  return override_serdes(table, key_serde, value_serde);
}

}  // namespace millrace::detail
