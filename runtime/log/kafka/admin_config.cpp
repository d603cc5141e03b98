// Broker and topic settings on which fencing depends.
#include <fmt/core.h>

#include "millrace/runtime/log/kafka/admin.hpp"
#include "millrace/runtime/log/kafka/config_request.hpp"

namespace millrace::detail {

void KafkaAdmin::ensure_topic_setting(const std::string& topic, const std::string& name,
                                      const std::string& value) {
  const ConfigResourcePtr resource{rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str())};
  const KafkaError unused{rd_kafka_ConfigResource_add_incremental_config(
      resource.get(), name.c_str(), RD_KAFKA_ALTER_CONFIG_OP_TYPE_SET, value.c_str())};
  const auto send = [&](auto* options, auto* queue) {
    auto* item = resource.get();
    rd_kafka_IncrementalAlterConfigs(client_.get(), &item, 1, options, queue);
  };
  const std::string action = fmt::format("set {}={} on topic '{}'", name, value, topic);
  const bool is_set = keep_asking(context_, [&](auto timeout) {
    ResourceConfig current = describe_configs(client_, RD_KAFKA_RESOURCE_TOPIC, {&topic, 1}, timeout).at(0);
    if (current.error) client_.fail(action, current.error, {.right = "DescribeConfigs"});
    if (current.settings[name] == value) return true;
    const KafkaEvent event =
        send_request(client_, {action, RD_KAFKA_ADMIN_OP_INCREMENTALALTERCONFIGS, send}, timeout);
    std::size_t count = 0;
    const auto** results = rd_kafka_IncrementalAlterConfigs_result_resources(event.get(), &count);
    for (const auto* result : std::span{results, count}) {
      if (const auto code = rd_kafka_ConfigResource_error(result))
        client_.fail(action, code,
                     {.detail = rd_kafka_ConfigResource_error_string(result), .right = "AlterConfigs"});
    }
    return false;
  });
  if (!is_set) client_.fail(action, RD_KAFKA_RESP_ERR__TIMED_OUT);
}

KafkaAdmin::BrokerDescription KafkaAdmin::describe_any_broker() {
  BrokerDescription description;
  std::size_t attempt = 0;
  keep_asking(context_, [&](auto timeout) {
    const std::vector<std::int32_t> brokers = live_brokers(timeout);
    if (brokers.empty()) throw LogError{"can't read the brokers' settings: the cluster lists no broker"};
    const std::string broker = std::to_string(brokers[attempt++ % brokers.size()]);
    description = {describe_configs(client_, RD_KAFKA_RESOURCE_BROKER, {&broker, 1}, timeout).at(0).settings,
                   brokers.size()};
    return true;
  });
  return description;
}

void check_transaction_verification(const Properties& broker_settings) {
  const auto setting = broker_settings.find("transaction.partition.verification.enable");
  // Every Apache Kafka release before 4.0 reports this. Other implementations may report neither setting.
  const bool is_old_kafka =
      setting == broker_settings.end() && broker_settings.contains("inter.broker.protocol.version");
  if (is_old_kafka || (setting != broker_settings.end() && setting->second == "false")) {
    throw SetupError{
        "the Kafka brokers do not verify that a transactional write belongs to an open transaction, so a "
        "delayed request can block a partition's readers indefinitely. Use Kafka 3.6 or later with "
        "transaction.partition.verification.enable=true"};
  }
}

}  // namespace millrace::detail
