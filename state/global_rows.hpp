#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "millrace/state/store.hpp"

namespace millrace::detail {

/// A node's one copy of a global table. One actor writes it, and any may read it.
struct GlobalRows {
  GlobalRows(std::string given_topic, std::shared_ptr<Shard> given_shard, std::shared_ptr<CacheBudget> budget)
      : topic(std::move(given_topic)), shard(std::move(given_shard)), caches(std::move(budget)) {}

  std::string topic;
  /// Laid out as a key-value store.
  std::shared_ptr<Shard> shard;
  std::shared_ptr<CacheBudget> caches;
  /// Grows after each write, which outdates whatever was cached before it.
  std::atomic<std::uint64_t> version = 1;
};

/// By name.
using GlobalTables = std::map<std::string, std::shared_ptr<const GlobalRows>>;

}  // namespace millrace::detail
