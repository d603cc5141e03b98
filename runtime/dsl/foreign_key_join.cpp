#include "millrace/runtime/dsl/foreign_key_join.hpp"

#include "millrace/runtime/dsl/colocation.hpp"
#include "millrace/runtime/dsl/graph_builder.hpp"
#include "millrace/runtime/dsl/upstream_windows.hpp"

namespace millrace::detail {

OutputHandle add_foreign_key_join(const OutputHandle& left, const OutputHandle& right,
                                  const JoinArguments& join, const ForeignKeyJoinOperators& operators) {
  const std::string name =
      Graph::stable_name(join.name, left.name_prefix, "foreign-key-join-" + right.name_prefix);
  const SerdeType& foreign_key_type = *operators.request_type->key;
  const AnySerde keys = join.key.resolve(name, left.key_serde);
  const AnySerde foreign_keys = foreign_key_type.resolve(name, right.key_serde);
  const AnySerde rights = join.right.resolve(name, right.value_serde);
  const AnySerde bytes = make_default_serde<std::string>();
  const AnySerde left_values = join.left.resolve(name, left.value_serde);
  const AnySerde lefts = operators.make_left_serde(bytes, left_values);
  const auto make_store = [&](const std::string& suffix, const std::string& format, Link copied) {
    return StoreSpec{
        .name = name + suffix, .format = format, .in_memory = join.in_memory, .copies = {copied}};
  };
  const WindowsKeptFor left_retention = get_window_retention(join.key.get_type(), {left});
  const WindowsKeptFor right_retention = get_window_retention(foreign_key_type, {right});

  const OutputHandle rows = add_stateful_operator(
      colocate_keys(left, operators.left_type, name, "left", {keys, left_values}),
      {.kind = "subscribe",
       .make = operators.subscribe.bind(keys, foreign_keys, left_retention),
       .clocked = left_retention.has_value()},
      make_store("-keys", "foreign keys, " + get_record_format(keys, foreign_keys), left.link));
  const OutputHandle requests =
      add_repartition(get_outlet(rows, requests_outlet, foreign_keys,
                                 make_both_serde<std::string, bool>(bytes, make_default_serde<bool>())),
                      *operators.request_type, name + "-requests");
  const OutputHandle responder = add_stateful_operator(
      colocate_keys(right, operators.right_type, name, "right", {foreign_keys, rights}),
      {.kind = "answer",
       .inputs = {get_input_link(requests, right)},
       .make = operators.respond.bind(keys, foreign_keys, rights, right_retention),
       .clocked = right_retention.has_value()},
      make_store("-right", "a table, " + get_record_format(foreign_keys, rights) + ", and its subscribers",
                 right.link));
  const OutputHandle replies = add_repartition(responder, *operators.reply_type, name + "-replies",
                                               {keys, operators.make_right_serde(bytes, rights)});
  OutputHandle results = add_stateful_operator(
      rows,
      {.kind = "foreign_key_" + name_of(join.kind),
       .inputs = {replies.link},
       .make = operators.resolve.bind(keys, lefts)},
      make_store(
          "", "the left table of a foreign-key " + name_of(join.kind) + ", " + get_record_format(keys, lefts),
          left.link));
  results.key_serde = keys;
  return results;
}

}  // namespace millrace::detail
