#pragma once

#include "millrace/proto/diagnostics.hpp"
#include "millrace/state/rocksdb_log.hpp"

namespace millrace::detail {

RocksLog rocksdb_log(Diagnostics sink);

/// Protobuf and SQLite have one logger each for the whole process, so only a program's `main` may call this,
/// and before it uses SQLite.
void capture_global_logs(Diagnostics sink);

}  // namespace millrace::detail
