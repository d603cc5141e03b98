#include "millrace/runtime/log/embedded/required_offsets.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "millrace/proto/control.pb.h"
#include "millrace/proto/positions.pb.h"
#include "millrace/proto/record_limits.hpp"
#include "millrace/runtime/log/embedded/offsets.hpp"

// The log reads applications' manifests and positions itself, so that they also bound retention while the
// applications are stopped. docs/formats/ describes both topics.
namespace millrace::detail {
namespace {

constexpr std::uint64_t known_manifest_version = 1;
constexpr std::uint64_t known_position_version = 1;

/// Returns the last value of each key in partition 0.
std::map<std::string, std::string> load_latest_values(Sqlite& sql, const std::string& topic) {
  std::map<std::string, std::string> values;
  const auto row = find_partition(sql, {topic, 0});
  if (!row) return values;
  for (auto batches = load_batches(sql, *row, row->start); !batches.empty();
       batches = load_batches(sql, *row, batches.back().end)) {
    for (const StoredBatch& batch : batches) {
      LogRecord record;
      for (BatchCursor cursor{batch}; cursor.next(record);) {
        const std::string key{record.key.value_or("")};
        values.erase(key);
        if (record.value) values.emplace(key, *record.value);
      }
    }
  }
  return values;
}

template <class Message>
Message parse_stored_message(const std::string& topic, std::string_view bytes) {
  Message message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    throw FormatError{
        fmt::format("the topic '{}' holds a value that is not a {}", topic, message.GetTypeName())};
  return message;
}

/// An input that has no position yet is required from offset 0.
std::vector<PartitionOffset> load_application_offsets(Sqlite& sql, const std::string& application) {
  const std::string control_topic = own_topic(application, "control");
  const std::string positions_topic = own_topic(application, "positions");
  const std::string manifest_bytes = load_latest_values(sql, control_topic)["manifest"];
  if (manifest_bytes.empty()) return {};
  ByteReader reader{manifest_bytes};
  check_format_version(control_topic, reader.big_endian<std::uint8_t>(), known_manifest_version);
  const auto entry = parse_stored_message<wire::ControlEntry>(control_topic, reader.rest());
  const auto positions = load_latest_values(sql, positions_topic);

  std::vector<PartitionOffset> offsets;
  for (const auto& stage : entry.manifest().stages()) {
    for (const auto& input : stage.inputs()) {
      const std::optional<TopicRow> topic = find_topic_row(sql, input.topic());
      for (std::int32_t partition = 0; topic && partition < topic->partitions; ++partition) {
        offsets.push_back({{topic->name, partition}, 0});
        const auto found = positions.find(fmt::format("{}/{}", topic->name, partition));
        if (input.table() || found == positions.end()) continue;
        const auto position = parse_stored_message<stored::Position>(positions_topic, found->second);
        check_format_version(positions_topic, position.version(), known_position_version);
        if (position.log().topic_id() == topic->id) offsets.back().offset = position.log().offset();
      }
    }
  }
  return offsets;
}

}  // namespace

std::map<TopicPartition, Offset> find_required_offsets(Sqlite& sql) {
  std::map<TopicPartition, Offset> required;
  const auto require = [&](const std::vector<PartitionOffset>& offsets) {
    for (const auto& [partition, offset] : offsets) {
      Offset& lowest = required.try_emplace(partition, offset).first->second;
      lowest = std::min(lowest, offset);
    }
  };
  const std::string suffix = own_topic("", "control");
  for (const std::string& topic : list_topics(sql)) {
    if (topic.ends_with(suffix))
      require(load_application_offsets(sql, topic.substr(0, topic.size() - suffix.size())));
  }
  for (const std::string& group : list_groups(sql)) {
    // An application's group holds a delayed copy of its positions, including those of former inputs.
    if (!find_topic_row(sql, group + suffix)) require(load_group_offsets(sql, group));
  }
  return required;
}

}  // namespace millrace::detail
