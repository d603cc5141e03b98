#pragma once

#include <librdkafka/rdkafka.h>

#include <array>
#include <boost/test/unit_test.hpp>
#include <map>
#include <span>
#include <string>

#include "millrace/runtime/log/kafka/request.hpp"

namespace rig {

/// Sends the admin requests that Millrace's `Log` does not offer.
class TestAdmin {
 public:
  using TopicConfig = std::map<std::string, std::string>;

  explicit TestAdmin(const std::string& broker) : context_({.bootstrap_servers = broker}) {}

  void create_topic(const std::string& topic, const TopicConfig& config, int replication_factor = 1,
                    int partition_count = 2) {
    const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> owned{rd_kafka_NewTopic_new(
        topic.c_str(), partition_count, replication_factor, error_.data(), error_.size())};
    auto* item = owned.get();
    for (const auto& [name, value] : config) rd_kafka_NewTopic_set_config(item, name.c_str(), value.c_str());
    send_request(RD_KAFKA_ADMIN_OP_CREATETOPICS, rd_kafka_CreateTopics, &item);
  }

  void set_partition_count(const std::string& topic, int partition_count) {
    const Owned<rd_kafka_NewPartitions_t, rd_kafka_NewPartitions_destroy> owned{
        rd_kafka_NewPartitions_new(topic.c_str(), partition_count, error_.data(), error_.size())};
    auto* item = owned.get();
    send_request(RD_KAFKA_ADMIN_OP_CREATEPARTITIONS, rd_kafka_CreatePartitions, &item);
  }

  void add_acl(const std::string& user, rd_kafka_ResourceType_t resource, const std::string& name,
               rd_kafka_ResourcePatternType_t pattern, rd_kafka_AclOperation_t operation) {
    const Owned<rd_kafka_AclBinding_t, rd_kafka_AclBinding_destroy> owned{
        rd_kafka_AclBinding_new(resource, name.c_str(), pattern, ("User:" + user).c_str(), "*", operation,
                                RD_KAFKA_ACL_PERMISSION_TYPE_ALLOW, error_.data(), error_.size())};
    auto* item = owned.get();
    BOOST_REQUIRE_MESSAGE(item != nullptr, error_.data());
    send_request(RD_KAFKA_ADMIN_OP_CREATEACLS, rd_kafka_CreateAcls, &item);
  }

  std::string get_setting(const std::string& topic, const std::string& name) {
    const Owned<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> owned{
        rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str())};
    auto* item = owned.get();
    const auto result = send_request(RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS, rd_kafka_DescribeConfigs, &item);
    std::size_t count = 0;
    const auto* resource = *rd_kafka_DescribeConfigs_result_resources(result.get(), &count);
    const auto** entries = rd_kafka_ConfigResource_configs(resource, &count);
    for (const auto* entry : std::span{entries, count}) {
      if (rd_kafka_ConfigEntry_name(entry) == name) return rd_kafka_ConfigEntry_value(entry);
    }
    return {};
  }

  /// Of the topic's first partition.
  int get_replica_count(const std::string& topic) {
    const rd_kafka_metadata_t* metadata = nullptr;
    BOOST_REQUIRE(!rd_kafka_metadata(client_.get(), 0, client_.topic(topic).get(), &metadata, 30'000));
    const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> owned{metadata};
    BOOST_REQUIRE(metadata->topics->partition_cnt > 0);
    return metadata->topics->partitions->replica_cnt;
  }

 private:
  template <class T, auto destroy>
  using Owned = millrace::detail::KafkaPtr<T, destroy>;

  template <class Function, class Item>
  millrace::detail::KafkaEvent send_request(rd_kafka_admin_op_t operation, Function function, Item** item) {
    const auto send = [&](auto* options, auto* queue) { function(client_.get(), item, 1, options, queue); };
    return millrace::detail::send_request(client_, {"prepare the test", operation, send},
                                          std::chrono::seconds{30});
  }

  millrace::detail::KafkaContext context_;
  millrace::detail::KafkaClient client_{context_, millrace::detail::ClientRole::admin, {}};
  std::array<char, 256> error_{};
};

}  // namespace rig
