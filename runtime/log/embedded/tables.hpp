#pragma once

#include <string>
#include <vector>

#include "millrace/runtime/log/embedded/catalog.hpp"

// The batches of the embedded log. Each function runs inside its caller's transaction.
namespace millrace::detail {

/// A batch is closed once it reaches this size, which bounds what a reader holds.
inline constexpr std::size_t batch_bytes = std::size_t{256} << 10;

/// The offset ranges of a partition's batches are contiguous, even where compaction has removed all records.
struct StoredBatch {
  Offset first = 0;
  Offset end = 0;
  /// When it was appended, or first compacted.
  Timestamp time = 0;
  /// For each record, a varint of the offsets skipped before it. Empty if none are.
  std::string gaps{};
  std::string records{};
};

/// About what a row with this many bytes of records takes in the file.
constexpr std::int64_t stored_size(std::size_t record_bytes) {
  return static_cast<std::int64_t>(record_bytes) + 64;
}

/// The first intact batches that end after `from`, about `batch_bytes` of them. Empty at the partition's end.
/// Throws FormatError if the batch that contains `from` is corrupt or missing.
std::vector<StoredBatch> load_batches(Sqlite& sql, const PartitionRow& row, Offset from);

void insert_batch(Sqlite& sql, PartitionId partition, const StoredBatch& batch);

/// Reads a batch's records with their offsets. The batch must outlive it.
class BatchCursor {
 public:
  explicit BatchCursor(const StoredBatch& batch)
      : records_(batch.records), gaps_(batch.gaps), offset_(batch.first) {}

  bool next(LogRecord& record) {
    if (!records_.next(record)) return false;
    if (!gaps_.rest().empty()) skip(gaps_.varint());
    record.offset = offset_++;
    return true;
  }

 private:
  void skip(std::uint64_t gap) {
    // Half of the range is left for the records themselves.
    constexpr std::uint64_t highest = std::uint64_t{1} << 62;
    if (gap > highest || static_cast<std::uint64_t>(offset_) > highest - gap)
      throw FormatError{"a batch of the embedded log is damaged"};
    offset_ += static_cast<Offset>(gap);
  }

  RecordCursor records_;
  ByteReader gaps_;
  Offset offset_;
};

/// Appends at the partition's end, which it moves in `row` too, and returns the bytes stored.
/// Throws SetupError for a record that is too large even for a dead letter.
std::int64_t append_records(Sqlite& sql, PartitionRow& row, const Append& append, Timestamp now);

/// As `TopicInfo` has it.
std::size_t max_record_bytes(std::string_view topic);

}  // namespace millrace::detail
