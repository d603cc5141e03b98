#pragma once

#include <deque>
#include <memory>

#include "millrace/runtime/log/embedded/tables.hpp"

namespace millrace::detail {

/// Compacts partitions one at a time, a little in each commit. Called only inside write transactions.
/// Other processes may compact the same partition meanwhile: a record that was once superseded stays so.
class Compactor {
 public:
  Compactor();
  Compactor(const Compactor&) = delete;
  Compactor& operator=(const Compactor&) = delete;
  ~Compactor();

  /// Queues the partition if it has doubled since it was last compacted.
  void consider(const TopicPartition& partition, const PartitionRow& row);

  /// Does an amount of work in proportion to the bytes that the commit wrote. False if there was none.
  bool advance(Sqlite& sql, std::int64_t written, Timestamp now);

  /// For a transaction that failed, and took its share of the work with it.
  void start_over();

 private:
  class Pass;

  std::deque<TopicPartition> due_;
  std::unique_ptr<Pass> pass_;  // over the first of `due_`
};

}  // namespace millrace::detail
