#include "millrace/runtime/dsl/graph_builder.hpp"

#include <utility>

#include "millrace/proto/structs/shape.hpp"

namespace millrace::detail {

OutputHandle add_operator(const OutputHandle& input, NodeSpec node, RecordChange change) {
  node.inputs.insert(node.inputs.begin(), input.link);
  OutputHandle output = input;
  output.link = {.node = input.graph->add(std::move(node))};
  if (change == RecordChange::key || change == RecordChange::key_and_value) {
    output.key_serde = {};
    output.rekeyed = true;
  }
  if (change == RecordChange::value || change == RecordChange::key_and_value) output.value_serde = {};
  return output;
}

OutputHandle add_stateful_operator(const OutputHandle& input, NodeSpec node, StoreSpec store) {
  const std::string name = store.name;
  node.name = name;
  node.stores = {name};
  node.by_key = true;
  input.graph->add_store(std::move(store));
  OutputHandle output = add_operator(input, std::move(node), RecordChange::value);
  output.name_prefix = name;
  return output;
}

void check_same_topology(const OutputHandle& first, const OutputHandle& second) {
  if (first.graph != second.graph)
    throw SetupError("streams and tables of different topologies can't be combined");
}

Link get_input_link(const OutputHandle& other, const OutputHandle& first) {
  check_same_topology(first, other);
  return other.link;
}

OutputHandle get_outlet(OutputHandle output, std::size_t outlet, const AnySerde& key_serde,
                        const AnySerde& value_serde) {
  output.link.outlet = outlet;
  return set_serdes(std::move(output), key_serde, value_serde);
}

OutputHandle set_serdes(OutputHandle output, const AnySerde& key_serde, const AnySerde& value_serde) {
  output.key_serde = key_serde;
  output.value_serde = value_serde;
  return output;
}

OutputHandle add_repartition(const OutputHandle& input, const RecordType& type, const std::string& name,
                             const RepartitionConfig& config) {
  const AnySerde keys = type.key->resolve(name, config.key_serde, input.key_serde);
  const AnySerde values = type.value->resolve(name, config.value_serde, input.value_serde);
  check_topic_part("repartition", name);
  const OutputHandle sink = add_operator(input,
                                         {.kind = "repartition",
                                          .name = name + "-repartition-sink",
                                          .role = Role::repartition_sink,
                                          .make = type.repartition_sink.bind(keys, values),
                                          .repartition = name,
                                          .repartition_format = get_record_format(keys, values),
                                          .repartition_partitions = config.partition_count},
                                         RecordChange::none);
  OutputHandle source = add_operator(sink,
                                     {.kind = "repartition",
                                      .name = name + "-repartition-source",
                                      .role = Role::repartition_source,
                                      .make = type.repartition_source.bind({keys, values}),
                                      .key_format = keys.format(),
                                      .forms = {keys.forms(), values.forms()},
                                      .key_serde = keys,
                                      .value_serde = values,
                                      .repartition = name},
                                     RecordChange::none);
  source.rekeyed = false;
  return set_serdes(std::move(source), keys, values);
}

OutputHandle repartition_if_rekeyed(const OutputHandle& input, const RecordType& type,
                                    const std::string& name, const RepartitionConfig& config) {
  return input.rekeyed ? add_repartition(input, type, name, config) : input;
}

std::string get_record_format(const AnySerde& key_serde, const AnySerde& value_serde) {
  return checked_key_format(key_serde.format()) + " to " + value_serde.format();
}

bool are_plain_numbers(const AnySerde& key_serde, const AnySerde& value_serde, const SerdeType& value_type) {
  return value_type.is_arithmetic && key_serde.is_built_in() && value_serde.is_built_in();
}

StoreSpec make_queryable_store(const std::string& name, const std::string& description,
                               const AnySerde& key_serde, const AnySerde& value_serde, bool in_memory) {
  return {.name = name,
          .kind = StoreKind::key_value,
          .format = description + ", " + get_record_format(key_serde, value_serde),
          .in_memory = in_memory,
          .key_serde = key_serde,
          .value_serde = value_serde,
          .key_format = key_serde.format(),
          .value_format = value_serde.format(),
          .forms = {key_serde.forms(), value_serde.forms()}};
}

}  // namespace millrace::detail
