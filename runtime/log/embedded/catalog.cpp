#include "millrace/runtime/log/embedded/catalog.hpp"

#include <fmt/core.h>

#include "millrace/runtime/log/embedded/checksum.hpp"
#include "millrace/runtime/log/rules.hpp"

namespace millrace::detail {
namespace {

/// In the column `cleanup`, in place of `Cleanup::compact`: compaction spares recent records.
constexpr std::int64_t lagged_compaction_code = 3;

std::int64_t encode_cleanup(const TopicSpec& topic) {
  return topic.min_compaction_lag_ms ? lagged_compaction_code : static_cast<std::int64_t>(topic.cleanup);
}

std::int64_t compute_row_checksum(const TopicRow& row) {
  return compute_checksum({row.partitions, encode_cleanup(row), row.keep_small ? 1 : 0}, {row.name, row.id});
}

std::int64_t compute_row_checksum(const PartitionRow& row) {
  return compute_checksum({row.id, row.name.partition, row.start, row.end, row.clean_offset, row.clean_bytes,
                           row.dirty_bytes, row.is_output ? 1 : 0},
                          {row.name.topic});
}

[[noreturn]] void throw_topic_corruption(const std::string& name, std::string_view reason) {
  throw_corruption(fmt::format("topic '{}'", name), reason);
}

}  // namespace

// The tables `topics` and `partitions` verify each other: a row that one has lost is known from the other.
std::vector<std::string> list_topics(Sqlite& sql) {
  for (Query rows = sql.query("SELECT topic FROM partitions WHERE number = 0"); rows.next();)
    find_topic_row(sql, std::string{rows.bytes(0)});
  std::vector<std::string> names;
  for (Query rows = sql.query("SELECT name FROM topics ORDER BY name"); rows.next();) {
    if (!find_topic_row(sql, names.emplace_back(rows.bytes(0))))
      throw_topic_corruption(names.back(), "its row is out of order");
  }
  return names;
}

std::optional<TopicRow> find_topic_row(Sqlite& sql, const std::string& name) {
  Query columns =
      sql.query("SELECT partitions, cleanup, keep_small, id, checksum FROM topics WHERE name = ?", name);
  if (!columns.next()) {
    if (sql.number("SELECT 1 FROM partitions WHERE topic = ?", name) != 0)
      throw_topic_corruption(name, "its row is missing");
    return std::nullopt;
  }
  TopicRow row{{name, static_cast<std::int32_t>(columns.number(0)), static_cast<Cleanup>(columns.number(1)),
                columns.number(2) != 0},
               std::string{columns.bytes(3)}};
  if (columns.number(1) == lagged_compaction_code) {
    row.cleanup = Cleanup::compact;
    row.min_compaction_lag_ms = embedded_compaction_lag_ms;
  }
  if (columns.number(4) != compute_row_checksum(row))
    throw_topic_corruption(name, "its row does not match its checksum");
  return row;
}

std::optional<PartitionRow> find_partition(Sqlite& sql, const TopicPartition& partition) {
  const std::optional<TopicRow> topic = find_topic_row(sql, partition.topic);
  if (!topic || partition.partition < 0 || partition.partition >= topic->partitions) return std::nullopt;
  Query columns = sql.query(
      "SELECT id, start_offset, end_offset, clean_offset, clean_bytes, dirty_bytes, is_output, checksum "
      "FROM partitions WHERE topic = ? AND number = ?",
      partition.topic, partition.partition);
  if (!columns.next()) throw_corruption(name_of(partition), "the row with its offsets is missing");
  PartitionRow row{.name = partition,
                   .id = columns.number(0),
                   .start = columns.number(1),
                   .end = columns.number(2),
                   .clean_offset = columns.number(3),
                   .clean_bytes = columns.number(4),
                   .dirty_bytes = columns.number(5),
                   .is_output = columns.number(6) != 0,
                   .cleanup = topic->cleanup,
                   .keep_small = topic->keep_small,
                   .has_compaction_lag = topic->min_compaction_lag_ms.has_value()};
  if (columns.number(7) != compute_row_checksum(row)) {
    throw_corruption(
        name_of(partition),
        fmt::format("the row with its start offset {} and end offset {} does not match its checksum",
                    row.start, row.end));
  }
  return row;
}

PartitionRow get_partition(Sqlite& sql, const TopicPartition& partition) {
  auto row = find_partition(sql, partition);
  if (!row) throw_missing(partition);
  return std::move(*row);
}

void insert_topic(Sqlite& sql, const TopicRow& row) {
  sql.run("INSERT INTO topics VALUES(?, ?, ?, ?, ?, ?)", row.name, row.id, row.partitions,
          encode_cleanup(row), std::int64_t{row.keep_small ? 1 : 0}, compute_row_checksum(row));
}

void insert_partition(Sqlite& sql, PartitionRow row) {
  sql.run("INSERT INTO partitions(id, topic, number) VALUES(nullif(?, 0), ?, ?)", row.id, row.name.topic,
          row.name.partition);
  row.id = sql.number("SELECT last_insert_rowid()");
  update_partition(sql, row);
}

void update_partition(Sqlite& sql, const PartitionRow& row) {
  sql.run(
      "UPDATE partitions SET start_offset = ?, end_offset = ?, clean_offset = ?, clean_bytes = ?, "
      "dirty_bytes = ?, is_output = ?, checksum = ? WHERE id = ?",
      row.start, row.end, row.clean_offset, row.clean_bytes, row.dirty_bytes,
      std::int64_t{row.is_output ? 1 : 0}, compute_row_checksum(row), row.id);
}

}  // namespace millrace::detail
