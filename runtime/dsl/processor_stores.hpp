#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "millrace/actors/processor/key_value_store.hpp"
#include "millrace/actors/processor/session_store.hpp"
#include "millrace/actors/processor/versioned_store.hpp"
#include "millrace/actors/processor/window_store.hpp"
#include "millrace/runtime/dsl/serde_option.hpp"
#include "millrace/runtime/dsl/store_spec.hpp"

// What the Topology's store declarations do.
namespace millrace::detail {

/// Constructs a task's view of a store from the store's two serdes and these parameters. The caller owns it.
template <class... Parameters>
using ViewFactory = StoreView* (*)(OperatorContext&, Store&, const AnySerde& key_serde,
                                   const AnySerde& value_serde, Parameters...);

template <class View, class... Parameters>
StoreView* make_view(OperatorContext& context, Store& store, const AnySerde& key_serde,
                     const AnySerde& value_serde, Parameters... parameters) {
  return new View{context, store, key_serde, value_serde, parameters...};
}

std::shared_ptr<const StoreDeclaration> declare_key_value_store(
    const std::shared_ptr<Graph>& graph, const StoreArguments& store,
    std::optional<std::chrono::milliseconds> time_to_live, TimeKind expires_by,
    ViewFactory<std::optional<std::chrono::milliseconds>, TimeKind> create_view);

struct TimelineShape {
  StoreKind kind;
  std::string what;
  /// How far a row may be behind the newest.
  std::int64_t kept_ms = 0;
  std::int64_t window_size = 0;
};

std::shared_ptr<const StoreDeclaration> declare_timeline_store(
    const std::shared_ptr<Graph>& graph, const StoreArguments& store, const TimelineShape& shape,
    ViewFactory<std::int64_t, Retention> create_view);

TimelineShape window_shape(const std::string& store, std::chrono::milliseconds size,
                           std::chrono::milliseconds retention);
TimelineShape session_shape(const std::string& store, std::chrono::milliseconds retention);
TimelineShape versioned_shape(const std::string& store, std::chrono::milliseconds history);

}  // namespace millrace::detail
