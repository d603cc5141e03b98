#include "millrace/runtime/dsl/plain_aggregate.hpp"

#include <utility>

#include "millrace/runtime/dsl/graph_builder.hpp"

namespace millrace::detail {

OutputHandle add_plain_aggregate(const char* kind, AggregateInputs inputs, const StoreArguments& store,
                                 const AggregateSupplier& supplier) {
  StoreSpec spec = make_aggregate_store(inputs, store, kind, kind);
  NodeSpec node{.kind = kind,
                .make = supplier.bind(spec.key_serde, spec.value_serde),
                .plain_numbers = are_plain_numbers(spec.key_serde, spec.value_serde, store.value.get_type())};
  return add_aggregate_operator(inputs, std::move(node), std::move(spec));
}

OutputHandle add_commutative_aggregate(const char* kind, const OutputHandle& input,
                                       const StoreArguments& store, const CommutativeOperators& operators) {
  if (!input.rekeyed) return add_plain_aggregate(kind, {{&input, nullptr}}, store, operators.aggregate);
  const AnySerde keys = store.key.resolve(kind, input.key_serde);
  OutputHandle partials = add_operator(input,
                                       {.kind = "combine",
                                        .make = operators.combine.bind(keys),
                                        .needs_every_update = true,
                                        .plain_numbers = operators.is_count && keys.is_built_in()},
                                       RecordChange::value);
  partials.value_serde = store.value.get_chosen();
  OutputHandle table =
      add_plain_aggregate(kind, {{&partials, operators.partial_type}}, store, operators.merge);
  input.graph->node(partials.link.node).coalesces_with = table.link.node;
  return table;
}

}  // namespace millrace::detail
