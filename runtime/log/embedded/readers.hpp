#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "millrace/runtime/log/embedded/database.hpp"
#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {

/// Opens an embedded log's readers, and wakes those that wait. Safe to call from any thread.
class EmbeddedReaders {
 public:
  explicit EmbeddedReaders(Database& database) : database_(database) {}

  std::unique_ptr<Reader> open(const TopicPartition& partition, Offset from, std::function<void()> wake);

  /// Wakes the readers of the partitions that a commit of this process wrote.
  void wake(std::span<const Append> appends);

  /// Wakes the readers whose partitions have grown or gone.
  void wake_changed();

 private:
  class PartitionReader;

  Database& database_;
  std::mutex mutex_;
  std::multimap<TopicPartition, PartitionReader*> readers_;
  std::optional<ChangeWatcher> watcher_;  // started for a file's first reader
};

}  // namespace millrace::detail
