#include "millrace/runtime/dsl/stream_steps.hpp"

#include <utility>

#include "millrace/runtime/dsl/graph_builder.hpp"

namespace millrace::detail {

OutputHandle add_stateless_operator(const OutputHandle& input, const char* kind, RecordChange change,
                                    const OperatorSupplier<>& supplier) {
  return add_operator(input, {.kind = kind, .make = supplier.bind()}, change);
}

OutputHandle add_filter(const OutputHandle& input, bool expected, const OperatorSupplier<bool>& supplier) {
  return add_operator(input, {.kind = expected ? "filter" : "filter_not", .make = supplier.bind(expected)},
                      RecordChange::none);
}

OutputHandle add_merge(const OutputHandle& first, const OutputHandle& second,
                       const OperatorSupplier<>& supplier) {
  OutputHandle merged = add_operator(
      first, {.kind = "merge", .inputs = {get_input_link(second, first)}, .make = supplier.bind()},
      RecordChange::none);
  merged.rekeyed |= second.rekeyed;
  return merged;
}

OutputHandle add_explicit_repartition(const OutputHandle& input, const RecordType& type,
                                      const std::string& name, const AnySerde& key_serde,
                                      const AnySerde& value_serde, std::int32_t partition_count) {
  return add_repartition(input, type, Graph::stable_name(name, input.name_prefix, "by-key"),
                         {key_serde, value_serde, partition_count});
}

void add_sink(const OutputHandle& input, const SinkArguments& arguments,
              const OperatorSupplier<AnySerde, AnySerde, std::string>& supplier) {
  const AnySerde keys = arguments.key.resolve("to", input.key_serde);
  const AnySerde values = arguments.value.resolve("to", input.value_serde);
  const bool has_fixed_topic = arguments.topic != nullptr;
  NodeSpec node{.kind = "to",
                .role = Role::sink,
                .plain_numbers = has_fixed_topic && !arguments.has_partitioner &&
                                 are_plain_numbers(keys, values, arguments.value.get_type()),
                .key_format = keys.format(),
                .value_format = values.format(),
                .forms = {keys.forms(), values.forms()}};
  if (has_fixed_topic) node.topics = {*arguments.topic};
  node.make_for_topic = [factory = supplier.make_factory(), keys, values](const std::string& topic) {
    return [=](OperatorContext& context) { return factory(context, keys, values, topic); };
  };
  node.make = node.make_for_topic(has_fixed_topic ? *arguments.topic : std::string{});
  add_operator(input, std::move(node), RecordChange::none);
}

}  // namespace millrace::detail
