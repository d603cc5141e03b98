#include "millrace/runtime/dsl/grouped_table.hpp"

#include "millrace/runtime/dsl/graph_builder.hpp"
#include "millrace/runtime/dsl/upstream_windows.hpp"

namespace millrace::detail {

OutputHandle add_table_aggregate(const char* kind, const StoreArguments& store,
                                 const TableAggregate& aggregate) {
  const OutputHandle& rows = *aggregate.rows;
  const std::string name = Graph::stable_name(store.name, rows.name_prefix, std::string{"grouped-"} + kind);
  const AnySerde row_keys = aggregate.row_key_type->resolve(name, rows.key_serde);
  const AnySerde group_keys = store.key.resolve(name, *aggregate.group_key_serde);
  const AnySerde members = aggregate.member.resolve(name);
  const WindowsKeptFor retention = get_window_retention(*aggregate.row_key_type, {rows});
  const OutputHandle regrouped = add_stateful_operator(
      rows,
      {.kind = "group_by",
       .make = aggregate.regroup.bind(row_keys, group_keys, members, retention),
       .needs_every_update = true,
       .clocked = retention.has_value()},
      {.name = name + "-members",
       .format = "each row's group, " + row_keys.format() + " to " + get_pair_format(group_keys, members),
       .in_memory = store.in_memory,
       .copies = {rows.link}});
  const OutputHandle changes = add_repartition(regrouped, *aggregate.change_type, name,
                                               {group_keys, aggregate.make_change_serde(members, members)});
  return add_plain_aggregate(kind, {{&changes, nullptr}}, {name, store}, aggregate.aggregate);
}

}  // namespace millrace::detail
