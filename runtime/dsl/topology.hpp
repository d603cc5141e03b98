#pragma once

#include <memory>
#include <string>

// First, so that the errors for users' mistakes, which come from here, have a short chain of includes.
#include "millrace/runtime/dsl/stream_steps.hpp"
// Likewise for joins.
#include "millrace/runtime/dsl/join_setup.hpp"
// The rest of the DSL.
#include "millrace/runtime/dsl/async_steps.hpp"
#include "millrace/runtime/dsl/cogroup.hpp"
#include "millrace/runtime/dsl/common_instances.hpp"
#include "millrace/runtime/dsl/foreign_key_join.hpp"
#include "millrace/runtime/dsl/global_table.hpp"
#include "millrace/runtime/dsl/grouped_stream.hpp"
#include "millrace/runtime/dsl/grouped_table.hpp"
#include "millrace/runtime/dsl/processor_stores.hpp"
#include "millrace/runtime/dsl/processors.hpp"
#include "millrace/runtime/dsl/sources.hpp"
#include "millrace/runtime/dsl/stream_join.hpp"
#include "millrace/runtime/dsl/stream_table_join.hpp"
#include "millrace/runtime/dsl/suppress.hpp"
#include "millrace/runtime/dsl/table_join.hpp"
#include "millrace/runtime/dsl/versioned_table.hpp"

namespace millrace {

/// A graph of steps from topics to topics. Building it runs nothing, and throws SetupError for a step that
/// can't work. A node or a test driver takes the steps that it has so far, so it need not outlive them. A
/// copy of a Topology is a handle to the same graph. Not thread-safe.
class Topology {
 public:
  /// The name is the application's id, unless a setting gives another.
  explicit Topology(std::string name);

  /// A topic may have only one source; use the stream that this returns as often as you like.
  template <class K, class V>
  Stream<K, V> stream(const Topics& topics, const SourceOptions<K, V>& options =
                                                detail::default_options<SourceOptions<K, V>, K, V>()) {
    return Stream<K, V>{detail::add_typed_source(graph_, false, topics, options)};
  }

  /// Records without a key are dropped and counted. A table is read from its start, whatever the node's reset
  /// policy, unless `options` says otherwise.
  template <class K, class V>
  Table<K, V> table(const std::string& topic, const SourceOptions<K, V>& options =
                                                  detail::default_options<SourceOptions<K, V>, K, V>()) {
    return Table<K, V>{detail::add_typed_source(graph_, true, topic, options)};
  }

  /// It can be queried by `name`, which is the topic's if left out. Records without a key are dropped and
  /// counted.
  template <class K, class V>
  GlobalTable<K, V> global_table(
      const std::string& topic, const std::string& name = {},
      const StoreOptions<K, V>& options = detail::default_options<StoreOptions<K, V>, K, V>()) {
    return GlobalTable<K, V>{detail::add_global_table(graph_, topic, {name, options})};
  }

  // Stores for processors. Each can be queried by its name, once a processor has been given its handle.

  template <class K, class V>
  KeyValueHandle<K, V> key_value_store(const std::string& name,
                                       const KeyValueStoreOptions<K, V>& options =
                                           detail::default_options<KeyValueStoreOptions<K, V>, K, V>()) {
    return KeyValueHandle<K, V>{detail::declare_key_value_store(graph_, {name, options}, options.time_to_live,
                                                                options.expires_by,
                                                                detail::make_view<KeyValueStore<K, V>>)};
  }

  /// A window expires once one that starts `retention` later is written.
  template <class K, class V>
  WindowHandle<K, V> window_store(
      const std::string& name, std::chrono::milliseconds size, std::chrono::milliseconds retention,
      const StoreOptions<K, V>& options = detail::default_options<StoreOptions<K, V>, K, V>()) {
    return WindowHandle<K, V>{detail::declare_timeline_store(graph_, {name, options},
                                                             detail::window_shape(name, size, retention),
                                                             detail::make_view<WindowStore<K, V>>)};
  }

  /// A session expires once one that ends `retention` later is written.
  template <class K, class V>
  SessionHandle<K, V> session_store(
      const std::string& name, std::chrono::milliseconds retention,
      const StoreOptions<K, V>& options = detail::default_options<StoreOptions<K, V>, K, V>()) {
    return SessionHandle<K, V>{detail::declare_timeline_store(graph_, {name, options},
                                                              detail::session_shape(name, retention),
                                                              detail::make_view<SessionStore<K, V>>)};
  }

  /// Reads and writes reach back `history` from the newest version of any key.
  template <class K, class V>
  VersionedHandle<K, V> versioned_store(
      const std::string& name, std::chrono::milliseconds history,
      const StoreOptions<K, V>& options = detail::default_options<StoreOptions<K, V>, K, V>()) {
    return VersionedHandle<K, V>{detail::declare_timeline_store(graph_, {name, options},
                                                                detail::versioned_shape(name, history),
                                                                detail::make_view<VersionedStore<K, V>>)};
  }

  /// The plan: its stages, operators, stores and repartition topics. Throws SetupError if it can't run.
  [[nodiscard]] std::string describe() const;

  /// For the node and the test driver.
  [[nodiscard]] const detail::Graph& graph() const { return *graph_; }

 private:
  std::shared_ptr<detail::Graph> graph_;
};

}  // namespace millrace
