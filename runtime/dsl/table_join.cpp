#include "millrace/runtime/dsl/table_join.hpp"

#include "millrace/runtime/dsl/colocation.hpp"
#include "millrace/runtime/dsl/graph_builder.hpp"
#include "millrace/runtime/dsl/upstream_windows.hpp"

namespace millrace::detail {

OutputHandle add_table_join(const OutputHandle& left, const OutputHandle& right, const JoinArguments& join,
                            const RecordType* left_type, const RecordType* right_type,
                            PairSerdeFactory make_pair_serde,
                            const OperatorSupplier<AnySerde, AnySerde, WindowsKeptFor>& supplier) {
  const std::string name = Graph::stable_name(join.name, left.name_prefix, "table-join-" + right.name_prefix);
  const AnySerde keys = join.key.resolve(name, left.key_serde ? left.key_serde : right.key_serde);
  const AnySerde lefts = join.left.resolve(name, left.value_serde);
  const AnySerde rights = join.right.resolve(name, right.value_serde);
  const AnySerde pairs = make_pair_serde(lefts, rights);
  const WindowsKeptFor retention = get_window_retention(join.key.get_type(), {left, right});
  const bool colocates = has_repartitioned_input({&left, &right});
  const OutputHandle keyed_left =
      colocates ? colocate_keys(left, left_type, name, "left", {keys, lefts}) : left;
  const OutputHandle keyed_right =
      colocates ? colocate_keys(right, right_type, name, "right", {keys, rights}) : right;
  OutputHandle results = add_stateful_operator(
      keyed_left,
      {.kind = name_of(join.kind),
       .inputs = {get_input_link(keyed_right, left)},
       .make = supplier.bind(keys, pairs, retention),
       .clocked = retention.has_value()},
      {.name = name,
       .format = "both tables of a " + name_of(join.kind) + ", " + get_record_format(keys, pairs),
       .in_memory = join.in_memory,
       .copies = {left.link, right.link}});
  results.key_serde = keys;
  return results;
}

}  // namespace millrace::detail
