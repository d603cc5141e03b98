#include "millrace/runtime/log/embedded/offsets.hpp"

#include <fmt/core.h>

#include <map>

#include "millrace/runtime/log/embedded/checksum.hpp"
#include "millrace/runtime/log/rules.hpp"

namespace millrace::detail {
namespace {

[[noreturn]] void throw_group_corruption(const std::string& group, std::string_view reason) {
  throw_corruption(fmt::format("the offsets of consumer group '{}'", group), reason,
                   "delete the rows of its table consumer_groups");
}

std::map<PartitionId, PartitionOffset> load_offsets_by_id(Sqlite& sql, const std::string& group) {
  std::map<PartitionId, PartitionOffset> offsets;
  Query row = sql.query("SELECT offsets, checksum FROM consumer_groups WHERE name = ?", group);
  if (!row.next()) {
    if (sql.number("SELECT 1 FROM consumer_groups NOT INDEXED WHERE name = ?", group) != 0)
      throw_group_corruption(group, "its index entry is missing");
    return offsets;
  }
  if (row.number(1) != compute_checksum({}, {group, row.bytes(0)}))
    throw_group_corruption(group, "its row does not match its checksum");
  for (ByteReader bytes{row.bytes(0)}; !bytes.rest().empty();) {
    PartitionOffset entry;
    entry.partition.topic = bytes.take(bytes.varint());
    entry.partition.partition = bytes.big_endian<std::int32_t>();
    const auto id = bytes.big_endian<PartitionId>();
    entry.offset = bytes.big_endian<Offset>();
    if (const auto current = find_partition(sql, entry.partition); current && current->id == id)
      offsets[id] = std::move(entry);
  }
  return offsets;
}

}  // namespace

Offset offset_at(Sqlite& sql, const TopicPartition& partition, Timestamp time) {
  const PartitionRow row = get_partition(sql, partition);
  for (auto batches = load_batches(sql, row, row.start); !batches.empty();
       batches = load_batches(sql, row, batches.back().end)) {
    for (const StoredBatch& batch : batches) {
      BatchCursor cursor{batch};
      for (LogRecord record; cursor.next(record);) {
        if (record.offset >= row.start && record.timestamp >= time) return record.offset;
      }
    }
  }
  return row.end;
}

std::vector<std::string> list_groups(Sqlite& sql) {
  std::vector<std::string> names;
  for (Query rows = sql.query("SELECT name FROM consumer_groups"); rows.next();)
    names.emplace_back(rows.bytes(0));
  return names;
}

std::vector<PartitionOffset> load_group_offsets(Sqlite& sql, const std::string& group) {
  std::vector<PartitionOffset> offsets;
  for (auto& [id, entry] : load_offsets_by_id(sql, group)) offsets.push_back(std::move(entry));
  return offsets;
}

void update_group_offsets(Sqlite& sql, const std::string& group, std::span<const PartitionOffset> offsets) {
  std::map<PartitionId, PartitionOffset> merged = load_offsets_by_id(sql, group);
  for (const PartitionOffset& entry : offsets) {
    const auto row = find_partition(sql, entry.partition);
    if (!row)
      throw LogError{
          fmt::format("can't publish an offset for {}: it does not exist", name_of(entry.partition))};
    merged.erase(row->id);
    if (entry.offset >= 0) merged.emplace(row->id, entry);
  }
  std::string bytes;
  for (const auto& [id, entry] : merged) {
    append_varint(bytes, entry.partition.topic.size());
    bytes += entry.partition.topic;
    append_big_endian(bytes, entry.partition.partition);
    append_big_endian(bytes, id);
    append_big_endian(bytes, entry.offset);
  }
  sql.run("REPLACE INTO consumer_groups VALUES(?, ?, ?)", group, Blob{bytes},
          compute_checksum({}, {group, bytes}));
}

}  // namespace millrace::detail
