#include "millrace/runtime/dsl/expiring_table.hpp"

#include <utility>

#include "millrace/runtime/dsl/checked_span.hpp"
#include "millrace/runtime/dsl/graph_builder.hpp"

namespace millrace::detail {

OutputHandle add_expiring_aggregate(const std::string& kind, const TimeToLive& time_to_live,
                                    AggregateInputs inputs, const StoreArguments& store, bool copies_input,
                                    const OperatorSupplier<AnySerde, AnySerde, ExpiryRules>& supplier) {
  const ExpiryRules rules{checked_span("the time to live", time_to_live.span, 1),
                          checked_span("the time to live's idle_timeout", time_to_live.idle_timeout, 0)};
  StoreSpec spec = make_aggregate_store(inputs, store, "expiring-" + kind, "expiring " + kind);
  if (copies_input) spec.copies = {inputs.begin()->handle->link};
  NodeSpec node{.kind = "expiring_" + kind,
                .make = supplier.bind(spec.key_serde, spec.value_serde, rules),
                .clocked = true,
                .delays_records = true,
                .watches_lag = rules.idle_timeout > 0};
  return add_aggregate_operator(inputs, std::move(node), std::move(spec));
}

}  // namespace millrace::detail
