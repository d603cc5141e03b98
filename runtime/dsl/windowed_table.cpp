#include "millrace/runtime/dsl/windowed_table.hpp"

#include <utility>

#include "millrace/runtime/dsl/checked_windows.hpp"
#include "millrace/runtime/dsl/graph_builder.hpp"

namespace millrace::detail {
namespace {

WindowedOutputs add_checked_aggregate(const std::string& kind, const CheckedWindows& windows,
                                      AggregateInputs inputs, const StoreArguments& store,
                                      const WindowedOperator& aggregate) {
  StoreSpec spec = make_aggregate_store(
      inputs, store, windows.name + "-" + kind,
      kind + " in windows " + windows.name + (windows.closing.is_final ? " on close" : ""));
  spec.kind = windows.rules.sessions ? StoreKind::session : StoreKind::window;
  spec.window_size = windows.rules.size;
  NodeSpec node{.kind = "windowed_" + kind,
                .make = aggregate.supplier.bind(spec.key_serde, spec.value_serde, windows.rules),
                .clocked = true,
                .delays_records = windows.rules.emits_on_close,
                .watches_lag = windows.rules.idle_timeout > 0,
                .closing = windows.closing};
  WindowedOutputs outputs{add_aggregate_operator(inputs, std::move(node), std::move(spec)), {}};
  const AnySerde keys = outputs.table.key_serde;
  outputs.table.key_serde = aggregate.make_key_serde(keys, std::chrono::milliseconds{windows.rules.size});
  for (const AggregateInput& input : inputs)
    outputs.late.push_back(
        get_outlet(outputs.table, outputs.late.size() + 1, keys, input.handle->value_serde));
  return outputs;
}

}  // namespace

template <WindowKind Windows>
WindowedOutputs add_windowed_aggregate(const char* kind, const Windows& windows, AggregateInputs inputs,
                                       const StoreArguments& store, const WindowedOperator& aggregate) {
  return add_checked_aggregate(kind, checked(windows), inputs, store, aggregate);
}

template WindowedOutputs add_windowed_aggregate(const char*, const TumblingWindows&, AggregateInputs,
                                                const StoreArguments&, const WindowedOperator&);
template WindowedOutputs add_windowed_aggregate(const char*, const HoppingWindows&, AggregateInputs,
                                                const StoreArguments&, const WindowedOperator&);
template WindowedOutputs add_windowed_aggregate(const char*, const SlidingWindows&, AggregateInputs,
                                                const StoreArguments&, const WindowedOperator&);
template WindowedOutputs add_windowed_aggregate(const char*, const SessionWindows&, AggregateInputs,
                                                const StoreArguments&, const WindowedOperator&);

}  // namespace millrace::detail
