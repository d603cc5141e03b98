#pragma once

#include "millrace/runtime/log/kafka/request.hpp"
#include "millrace/runtime/log/kafka/topic_settings.hpp"

namespace millrace::detail {

/// Requests about topics and offsets, on connections that no fetch holds up. Safe to call from any thread.
/// The methods do what Log's of the same names do.
class KafkaAdmin {
 public:
  explicit KafkaAdmin(KafkaContext& context);

  std::vector<std::string> topic_names();
  std::vector<std::optional<TopicInfo>> describe(std::span<const std::string> names);
  std::vector<TopicInfo> describe_authorized(std::span<const std::string> names);
  void check_replication(std::span<const std::string> names);
  void create(std::span<const TopicSpec> topics, const Properties& overrides = {});
  void remove(std::span<const std::string> names);

  std::vector<Offset> starts(std::span<const TopicPartition> partitions);
  /// As the broker has them: the stable end may not yet include a transaction that has just committed.
  std::vector<Offset> ends(std::span<const TopicPartition> partitions, End end);
  std::vector<Offset> offsets_at(std::span<const TopicPartition> partitions, Timestamp time);
  void trim(std::span<const PartitionOffset> before);

  using Topics = std::map<std::string, TopicInfo>;
  /// The partitions' topics that exist, with only their ids and partition counts. It takes one request,
  /// unless a partition seems to be missing.
  Topics find_topics(std::span<const TopicPartition> partitions);
  Topics find_topics(std::span<const std::string> names);
  /// Throws SetupError for a partition that does not exist.
  void check_exist(std::span<const TopicPartition> partitions);

  /// Empty if no broker lists the group.
  std::optional<rd_kafka_consumer_group_state_t> group_state(const std::string& group);

  /// Alters the topic, which needs the ACL AlterConfigs, only if its setting `name` differs from `value`.
  void ensure_topic_setting(const std::string& topic, const std::string& name, const std::string& value);

  struct BrokerDescription {
    /// Empty if the account may not read them.
    Properties settings;
    std::size_t live_broker_count = 0;
  };
  BrokerDescription describe_any_broker();

 private:
  std::vector<std::int32_t> live_brokers(std::chrono::milliseconds wait);
  Topics topics_known_to(std::optional<std::int32_t> broker, std::span<const TopicPartition> partitions,
                         std::chrono::milliseconds wait);
  bool ask_other_brokers(Topics& topics, std::span<const TopicPartition> partitions,
                         std::chrono::milliseconds wait);
  bool add_settings(Topics& topics, bool skip_unauthorized, std::chrono::milliseconds wait);
  Topics describe_existing(std::span<const std::string> names, bool skip_unauthorized);
  BrokerDefaults read_broker_defaults();
  void create_missing(std::span<const TopicSpec> topics, const Properties& overrides);
  void check_topic_results(std::string_view verb, std::string_view right,
                           std::span<const rd_kafka_topic_result_t*> results,
                           rd_kafka_resp_err_t harmless) const;
  std::vector<Offset> list_offsets(std::span<const TopicPartition> partitions, Offset which, End end);

  KafkaContext& context_;
  KafkaClient client_;
};

/// Throws SetupError if the settings show that the broker lacks the partition verification of KIP-890.
void check_transaction_verification(const Properties& broker_settings);

}  // namespace millrace::detail
