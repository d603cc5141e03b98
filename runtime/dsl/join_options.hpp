#pragma once

#include <chrono>
#include <optional>

#include "millrace/proto/serde.hpp"

namespace millrace {

/// A left record at time t joins the right records from `t - before` to `t + after`, both included.
struct JoinWindows {
  std::chrono::milliseconds before{};
  std::chrono::milliseconds after{};
  /// How long after its window's end a record is still on time. It must be given.
  std::optional<std::chrono::milliseconds> grace{};
  /// If not 0: once the join has had no record for this long, with nothing left to read, its time runs on
  /// with the wall clock.
  std::chrono::milliseconds idle_timeout{};
};

/// A serde that is left out is the one chosen upstream, or else the type's default.
template <class K, class L, class R>
struct JoinOptions {
  Serde<K> key_serde{};
  Serde<L> left_serde{};
  Serde<R> right_serde{};
  /// Keeps the join's state in memory instead of RocksDB. It still has a changelog.
  bool in_memory = false;
};

/// For a join of a stream, on the left, with a table.
template <class K, class L, class R>
struct LookupOptions {
  /// For a versioned table only: holds each record until the stream's time has passed it by this much, so
  /// that the table's updates can arrive first.
  std::chrono::milliseconds grace{};
  /// As in JoinWindows, for the records that `grace` holds.
  std::chrono::milliseconds idle_timeout{};
  Serde<K> key_serde{};
  Serde<L> left_serde{};
  Serde<R> right_serde{};
  bool in_memory = false;
};

}  // namespace millrace
