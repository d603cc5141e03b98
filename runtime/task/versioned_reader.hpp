#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "millrace/runtime/task/store_reader.hpp"

namespace millrace {

/// Reads a versioned table's committed rows, over all partitions. Calls block. It must not outlive the node
/// or test driver that it came from.
template <class K, class V>
class VersionedReader {
 public:
  explicit VersionedReader(detail::StoreAccess access)
      : access_(std::move(access)), serdes_(access_.serdes<K, V>(detail::StoreKind::versioned)) {}

  /// The version that held at that time, by default the latest. Empty if the key had no row then, or if that
  /// version was replaced before the table's history begins.
  [[nodiscard]] std::optional<Version<V>> get(const K& key, Timestamp as_of = end_of_time) const {
    std::vector<Version<V>> found = find(key, {.as_of = as_of});
    if (found.empty()) return std::nullopt;
    return std::move(found.front());
  }

  /// The versions that began between these times, both included, oldest first. Deletions are left out.
  [[nodiscard]] std::vector<Version<V>> versions(const K& key, Timestamp from = 0,
                                                 Timestamp to = end_of_time) const {
    return find(key, {.time_from = from, .time_to = to});
  }

 private:
  [[nodiscard]] std::vector<Version<V>> find(const K& key, detail::StoreQuery query) const {
    query.key = detail::bytes_of(serdes_.key_serde, key);
    std::vector<Version<V>> found;
    for (const detail::StoreRow& row : access_.rows(query)) {
      found.push_back({serdes_.value_serde.read(row.value), row.time});
    }
    return found;
  }

  detail::StoreAccess access_;
  Serdes<K, V> serdes_;
};

}  // namespace millrace
