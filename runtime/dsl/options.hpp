#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "millrace/actors/partitioner.hpp"
#include "millrace/actors/user_function.hpp"
#include "millrace/proto/record.hpp"
#include "millrace/proto/serde.hpp"
#include "millrace/runtime/dsl/serde_option.hpp"
#include "millrace/runtime/dsl/topics.hpp"

// In all options, a serde that is left out is the one chosen upstream if the key or value has not changed
// since, and otherwise the type's default.
namespace millrace {

template <class K, class V>
struct Serdes {
  Serde<K> key_serde{};
  Serde<V> value_serde{};
};

template <class K, class V>
struct SourceOptions {
  Serde<K> key_serde{};
  Serde<V> value_serde{};
  /// Gives a record its time. If that is negative, the record is dropped and counted.
  std::function<Timestamp(const Record<K, V>&)> timestamp{};
  /// If left out, the node's setting.
  std::optional<Reset> reset{};
};

template <class K, class V>
struct SinkOptions {
  Serde<K> key_serde{};
  Serde<V> value_serde{};
  /// If left out, a key goes where Java's producer would put it, and a record without one stays beside its
  /// task.
  Partitioner<K, V> partitioner{};
};

template <class K, class V>
struct StoreOptions {
  Serde<K> key_serde{};
  Serde<V> value_serde{};
  /// Keeps the rows in memory instead of RocksDB. They still have a changelog.
  bool in_memory = false;
};

template <class K, class V>
struct RepartitionOptions {
  Serde<K> key_serde{};
  Serde<V> value_serde{};
  /// If left out, that of the topics that it is joined with, or else of those upstream.
  std::int32_t partitions = 0;
};

namespace detail {

/// The serdes for the user's topic `use.topic`. Throws SetupError if a type has neither a serde nor a
/// default.
template <class K, class V>
Serdes<K, V> get_topic_serdes(const Serdes<K, V>& serdes, const TopicUse& use) {
  return {SerdeOption{serdes.key_serde}.resolve(use.topic).get_topic_serde(use.for_key()),
          SerdeOption{serdes.value_serde}.resolve(use.topic).get_topic_serde(use)};
}

/// The default argument of a call that must serialise these types. It is compiled only where it is used.
template <class Options, class... Serialised>
Options default_options() {
  static_assert(detail::holds<(HasDefaultSerde<Serialised> && ...)>,
                "this key or value type has no serde: specialise millrace::DefaultSerde, or pass a serde");
  return {};
}

}  // namespace detail
}  // namespace millrace
