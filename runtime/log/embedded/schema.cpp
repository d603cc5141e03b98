#include "millrace/runtime/log/embedded/schema.hpp"

#include <fmt/core.h>

#include <array>

#include "millrace/runtime/log/embedded/offsets.hpp"
#include "millrace/runtime/log/embedded/tables.hpp"

namespace millrace::detail {
namespace {

constexpr std::int64_t log_application_id = 0x4d6c7263;  // "Mlrc"

// docs/formats/embedded-log.md describes each column. This text is part of the format: SQLite stores it, and
// `verify_log_schema` compares it.
constexpr std::array table_definitions{
    "CREATE TABLE topics(name TEXT PRIMARY KEY, id TEXT, partitions INTEGER, cleanup INTEGER, "
    "keep_small INTEGER, checksum INTEGER) WITHOUT ROWID",
    "CREATE TABLE partitions(id INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT, number INTEGER, "
    "start_offset INTEGER, end_offset INTEGER, clean_offset INTEGER, clean_bytes INTEGER, "
    "dirty_bytes INTEGER, is_output INTEGER, checksum INTEGER, UNIQUE(topic, number))",
    "CREATE TABLE batches(partition_id INTEGER, first_offset INTEGER, end_offset INTEGER, time INTEGER, "
    "checksum INTEGER, gaps BLOB, records BLOB, UNIQUE(partition_id, end_offset))",
    "CREATE TABLE writers(epoch INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE)",
    "CREATE TABLE consumer_groups(name TEXT PRIMARY KEY, offsets BLOB, checksum INTEGER)"};

/// Version 1 has no batch for an offset range that compaction has emptied. Each such range gets an empty one.
void migrate_batches(Sqlite& sql, const PartitionRow& row) {
  Offset next_offset = row.start;
  const auto fill_until = [&](Offset end_offset) {
    if (row.cleanup == Cleanup::compact && next_offset < end_offset)
      insert_batch(sql, row.id, {.first = next_offset, .end = end_offset});
  };
  while (true) {
    StoredBatch batch;
    {
      Query columns = sql.query(
          "SELECT first_offset, end_offset, time, gaps, records FROM v1_batches "
          "WHERE partition_id = ? AND end_offset > ? ORDER BY end_offset",
          row.id, next_offset);
      if (!columns.next()) break;
      batch = {columns.number(0), columns.number(1), columns.number(2), std::string{columns.bytes(3)},
               std::string{columns.bytes(4)}};
    }
    // The copy reuses the pages of the original, so the file does not double in size.
    sql.run("DELETE FROM v1_batches WHERE partition_id = ? AND end_offset = ?", row.id, batch.end);
    fill_until(batch.first);
    insert_batch(sql, row.id, batch);
    next_offset = batch.end;
  }
  fill_until(row.end);
}

}  // namespace

void create_log_schema(Sqlite& sql) {
  for (const char* definition : table_definitions) sql.run_script(definition);
  sql.run_script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", log_application_id,
                             log_format_version));
}

bool has_log_application_id(Sqlite& sql) { return sql.number("PRAGMA application_id") == log_application_id; }

std::int64_t check_log_version(Sqlite& sql, const std::string& description) {
  const std::int64_t version = sql.number("PRAGMA user_version");
  check_format_version(description, static_cast<std::uint64_t>(version), log_format_version);
  return version;
}

void verify_log_schema(Sqlite& sql, const std::string& description) {
  for (const std::string_view definition : table_definitions) {
    if (sql.number("SELECT 1 FROM sqlite_master WHERE sql = ?", definition) != 0) continue;
    throw FormatError{fmt::format("{} is corrupt: its schema lacks '{}(...)'. Restore its file from a backup",
                                  description, definition.substr(0, definition.find('(')))};
  }
}

void migrate_log_schema(Sqlite& sql) {
  for (const char* table : {"topics", "partitions", "batches", "writers", "group_offsets"})
    sql.run_script(fmt::format("ALTER TABLE {0} RENAME TO v1_{0}", table));
  create_log_schema(sql);
  // The counters keep the ids of deleted partitions and the epochs of fenced writers from being used again.
  sql.run_script(
      "INSERT INTO sqlite_sequence SELECT substr(name, 4), seq FROM sqlite_sequence;"
      "INSERT INTO writers SELECT epoch, id FROM v1_writers");

  for (Query row = sql.query("SELECT name, partitions, cleanup, keep_small, id FROM v1_topics");
       row.next();) {
    insert_topic(sql, {{std::string{row.bytes(0)}, static_cast<std::int32_t>(row.number(1)),
                        static_cast<Cleanup>(row.number(2)), row.number(3) != 0},
                       std::string{row.bytes(4)}});
  }
  for (Query row = sql.query("SELECT topic, number, id, start_offset, end_offset, clean_offset, clean_bytes, "
                             "dirty_bytes FROM v1_partitions");
       row.next();) {
    const TopicPartition name{std::string{row.bytes(0)}, static_cast<std::int32_t>(row.number(1))};
    insert_partition(sql, {name, row.number(2), row.number(3), row.number(4), row.number(5), row.number(6),
                           row.number(7)});
    migrate_batches(sql, get_partition(sql, name));
  }
  for (Query row = sql.query("SELECT name, topic, number, next_offset FROM v1_group_offsets "
                             "JOIN v1_partitions ON id = partition_id");
       row.next();) {
    const PartitionOffset offset{{std::string{row.bytes(1)}, static_cast<std::int32_t>(row.number(2))},
                                 row.number(3)};
    update_group_offsets(sql, std::string{row.bytes(0)}, {&offset, 1});
  }
  for (const char* table : {"topics", "partitions", "batches", "writers", "group_offsets"})
    sql.run_script(fmt::format("DROP TABLE v1_{}", table));
}

}  // namespace millrace::detail
