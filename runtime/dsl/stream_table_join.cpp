#include "millrace/runtime/dsl/stream_table_join.hpp"

#include <utility>

#include "millrace/runtime/dsl/colocation.hpp"
#include "millrace/runtime/dsl/graph_builder.hpp"
#include "millrace/runtime/dsl/upstream_windows.hpp"

namespace millrace::detail {

OutputHandle add_stream_table_join(
    const StreamTableInputs& inputs, const JoinArguments& join,
    const OperatorSupplier<AnySerde, AnySerde, WindowsKeptFor>& current_join,
    const OperatorSupplier<AnySerde, AnySerde, AnySerde, AsOfSpans>& versioned_join) {
  const OutputHandle& stream = *inputs.stream;
  const OutputHandle& table = *inputs.table;
  const std::string name = Graph::stable_name(join.name, stream.name_prefix, "join-" + table.name_prefix);
  const AsOfSpans spans = spans_of(name, inputs.history_ms, inputs.grace, inputs.idle_timeout);
  // The table's serde, so that a repartitioned stream's keys go where the table's producer put them.
  const AnySerde keys = join.key.resolve(name, table.key_serde ? table.key_serde : stream.key_serde);
  const AnySerde rows = join.right.resolve(name, table.value_serde);
  NodeSpec node{
      .kind = name_of(join.kind), .needs_every_update = true, .joins_null_keys = join.kind == JoinKind::left};
  StoreSpec store = make_queryable_store(name, "a joined table", keys, rows, join.in_memory);
  store.copies = {table.link};
  if (inputs.history_ms) {
    const AnySerde buffered = spans.grace > 0 ? join.left.resolve(name, stream.value_serde) : AnySerde{};
    node.make = versioned_join.bind(keys, buffered, rows, spans);
    node.clocked = true;
    node.delays_records = spans.grace > 0;
    node.table_lookup = TableLookup::versioned_row;
    node.watches_lag = spans.idle_timeout > 0;
    store.kind = StoreKind::versioned;
    store.format = "the versions of " + store.format + (buffered ? ", and waiting " + buffered.format() : "");
  } else {
    const WindowsKeptFor retention = get_window_retention(join.key.get_type(), {table});
    node.make = current_join.bind(keys, rows, retention);
    node.clocked = retention.has_value();
    node.table_lookup = TableLookup::current_row;
  }
  const RepartitionConfig config{keys, join.left.get_chosen()};
  OutputHandle keyed = repartition_if_rekeyed(stream, *inputs.stream_type, name, config);
  OutputHandle keyed_table = table;
  if (has_repartitioned_input({&stream, &table})) {
    keyed = colocate_keys(keyed, inputs.stream_type, name, "left", config);
    keyed_table = colocate_keys(table, inputs.table_type, name, "right", {keys, rows});
  }
  node.inputs = {get_input_link(keyed_table, stream)};
  return add_stateful_operator(keyed, std::move(node), std::move(store));
}

}  // namespace millrace::detail
