#pragma once

#include <span>
#include <vector>

#include "millrace/runtime/log/kafka/client.hpp"

// Between Millrace's view of a topic and Kafka's settings.
namespace millrace::detail {

/// The `delete.retention.ms` of compacted topics. A local store that is half as old is trusted to have missed
/// no delete. It also limits how long transaction markers stay, which a replica that was offline must still
/// receive.
inline constexpr std::int64_t required_delete_retention_ms = 86'400'000;

/// Replication beyond this factor is never required of an existing topic.
inline constexpr std::int32_t standard_replication_factor = 3;

/// What a new topic must have, whatever the user says.
Properties required_settings(const TopicSpec& topic);

/// The `max.message.bytes` of a new topic, unless the user sets it.
std::size_t batch_limit_of(const TopicSpec& topic);

struct Replication {
  /// -1 means the cluster's default.
  std::int32_t factor = -1;
  Properties settings{};
};

/// Makes new topics as safe as Kafka's own, since by default a broker keeps one copy. `chosen` is the user's
/// factor, or -1.
Replication safe_replication(std::int32_t chosen, const Properties& broker_settings, std::size_t brokers);

struct BrokerDefaults {
  /// Those that the account may not read have values that lead to three replicas, two of them in sync.
  Properties settings;
  std::size_t live_broker_count = 0;
};

/// `visible_settings` are those that a broker has reported, and are empty without DescribeConfigs on the
/// cluster.
BrokerDefaults make_broker_defaults(Properties visible_settings, std::size_t live_broker_count);

/// Returns a line for each replication setting of `topic` that is weaker than a new topic's would be, with
/// the command that corrects it and the setting that accepts it.
std::vector<std::string> find_replication_problems(const TopicInfo& topic, const BrokerDefaults& defaults,
                                                   const KafkaContext& context);

std::int32_t get_min_replica_count(std::span<const rd_kafka_TopicPartitionInfo_t*> partitions);

/// Fills the members of `topic` that follow from its settings.
void apply_topic_settings(TopicInfo& topic, const Properties& settings, const KafkaContext& context);

Cleanup cleanup_of(const Properties& topic_settings);

/// For TopicInfo::max_record_bytes.
std::size_t record_limit(const Properties& topic_settings, const KafkaContext& context);

}  // namespace millrace::detail
