#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "millrace/runtime/dsl/options.hpp"
#include "millrace/runtime/dsl/store_spec.hpp"
#include "millrace/state/query.hpp"

namespace millrace {
namespace detail {

/// Blocks until a partition's answer has committed. Call it at most once.
using AwaitRows = std::function<std::vector<StoreRow>()>;

/// The way to a store's committed rows, from a node or the test driver.
struct StoreAccess {
  const StoreSpec* spec = nullptr;
  std::int32_t partitions = 0;
  /// Sends the question, so that several partitions can work on theirs at once.
  std::function<AwaitRows(std::int32_t partition, const StoreQuery&)> ask;

  /// The rows from every partition, in the order and up to the limit that the query asks for. Throws Error if
  /// they weigh more than its `max_bytes`.
  [[nodiscard]] std::vector<StoreRow> rows(const StoreQuery& query) const;
  /// Likewise, but such an answer is cut.
  [[nodiscard]] std::vector<StoreRow> first_rows(const StoreQuery& query) const;

  /// Throws SetupError unless the store is of this kind, and has these types.
  template <class K, class V>
  [[nodiscard]] Serdes<K, V> serdes(StoreKind kind) const {
    check_types(kind, typeid(K), typeid(V));
    return {spec->key_serde, spec->value_serde};
  }

  void check_types(StoreKind kind, const std::type_info& key_type, const std::type_info& value_type) const;
};

template <class T>
std::string bytes_of(const Serde<T>& serde, const T& value) {
  std::string bytes;
  serde.write(value, bytes);
  return bytes;
}

}  // namespace detail

/// Reads a key-value store's committed rows, over all partitions. Calls block. Keys are ordered by their
/// bytes. A scan throws Error past the limit in docs/limits.md. It must not outlive the node or test driver
/// that it came from.
template <class K, class V>
class KeyValueReader {
 public:
  using Rows = std::vector<std::pair<K, V>>;

  explicit KeyValueReader(detail::StoreAccess access)
      : access_(std::move(access)), serdes_(access_.serdes<K, V>(detail::StoreKind::key_value)) {}

  /// Empty if the key has no row.
  [[nodiscard]] std::optional<V> get(const K& key) const {
    const auto rows = access_.rows({.key = bytes(key)});
    if (rows.empty()) return std::nullopt;
    return serdes_.value_serde.read(rows.front().value);
  }

  /// Both bounds are inclusive.
  [[nodiscard]] Rows range(const K& from, const K& to, ScanOptions options = {}) const {
    return scan({.from = bytes(from), .to = bytes(to)}, options);
  }

  /// The rows whose keys' bytes start with those of `start`.
  [[nodiscard]] Rows prefix(const K& start, ScanOptions options = {}) const {
    return scan({.prefix = bytes(start)}, options);
  }

  [[nodiscard]] Rows all(ScanOptions options = {}) const { return scan({}, options); }

 private:
  [[nodiscard]] std::string bytes(const K& key) const { return detail::bytes_of(serdes_.key_serde, key); }

  [[nodiscard]] Rows scan(detail::StoreQuery query, ScanOptions options) const {
    query.reverse = options.reverse;
    query.limit = options.limit;
    Rows rows;
    for (const detail::StoreRow& row : access_.rows(query)) {
      rows.emplace_back(serdes_.key_serde.read(row.key), serdes_.value_serde.read(row.value));
    }
    return rows;
  }

  detail::StoreAccess access_;
  Serdes<K, V> serdes_;
};

}  // namespace millrace
