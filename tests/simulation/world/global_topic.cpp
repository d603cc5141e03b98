#include "tests/simulation/world/global_topic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "millrace/runtime/log/read_to_end.hpp"
#include "millrace/state/row_format.hpp"
#include "tests/simulation/world/world.hpp"

namespace simulation {

using namespace millrace;
using namespace std::chrono_literals;

namespace {

constexpr std::chrono::milliseconds global_delete_retention = 3s;

using GlobalRowMap = std::map<std::string, std::string>;

GlobalRowMap compute_expected_rows(World& world) {
  using Version = std::tuple<Timestamp, std::int32_t, std::optional<std::string>>;
  std::map<std::string, std::map<std::int32_t, Version>> versions;
  for (std::int32_t partition = 0; partition < world.setup.partitions; ++partition) {
    read_to_end(*world.ledger.log, {GlobalTopic::name, partition}, 0, [&](const LogRecord& record) {
      versions[std::string{*record.key}][partition] = {record.timestamp, partition,
                                                       std::optional<std::string>{record.value}};
    });
  }
  GlobalRowMap rows;
  for (const auto& [key, by_partition] : versions) {
    const auto newest =
        std::ranges::max_element(by_partition, {}, [](const auto& each) { return each.second; });
    if (const auto& value = std::get<2>(newest->second)) rows[key] = *value;
  }
  return rows;
}

GlobalRowMap read_local_rows(Node& node) {
  GlobalRowMap rows;
  for (const detail::ShardInfo& info : node.disk->shards()) {
    if (!info.name.starts_with("global ")) continue;
    const auto shard = node.disk->shard(info.name, info.partition, info.changelog_id);
    for (const auto cursor = shard->scan({"\0", 1}, "\1", false); cursor->valid(); cursor->next())
      rows[std::string{cursor->key().substr(1)}] = *detail::decode_row(cursor->value()).bytes;
  }
  return rows;
}

}  // namespace

GlobalTopic::GlobalTopic(World& world) : world_(world), compactions_(world.setup.partitions) {
  world_.ledger.log->create(std::array{TopicSpec{name, world_.setup.partitions, Cleanup::compact}});
  world_.ledger.delete_retentions_ms[name] = global_delete_retention.count();
  for (std::int32_t key = 0; key < distinct_keys; key += 2)
    world_.append({name, key % world_.setup.partitions}, {std::to_string(key), std::to_string(10 * key), 0});
}

void GlobalTopic::write_update(const Input& record) {
  // A key in several partitions is never deleted, since compacting that tombstone would revive the others.
  const bool is_scattered = record.key % 3 == 0;
  const TopicPartition partition{name, (is_scattered ? record.value : record.key) % world_.setup.partitions};
  const bool is_tombstone = !is_scattered && record.value % 2 == 0;
  const std::string value = std::to_string(record.value);
  const Timestamp out_of_order_timestamp = record.timestamp - (record.value % 7 * 200);
  world_.append(partition, {"updated " + std::to_string(record.key),
                            is_tombstone ? std::nullopt : NullableBytes{value}, out_of_order_timestamp});
}

void GlobalTopic::step() {
  // A copy's age on disk is by the wall clock, which must be right to within half of the retention.
  if (world_.chaos.tally.contains(faults::clock_forward.name) ||
      world_.chaos.tally.contains(faults::clock_back.name) || !world_.chaos.strikes(faults::compaction))
    return;
  for (std::int32_t number = 0; number < world_.setup.partitions; ++number) {
    // A reader may hold a row until compaction first removes it, and the retention begins only then.
    const TopicPartition partition{name, number};
    Offset tombstone_end = 0;
    for (const auto& [compacted_at, end] : compactions_[number]) {
      if (world_.now() - compacted_at > global_delete_retention) tombstone_end = end;
    }
    world_.ledger.histories[partition].compact(*world_.ledger.log, partition, tombstone_end);
    compactions_[number].emplace_back(world_.now(),
                                      world_.ledger.log->ends({&partition, 1}, End::written).front());
  }
}

std::string GlobalTopic::find_difference() {
  const GlobalRowMap expected = compute_expected_rows(world_);
  for (Node* node : world_.living()) {
    if (const GlobalRowMap found = read_local_rows(*node); found != expected) {
      const auto format_rows = [](const GlobalRowMap& rows) {
        std::string text;
        for (const auto& [key, value] : rows) text += fmt::format(" {}={}", key, value);
        return text;
      };
      return fmt::format("the global table of {} has{}, not{}", node->name, format_rows(found),
                         format_rows(expected));
    }
  }
  return {};
}

}  // namespace simulation
