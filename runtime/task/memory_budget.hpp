#pragma once

#include <cstddef>

namespace millrace::detail {

/// A node's one memory budget, as it is shared out.
struct MemoryBudget {
  std::size_t total = std::size_t{1} << 30;

  [[nodiscard]] std::size_t prefetch() const;
  [[nodiscard]] std::size_t caches() const;
  /// For caches that prove too small.
  [[nodiscard]] std::size_t cache_reserve() const;
  [[nodiscard]] std::size_t rocksdb() const;
  /// For the open epochs of all tasks. Twice as much again may be waiting to commit.
  [[nodiscard]] std::size_t open_epochs() const;
  /// For committed changes that have not reached RocksDB.
  [[nodiscard]] std::size_t unwritten() const;
};

}  // namespace millrace::detail
