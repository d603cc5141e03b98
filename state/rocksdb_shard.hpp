#pragma once

#include <memory>
#include <vector>

#include "millrace/state/backend.hpp"
#include "millrace/state/rocksdb_database.hpp"

namespace millrace::detail {

/// Call it once, before any shard is made.
std::vector<std::shared_ptr<Shard>> find_rocksdb_shards(const std::shared_ptr<RocksDatabase>& database);

std::shared_ptr<Shard> make_rocksdb_shard(std::shared_ptr<RocksDatabase> database, ShardInfo info);

}  // namespace millrace::detail
