#include "millrace/runtime/dsl/aggregate_inputs.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "millrace/runtime/dsl/colocation.hpp"
#include "millrace/runtime/dsl/graph_builder.hpp"

namespace millrace::detail {

OutputHandle add_aggregate_operator(AggregateInputs inputs, NodeSpec node, StoreSpec store) {
  const AnySerde keys = store.key_serde;
  const AnySerde values = store.value_serde;
  const bool colocates = inputs.size() > 1 && std::ranges::any_of(inputs, [](const AggregateInput& input) {
                           return has_repartitioned_input({input.handle});
                         });
  const auto get_keyed = [&](const AggregateInput& input, const std::string& name) {
    if (input.handle->rekeyed) return add_repartition(*input.handle, *input.type, name, {keys});
    return colocates ? colocate_keys(*input.handle, input.type, name, "input", {keys}) : *input.handle;
  };
  const OutputHandle first = get_keyed(*inputs.begin(), store.name);
  std::map<std::string, int> use_counts;
  for (const AggregateInput& input : std::span{inputs}.subspan(1)) {
    const std::string& prefix = input.handle->name_prefix;
    const std::string name =
        Graph::stable_name({}, store.name + "-" + prefix, std::to_string(++use_counts[prefix]));
    node.inputs.push_back(get_input_link(get_keyed(input, name), first));
  }
  node.needs_every_update = true;
  return set_serdes(add_stateful_operator(first, std::move(node), std::move(store)), keys, values);
}

StoreSpec make_aggregate_store(AggregateInputs inputs, const StoreArguments& store,
                               const std::string& name_suffix, const std::string& description) {
  const OutputHandle& first = *inputs.begin()->handle;
  const std::string name = Graph::stable_name(store.name, first.name_prefix, name_suffix);
  const AnySerde keys = store.key.resolve(name, first.key_serde);
  return make_queryable_store(name, description, keys, store.value.resolve(name), store.in_memory);
}

}  // namespace millrace::detail
