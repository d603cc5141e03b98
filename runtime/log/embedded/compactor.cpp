#include "millrace/runtime/log/embedded/compactor.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <memory_resource>
#include <optional>
#include <string>
#include <utility>

#include "millrace/proto/prefetch.hpp"

namespace millrace::detail {
namespace {

constexpr Timestamp tombstone_life = Timestamp{24} * 60 * 60 * 1000;
constexpr std::size_t key_memory = std::size_t{32} << 20;
constexpr std::size_t memory_per_key = 80;

// How many times over the partition has earned a pass.
std::int64_t overdue(const PartitionRow& row) {
  const std::int64_t least = row.keep_small ? 64 << 10 : 1 << 20;
  return row.dirty_bytes / std::max(row.clean_bytes, least);
}

// Returns the offset before which a pass may remove records. With a lag, a pass is due only when the oldest
// dirty batch is twice that old, so that each pass has much to do.
Offset get_pass_limit(Sqlite& sql, const PartitionRow& row, Timestamp now) {
  if (!row.has_compaction_lag) return row.end;
  const Timestamp oldest_time = sql.number(
      "SELECT time FROM batches WHERE partition_id = ? AND end_offset > ? ORDER BY end_offset LIMIT 1",
      row.id, row.clean_offset);
  if (oldest_time > now - 2 * embedded_compaction_lag_ms) return row.clean_offset;
  return sql.number(
      "SELECT coalesce(min(first_offset), ?4) FROM batches WHERE partition_id = ?1 AND end_offset > ?2 AND "
      "time > ?3",
      row.id, row.clean_offset, now - embedded_compaction_lag_ms, row.end);
}

std::int64_t size_of(const StoredBatch& batch) { return stored_size(batch.records.size()); }

// Builds one batch from the surviving records of consecutive batches. It covers their whole offset range.
class Merger {
 public:
  Merger(Sqlite& sql, PartitionId partition) : sql_(sql), partition_(partition) {}

  void add(const StoredBatch& source, std::span<const LogRecord> records, Timestamp time) {
    if (!batch_) {
      batch_ = StoredBatch{.first = source.first};
      next_offset_ = source.first;
    }
    batch_->end = source.end;
    if (!records.empty()) batch_->time = std::max(batch_->time, time);
    for (const LogRecord& record : records) {
      append_varint(batch_->gaps, static_cast<std::uint64_t>(record.offset - next_offset_));
      next_offset_ = record.offset + 1;
      records_.append(record);
    }
  }

  // Returns the bytes stored.
  std::int64_t flush() {
    if (!batch_) return 0;
    StoredBatch batch = *std::exchange(batch_, std::nullopt);
    if (std::cmp_equal(next_offset_ - batch.first, records_.count())) batch.gaps.clear();
    batch.records = records_.bytes();
    records_.clear();
    insert_batch(sql_, partition_, batch);
    return size_of(batch);
  }

 private:
  Sqlite& sql_;
  PartitionId partition_;
  std::optional<StoredBatch> batch_;
  Offset next_offset_ = 0;
  RecordBuffer records_;
};

}  // namespace

// First notes the last offset of each key in the dirty part, as far as memory allows. Then sweeps from the
// partition's start to there, dropping what those records supersede.
class Compactor::Pass {
 public:
  Pass(const PartitionRow& row, Offset limit)
      : partition_(row.id), clean_offset_(row.clean_offset), noted_(row.clean_offset), limit_(limit) {}

  // False if the partition was deleted, or another process has finished a pass over it.
  [[nodiscard]] bool applies_to(const PartitionRow& row) const {
    return row.id == partition_ && row.clean_offset == clean_offset_;
  }

  [[nodiscard]] bool finished() const { return swept_ >= limit_; }

  // Returns the bytes read.
  std::int64_t step(Sqlite& sql, PartitionRow row, Timestamp now) {
    const bool noting = noted_ < limit_;
    std::vector<StoredBatch> batches = load_batches(sql, row, noting ? noted_ : swept_);
    std::erase_if(batches, [&](const StoredBatch& batch) { return batch.end > limit_; });
    std::int64_t bytes = 0;
    for (const StoredBatch& batch : batches) bytes += size_of(batch);

    const Offset reached = batches.empty() ? limit_ : batches.back().end;
    if (noting) {
      for (const StoredBatch& batch : batches) note(batch);
      noted_ = reached;
      noted_bytes_ += bytes;
      if (key_bytes_ > key_memory) limit_ = noted_;
    } else {
      sweep(sql, batches, now);
      swept_ = reached;
    }
    if (finished()) {
      row.clean_offset = limit_;
      row.clean_bytes = kept_bytes_;
      row.dirty_bytes = row.end == limit_ ? 0 : std::max<std::int64_t>(0, row.dirty_bytes - noted_bytes_);
      update_partition(sql, row);
    }
    return bytes;
  }

