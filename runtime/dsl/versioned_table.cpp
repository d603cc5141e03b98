#include "millrace/runtime/dsl/versioned_table.hpp"

#include <utility>

#include "millrace/runtime/dsl/checked_span.hpp"
#include "millrace/runtime/dsl/graph_builder.hpp"

namespace millrace::detail {

OutputHandle add_versioned_table(const OutputHandle& table, std::chrono::milliseconds history,
                                 const StoreArguments& store,
                                 const OperatorSupplier<AnySerde, AnySerde, std::int64_t>& supplier) {
  const std::string name = Graph::stable_name(store.name, table.name_prefix, "versions");
  const std::int64_t history_ms = checked_span("the history of '" + name + "'", history, 0);
  const AnySerde keys = store.key.resolve(name, table.key_serde);
  const AnySerde values = store.value.resolve(name, table.value_serde);
  StoreSpec spec = make_queryable_store(name, "a versioned table", keys, values, store.in_memory);
  spec.kind = StoreKind::versioned;
  spec.copies = {table.link};
  OutputHandle output = add_stateful_operator(table,
                                              {.kind = "versioned",
                                               .make = supplier.bind(keys, values, history_ms),
                                               .needs_every_update = true,
                                               .clocked = true},
                                              std::move(spec));
  return set_serdes(std::move(output), keys, values);
}

}  // namespace millrace::detail
