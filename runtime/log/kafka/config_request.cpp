#include "millrace/runtime/log/kafka/config_request.hpp"

namespace millrace::detail {
namespace {

Properties read_resource_settings(const rd_kafka_ConfigResource_t* resource) {
  Properties settings;
  std::size_t count = 0;
  const auto** entries = rd_kafka_ConfigResource_configs(resource, &count);
  for (const auto* entry : std::span{entries, count}) {
    // A topic that leaves its retention to the broker is `retain`, whatever the broker keeps today.
    if (std::string_view{rd_kafka_ConfigEntry_name(entry)} == "retention.ms" &&
        rd_kafka_ConfigEntry_source(entry) != RD_KAFKA_CONFIG_SOURCE_DYNAMIC_TOPIC_CONFIG)
      continue;
    if (const char* value = rd_kafka_ConfigEntry_value(entry))
      settings[rd_kafka_ConfigEntry_name(entry)] = value;
  }
  return settings;
}

}  // namespace

std::vector<ResourceConfig> describe_configs(const KafkaClient& client, rd_kafka_ResourceType_t type,
                                             std::span<const std::string> names,
                                             std::chrono::milliseconds timeout) {
  std::vector<ConfigResourcePtr> owners;
  std::vector<rd_kafka_ConfigResource_t*> resources;
  resources.reserve(names.size());
  for (const std::string& name : names)
    resources.push_back(owners.emplace_back(rd_kafka_ConfigResource_new(type, name.c_str())).get());
  const auto send = [&](auto* options, auto* queue) {
    rd_kafka_DescribeConfigs(client.get(), resources.data(), resources.size(), options, queue);
  };
  const KafkaEvent event =
      send_request(client, {"read settings", RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS, send}, timeout);

  std::size_t count = 0;
  const auto** results = rd_kafka_DescribeConfigs_result_resources(event.get(), &count);
  std::vector<ResourceConfig> configs;
  configs.reserve(count);
  for (const auto* result : std::span{results, count})
    configs.push_back({rd_kafka_ConfigResource_name(result), rd_kafka_ConfigResource_error(result),
                       read_resource_settings(result)});
  return configs;
}

}  // namespace millrace::detail