 private:
  // Debian's Abseil has a string view of its own.
  static absl::string_view key_of(std::string_view key) { return {key.data(), key.size()}; }

  /// The batch's records, which last until the next call.
  std::span<const LogRecord> records_of(const StoredBatch& batch) {
    records_.clear();
    LogRecord record;
    for (BatchCursor cursor{batch}; cursor.next(record);) records_.push_back(record);
    return records_;
  }

  void prefetch_ahead_of(const LogRecord& record) const {
    const LogRecord& coming = item_ahead(records_, static_cast<std::size_t>(&record - records_.data()));
    if (coming.key) latest_.prefetch(key_of(*coming.key));
  }

  void note(const StoredBatch& batch) {
    dirty_superseded_.resize(static_cast<std::size_t>(batch.end - clean_offset_));
    for (const LogRecord& record : records_of(batch)) {
      prefetch_ahead_of(record);
      if (!record.key || record.offset < clean_offset_) continue;
      const auto entry = latest_.lazy_emplace(key_of(*record.key), [&](const auto& construct) {
        auto* const copy = static_cast<char*>(keys_.allocate(record.key->size() + 1, 1));
        construct(absl::string_view{copy, record.key->copy(copy, record.key->size())}, record.offset);
        key_bytes_ += record.key->size() + memory_per_key;
      });
      if (entry->second == record.offset) continue;
      dirty_superseded_[static_cast<std::size_t>(std::exchange(entry->second, record.offset) -
                                                 clean_offset_)] = true;
    }
  }

  [[nodiscard]] bool superseded(const LogRecord& record) const {
    if (const Offset place = record.offset - clean_offset_; place >= 0)
      return place < std::ssize(dirty_superseded_) && dirty_superseded_[static_cast<std::size_t>(place)];
    prefetch_ahead_of(record);
    return record.key && latest_.contains(key_of(*record.key));
  }

  void sweep(Sqlite& sql, const std::vector<StoredBatch>& batches, Timestamp now) {
    Merger merger{sql, partition_};
    std::vector<LogRecord> kept;
    for (const StoredBatch& batch : batches) {
      // A tombstone's day begins when the values before it go, since a reader may have just read one of
      // those.
      const bool clean = batch.end <= clean_offset_;
      const bool tombstones_expired = clean && batch.time < now - tombstone_life;
      bool changed = !clean;
      kept.clear();
      for (const LogRecord& record : records_of(batch)) {
        const bool dropped = superseded(record) || (tombstones_expired && !record.value);
        changed |= dropped;
        if (!dropped) kept.push_back(record);
      }

      // A large batch stays apart, so that newer records don't keep renewing its tombstones' day.
      const bool large = clean && batch.records.size() >= batch_bytes / 2;
      if (large) kept_bytes_ += merger.flush();
      if (large && !changed) {
        kept_bytes_ += size_of(batch);
        continue;
      }
      sql.run("DELETE FROM batches WHERE partition_id = ? AND end_offset = ?", partition_, batch.end);
      merger.add(batch, kept, clean ? batch.time : now);
    }
    kept_bytes_ += merger.flush();
  }

  PartitionId partition_;
  Offset clean_offset_;
  Offset noted_;
  Offset limit_;
  Offset swept_ = 0;
  std::vector<LogRecord> records_;
  std::pmr::monotonic_buffer_resource keys_;
  absl::flat_hash_map<absl::string_view, Offset> latest_;
  /// By offset from the dirty part's start, so that sweeping that part looks no key up.
  std::vector<bool> dirty_superseded_;
  std::size_t key_bytes_ = 0;
  std::int64_t noted_bytes_ = 0;
  std::int64_t kept_bytes_ = 0;
};

Compactor::Compactor() = default;
Compactor::~Compactor() = default;

void Compactor::consider(const TopicPartition& partition, const PartitionRow& row) {
  if (overdue(row) > 0 && !std::ranges::contains(due_, partition)) due_.push_back(partition);
}

bool Compactor::advance(Sqlite& sql, std::int64_t written, Timestamp now) {
  // A pass reads about three bytes for each one written; more if the keys did not fit in memory.
  constexpr std::int64_t pace = 4;
  constexpr std::int64_t most_haste = 16;
  std::int64_t done = 0;
  while (!due_.empty()) {
    const auto row = find_partition(sql, due_.front());
    if (row && !pass_ && overdue(*row) > 0) {
      if (const Offset limit = get_pass_limit(sql, *row, now); limit > row->clean_offset)
        pass_ = std::make_unique<Pass>(*row, limit);
    }
    if (!row || !pass_ || !pass_->applies_to(*row)) {
      pass_.reset();
      due_.pop_front();
      continue;
    }
    if (done > written * pace * std::clamp<std::int64_t>(overdue(*row), 1, most_haste)) break;
    done += pass_->step(sql, *row, now);
  }
  return done > 0;
}

void Compactor::start_over() { pass_.reset(); }

}  // namespace millrace::detail
