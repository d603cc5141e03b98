#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>

#include "millrace/runtime/log/embedded/lock_file.hpp"
#include "millrace/runtime/log/embedded/sqlite.hpp"

namespace millrace::detail {

/// The embedded log's tables, and transactions on them. Safe to call from any thread.
class Database {
 public:
  using Work = absl::FunctionRef<void(Sqlite&)>;

  /// In memory.
  Database();
  /// Creates the file, or migrates it from an older format version. With `is_read_only` it does neither, and
  /// `write` throws SetupError.
  Database(const std::filesystem::path& file, bool is_read_only);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// Runs `work` on one snapshot. In a file, it does not wait for writers.
  void read(Work work);

  /// Runs `work` alone among all processes, and makes it durable. If it throws, nothing is written,
  /// and `failed` is called before the next write can begin.
  void write(Work work, absl::FunctionRef<void()> failed);
  void write(Work work) {
    write(work, [] {});
  }

  /// Null in memory.
  [[nodiscard]] const LockFile* lock_file() const { return lock_file_ ? &*lock_file_ : nullptr; }

 private:
  void bound_wal();

  std::string description_;
  bool is_read_only_ = false;
  std::filesystem::path wal_;
  /// The size of the write-ahead log when readers last kept it from being emptied, or 0.
  std::uintmax_t stuck_wal_bytes_ = 0;
  std::optional<LockFile> lock_file_;
  std::mutex write_mutex_;
  std::unique_ptr<Sqlite> writing_;
  std::mutex read_mutex_;
  std::unique_ptr<Sqlite> reading_;
};

}  // namespace millrace::detail
