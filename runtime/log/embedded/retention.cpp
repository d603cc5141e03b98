#include "millrace/runtime/log/embedded/retention.hpp"

#include <algorithm>
#include <vector>

#include "millrace/runtime/log/embedded/required_offsets.hpp"

namespace millrace::detail {
namespace {

constexpr Timestamp retention_ms = Timestamp{7} * 24 * 60 * 60 * 1000;
constexpr std::int64_t cleanup_step_bytes = std::int64_t{32} << 20;
constexpr std::int64_t cleanup_bytes_per_row = 1024;

/// Calls `visit` with each partition that `sql_text` selects by topic and number. Nothing is deleted on the
/// basis of corrupt data: such a partition is skipped here, and its readers and writers raise the error.
template <class Visit, class... Parameters>
void visit_intact_partitions(Sqlite& sql, Visit visit, const char* sql_text,
                             const Parameters&... parameters) {
  std::vector<TopicPartition> partitions;
  for (Query rows = sql.query(sql_text, parameters...); rows.next();)
    partitions.push_back({std::string{rows.bytes(0)}, static_cast<std::int32_t>(rows.number(1))});
  for (const TopicPartition& partition : partitions) {
    try {
      if (auto row = find_partition(sql, partition)) visit(*row);
    } catch (const FormatError&) {  // NOLINT(bugprone-empty-catch)
    }
  }
}

bool has_dead_letter(const StoredBatch& batch) {
  LogRecord record;
  for (BatchCursor cursor{batch}; cursor.next(record);) {
    if (record.headers.contains("millrace.version")) return true;
  }
  return false;
}

/// Hides the leading batches that end by `limit` and are older than `cutoff`, while `budget_bytes` lasts.
void expire_partition(Sqlite& sql, PartitionRow& row, Offset limit, Timestamp cutoff,
                      std::int64_t& budget_bytes) {
  for (bool has_more = true; has_more && row.start < limit && budget_bytes > 0;) {
    Offset start = row.start;
    for (const StoredBatch& batch : load_batches(sql, row, row.start)) {
      has_more = batch.end <= limit && batch.time < cutoff && !has_dead_letter(batch);
      if (!has_more) break;
      start = batch.end;
      budget_bytes -= std::ssize(batch.records) + cleanup_bytes_per_row;
    }
    move_start(sql, row, start);
  }
}

}  // namespace

void move_start(Sqlite& sql, PartitionRow& row, Offset start) {
  if (start <= row.start) return;
  row.start = start;
  update_partition(sql, row);
}

bool expire_records(Sqlite& sql, Timestamp now) {
  const Timestamp cutoff = now - retention_ms;
  std::int64_t budget_bytes = cleanup_step_bytes;
  std::optional<std::map<TopicPartition, Offset>> required;
  const auto expire = [&](PartitionRow& row) {
    if (row.cleanup != Cleanup::retain) return;
    if (!required) required = find_required_offsets(sql);
    // A partition that no task writes and nobody reads is input for an application that has yet to start.
    const auto found = required->find(row.name);
    const Offset limit = found != required->end() ? found->second : row.is_output ? row.end : 0;
    expire_partition(sql, row, std::min(limit, row.end), cutoff, budget_bytes);
  };
  visit_intact_partitions(sql, expire,
                          "SELECT topic, number FROM partitions p JOIN topics ON name = topic WHERE cleanup "
                          "= ? AND ? > (SELECT time "
                          "FROM batches b WHERE partition_id = p.id AND b.end_offset > start_offset ORDER BY "
                          "b.end_offset LIMIT 1)",
                          static_cast<std::int64_t>(Cleanup::retain), cutoff);
  return budget_bytes > 0;
}

bool delete_hidden(Sqlite& sql) {
  std::vector<std::int64_t> hidden;
  std::int64_t bytes = 0;
  const auto collect = [&](const PartitionRow& row) {
    for (Query rows = sql.query(
             "SELECT rowid, length(records) FROM batches WHERE partition_id = ? AND end_offset <= ?", row.id,
             row.start);
         bytes < cleanup_step_bytes && rows.next();) {
      hidden.push_back(rows.number(0));
      bytes += rows.number(1) + cleanup_bytes_per_row;
    }
  };
  visit_intact_partitions(
      sql, collect,
      "SELECT topic, number FROM partitions p WHERE start_offset > 0 AND EXISTS (SELECT 1 "
      "FROM batches b WHERE partition_id = p.id AND b.end_offset <= start_offset)");
  for (const std::int64_t row : hidden) sql.run("DELETE FROM batches WHERE rowid = ?", row);
  release_space(sql);
  return bytes < cleanup_step_bytes;
}

void release_space(Sqlite& sql) {
  // Some free pages are left for the next appends, since returning one means moving another.
  constexpr std::int64_t spare_pages = 512;
  const std::int64_t free_pages = sql.number("PRAGMA freelist_count");
  if (free_pages > spare_pages && free_pages > sql.number("PRAGMA page_count") / 2) {
    sql.run("PRAGMA incremental_vacuum(4096)");
  }
}

}  // namespace millrace::detail
