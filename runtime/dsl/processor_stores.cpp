#include "millrace/runtime/dsl/processor_stores.hpp"

#include <fmt/core.h>

#include "millrace/runtime/dsl/checked_span.hpp"
#include "millrace/runtime/dsl/graph_builder.hpp"

namespace millrace::detail {
namespace {

using std::chrono::milliseconds;

std::int64_t check_store_span(const std::string& store, std::string_view what, milliseconds span,
                              std::int64_t least) {
  return checked_span(fmt::format("the {} of the store '{}'", what, store), span, least);
}

template <class... Parameters>
std::shared_ptr<const StoreDeclaration> declare_store(const std::shared_ptr<Graph>& graph,
                                                      const StoreSpec& spec,
                                                      ViewFactory<Parameters...> create_view,
                                                      Parameters... parameters) {
  graph->add_store(spec);
  const auto open = [=, keys = spec.key_serde, values = spec.value_serde](OperatorContext& context,
                                                                          Store& store) {
    return std::shared_ptr<StoreView>{create_view(context, store, keys, values, parameters...)};
  };
  return std::make_shared<StoreDeclaration>(spec.name, graph, open);
}

StoreSpec make_processor_store(const StoreArguments& store, const std::string& description) {
  const AnySerde keys = store.key.resolve(store.name);
  return make_queryable_store(store.name, "a processor's " + description, keys,
                              store.value.resolve(store.name), store.in_memory);
}

}  // namespace

std::shared_ptr<const StoreDeclaration> declare_key_value_store(
    const std::shared_ptr<Graph>& graph, const StoreArguments& store,
    std::optional<milliseconds> time_to_live, TimeKind expires_by,
    ViewFactory<std::optional<milliseconds>, TimeKind> create_view) {
  std::string description = "rows";
  if (time_to_live) {
    check_store_span(store.name, "time to live", *time_to_live, 1);
    description += expires_by == TimeKind::wall ? " that expire by wall time" : " that expire by stream time";
  }
  return declare_store(graph, make_processor_store(store, description), create_view, time_to_live,
                       expires_by);
}

std::shared_ptr<const StoreDeclaration> declare_timeline_store(
    const std::shared_ptr<Graph>& graph, const StoreArguments& store, const TimelineShape& shape,
    ViewFactory<std::int64_t, Retention> create_view) {
  StoreSpec spec = make_processor_store(store, shape.what);
  spec.kind = shape.kind;
  spec.window_size = shape.window_size;
  return declare_store(graph, spec, create_view, shape.kept_ms,
                       shape.kind == StoreKind::versioned ? Retention::versioned : Retention::windowed);
}

TimelineShape window_shape(const std::string& store, milliseconds size, milliseconds retention) {
  const std::int64_t size_ms = check_store_span(store, "window size", size, 1);
  return {StoreKind::window, fmt::format("windows of {} ms", size_ms),
          check_store_span(store, "retention", retention, size_ms) - 1, size_ms};
}

TimelineShape session_shape(const std::string& store, milliseconds retention) {
  return {StoreKind::session, "sessions", check_store_span(store, "retention", retention, 1) - 1};
}

TimelineShape versioned_shape(const std::string& store, milliseconds history) {
  return {StoreKind::versioned, "versions", check_store_span(store, "history", history, 0)};
}

}  // namespace millrace::detail
