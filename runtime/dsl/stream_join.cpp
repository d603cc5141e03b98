#include "millrace/runtime/dsl/stream_join.hpp"

#include "millrace/runtime/dsl/colocation.hpp"
#include "millrace/runtime/dsl/graph_builder.hpp"

namespace millrace::detail {

StreamJoinOutputs add_stream_join(const OutputHandle& left, const RecordType& left_type,
                                  const OutputHandle& right, const RecordType& right_type,
                                  const JoinWindows& windows, const JoinArguments& join,
                                  const OperatorSupplier<AnySerde, AnySerde, AnySerde, JoinSpans>& supplier) {
  const std::string name =
      Graph::stable_name(join.name, left.name_prefix, "window-join-" + right.name_prefix);
  const JoinSpans spans = spans_of(name, windows);
  // A side that is repartitioned must follow the one that stays where its producer put it.
  const AnySerde keys =
      join.key.resolve(name, left.rekeyed && right.key_serde ? right.key_serde : left.key_serde);
  const AnySerde lefts = join.left.resolve(name, left.value_serde);
  const AnySerde rights = join.right.resolve(name, right.value_serde);
  const bool colocates = has_repartitioned_input({&left, &right});
  const auto get_keyed = [&](const OutputHandle& input, const RecordType& type, const std::string& side,
                             const AnySerde& values) {
    if (input.rekeyed) return add_repartition(input, type, name + "-" + side, {keys, values});
    return colocates ? colocate_keys(input, &type, name, side, {keys, values}) : input;
  };
  const OutputHandle keyed_left = get_keyed(left, left_type, "left", lefts);
  const OutputHandle keyed_right = get_keyed(right, right_type, "right", rights);
  OutputHandle results =
      add_stateful_operator(keyed_left,
                            {.kind = name_of(join.kind),
                             .inputs = {get_input_link(keyed_right, left)},
                             .make = supplier.bind(keys, lefts, rights, spans),
                             .needs_every_update = true,
                             .joins_null_keys = join.kind != JoinKind::inner,
                             .clocked = true,
                             .delays_records = join.kind != JoinKind::inner,
                             .watches_lag = spans.idle_timeout > 0},
                            {.name = name,
                             .format = format_of(join.kind, spans) + ", " + get_record_format(keys, lefts) +
                                       " and " + rights.format(),
                             .in_memory = join.in_memory});
  results.key_serde = keys;
  StreamJoinOutputs outputs{results, get_outlet(results, late_outlet(left_side), keys, lefts),
                            get_outlet(results, late_outlet(right_side), keys, rights)};
  outputs.late_left.name_prefix += "-late-left";
  outputs.late_right.name_prefix += "-late-right";
  return outputs;
}

}  // namespace millrace::detail
