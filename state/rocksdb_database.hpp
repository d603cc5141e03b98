#pragma once

#include <rocksdb/db.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "millrace/state/rocksdb_log.hpp"
#include "millrace/state/store_folder.hpp"

namespace millrace::detail {

/// The number that begins all the keys of one shard.
using Slot = std::uint32_t;

struct DiskFault {
  /// For people.
  std::string what{};
  /// The files are of no more use, as opposed to a disk that is full or refuses.
  bool is_damage = false;
};

/// One opening of a node's RocksDB. Its first fault is final: only opening the files again clears every kind
/// of background error. Thread-safe. It flushes as it closes.
class RocksDatabase {
 public:
  struct Opening {
    std::string folder;
    std::size_t memory_bytes = 0;
    RocksLog log{};
    /// Called once, from any thread, with the first fault.
    std::function<void(const std::string&)> failed{};
  };

  /// Starts afresh if the files are damaged, or `earlier` says so. Throws Unavailable if the disk is full,
  /// and otherwise as StoreFolder does.
  RocksDatabase(const Opening& opening, const DiskFault& earlier);

  [[nodiscard]] rocksdb::DB& db() const { return *db_; }
  [[nodiscard]] const rocksdb::Options& options() const { return options_; }
  [[nodiscard]] const StoreFolder& folder() const { return folder_; }
  /// Empty unless the opening found damage.
  [[nodiscard]] const std::string& damage_report() const { return damage_report_; }
  [[nodiscard]] std::optional<DiskFault> fault() const;

  /// Throws Unavailable unless the status is good.
  void check(const rocksdb::Status& status) const {
    if (status.ok()) return;
    note(status);
    check_sound();
  }
  /// Throws Unavailable if there has been a fault.
  void check_sound() const;
  void flush() const { check(db_->Flush({})); }

  /// One that has never been used.
  Slot take_slot() { return next_slot_++; }
  void skip_slots_to(Slot next) { next_slot_ = next; }

 private:
  class Listener;

  rocksdb::Status open();
  void note(const rocksdb::Status& status) const;
  [[nodiscard]] DiskFault describe(const rocksdb::Status& status) const;

  StoreFolder folder_;
  rocksdb::Options options_;
  std::function<void(const std::string&)> failed_;
  std::string damage_report_;
  std::atomic<Slot> next_slot_ = 0;
  mutable std::mutex mutex_;
  mutable std::optional<DiskFault> fault_;
  // Last, since its threads use the rest until it has closed.
  std::unique_ptr<rocksdb::DB> db_;
};

}  // namespace millrace::detail
