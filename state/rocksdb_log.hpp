#pragma once

#include <functional>
#include <string_view>

#include "millrace/state/backend.hpp"

namespace millrace::detail {

/// Receives RocksDB's warnings and errors, from any thread.
using RocksLog = std::function<void(bool is_error, std::string_view line)>;

/// Without a log, those lines are dropped.
std::shared_ptr<Backend> open_rocksdb_backend(const std::string& folder, std::size_t memory_bytes,
                                              const RocksLog& log);

}  // namespace millrace::detail
