#include "millrace/runtime/log/embedded/tables.hpp"

#include <fmt/core.h>

#include "millrace/proto/record_limits.hpp"
#include "millrace/runtime/log/embedded/checksum.hpp"
#include "millrace/runtime/log/rules.hpp"

namespace millrace::detail {
namespace {

std::int64_t compute_batch_checksum(PartitionId partition, const StoredBatch& batch,
                                    std::string_view records) {
  return compute_checksum({partition, batch.first, batch.end, batch.time}, {batch.gaps, records});
}

void insert_row(Sqlite& sql, PartitionId partition, const StoredBatch& batch, std::string_view records) {
  sql.run("INSERT INTO batches VALUES(?, ?, ?, ?, ?, ?, ?)", partition, batch.first, batch.end, batch.time,
          compute_batch_checksum(partition, batch, records), Blob{batch.gaps}, Blob{records});
}

Query select_batches(Sqlite& sql, PartitionId partition, Offset from) {
  return sql.query(
      "SELECT first_offset, end_offset, time, gaps, records, checksum FROM batches "
      "WHERE partition_id = ? AND end_offset > ? ORDER BY end_offset",
      partition, from);
}

/// Returns nothing if the current row of `select_batches` does not match its checksum.
std::optional<StoredBatch> read_batch(const Query& columns, PartitionId partition) {
  StoredBatch batch{columns.number(0), columns.number(1), columns.number(2), std::string{columns.bytes(3)},
                    std::string{columns.bytes(4)}};
  if (columns.number(5) != compute_batch_checksum(partition, batch, batch.records)) return std::nullopt;
  return batch;
}

/// Returns the first offset of the next intact batch that starts after `offset`, or the partition's end.
Offset find_resume_offset(Sqlite& sql, const PartitionRow& row, Offset offset) try {
  for (Query rows = select_batches(sql, row.id, offset); rows.next();) {
    if (const auto batch = read_batch(rows, row.id); batch && batch->first > offset) return batch->first;
  }
  return row.end;
} catch (const FormatError&) {
  return row.end;
}

}  // namespace

std::vector<StoredBatch> load_batches(Sqlite& sql, const PartitionRow& row, Offset from) {
  std::vector<StoredBatch> batches;
  if (from >= row.end) return batches;
  std::string reason = "the batch is missing";
  try {
    Query rows = select_batches(sql, row.id, from);
    for (std::size_t bytes = 0; bytes < batch_bytes && rows.next();) {
      std::optional<StoredBatch> batch = read_batch(rows, row.id);
      if (!batch) reason = "the batch does not match its checksum";
      if (!batch || from < batch->first || from >= batch->end) break;
      from = batch->end;
      bytes += sizeof(StoredBatch) + batch->records.size();
      batches.push_back(std::move(*batch));
    }
  } catch (const FormatError& error) {
    reason = error.what();
  }
  if (!batches.empty()) return batches;
  throw_corruption(
      fmt::format("{}, at offset {}", name_of(row.name), from), reason,
      fmt::format("accept the loss and resume at offset {}", find_resume_offset(sql, row, from)));
}

void insert_batch(Sqlite& sql, PartitionId partition, const StoredBatch& batch) {
  insert_row(sql, partition, batch, batch.records);
}

std::size_t max_record_bytes(std::string_view topic) {
  return is_own_topic(topic) ? own_topic_bytes : std::size_t{1} << 20;
}

std::int64_t append_records(Sqlite& sql, PartitionRow& row, const Append& append, Timestamp now) {
  std::int64_t bytes = 0;
  const auto insert = [&](const RecordBuffer& records) {
    if (records.empty()) return;
    const StoredBatch batch{
        .first = row.end, .end = row.end + static_cast<Offset>(records.count()), .time = now};
    insert_row(sql, row.id, batch, records.bytes());
    row.end = batch.end;
    bytes += stored_size(records.bytes().size());
  };

  if (append.records->bytes().size() <= batch_bytes) {
    insert(*append.records);
  } else {
    const std::size_t limit = with_letter_room(max_record_bytes(append.to.topic));
    RecordBuffer part;
    RecordView record;
    for (RecordCursor cursor{append.records->bytes()}; cursor.next(record);) {
      if (record.payload_size() > limit) throw_too_large(append.to, record.payload_size(), limit);
      part.append(record);
      if (part.bytes().size() < batch_bytes) continue;
      insert(part);
      part.clear();
    }
    insert(part);
  }

  if (row.cleanup == Cleanup::compact) row.dirty_bytes += bytes;
  update_partition(sql, row);
  return bytes;
}

}  // namespace millrace::detail
