// What the brokers know: which of them are alive, and which topics and groups exist.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "millrace/runtime/log/kafka/admin.hpp"
#include "millrace/runtime/log/rules.hpp"

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

const TopicPartition* first_missing(std::span<const TopicPartition> partitions,
                                    const KafkaAdmin::Topics& topics) {
  const auto missing = std::ranges::find_if(partitions, [&](const TopicPartition& partition) {
    const auto topic = topics.find(partition.topic);
    return topic == topics.end() || partition.partition < 0 ||
           partition.partition >= topic->second.partitions;
  });
  return missing == partitions.end() ? nullptr : &*missing;
}

}  // namespace

KafkaAdmin::KafkaAdmin(KafkaContext& context) : context_(context), client_(context, ClientRole::admin, {}) {
  client_.connect(5s);
}

std::vector<std::int32_t> KafkaAdmin::live_brokers(std::chrono::milliseconds wait) {
  const auto send = [&](auto* options, auto* queue) {
    rd_kafka_DescribeCluster(client_.get(), options, queue);
  };
  const KafkaEvent result =
      send_request(client_, {"list the brokers", RD_KAFKA_ADMIN_OP_DESCRIBECLUSTER, send}, wait);
  std::size_t count = 0;
  const auto** nodes = rd_kafka_DescribeCluster_result_nodes(result.get(), &count);
  std::vector<std::int32_t> brokers;
  for (const auto* node : std::span{nodes, count}) brokers.push_back(rd_kafka_Node_id(node));
  return brokers;
}

std::vector<std::string> KafkaAdmin::topic_names() {
  const rd_kafka_metadata_t* metadata = nullptr;
  keep_asking(context_, [&](std::chrono::milliseconds wait) {
    if (const auto code =
            rd_kafka_metadata(client_.get(), 1, nullptr, &metadata, static_cast<int>(wait / 1ms)))
      client_.fail("list topics", code);
    return true;
  });
  const KafkaPtr<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> owned{metadata};
  std::vector<std::string> names;
  for (const auto& topic : std::span{metadata->topics, static_cast<std::size_t>(metadata->topic_cnt)}) {
    names.emplace_back(topic.topic);
  }
  std::ranges::sort(names);
  return names;
}

// Without a broker, any one is asked.
KafkaAdmin::Topics KafkaAdmin::topics_known_to(std::optional<std::int32_t> broker,
                                               std::span<const TopicPartition> partitions,
                                               std::chrono::milliseconds wait) {
  std::set<std::string_view> distinct;
  std::vector<const char*> names;
  for (const TopicPartition& partition : partitions) {
    if (!partition.topic.empty() && distinct.insert(partition.topic).second)
      names.push_back(partition.topic.c_str());
  }
  if (names.empty()) return {};
  const KafkaPtr<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> collection{
      rd_kafka_TopicCollection_of_topic_names(names.data(), names.size())};
  const auto send = [&](auto* options, auto* queue) {
    std::array<char, 128> unused{};
    if (broker) rd_kafka_AdminOptions_set_broker(options, *broker, unused.data(), unused.size());
    rd_kafka_DescribeTopics(client_.get(), collection.get(), options, queue);
  };
  const KafkaEvent result =
      send_request(client_, {"describe topics", RD_KAFKA_ADMIN_OP_DESCRIBETOPICS, send}, wait);

  Topics topics;
  std::size_t count = 0;
  const auto** descriptions = rd_kafka_DescribeTopics_result_topics(result.get(), &count);
  for (const auto* description : std::span{descriptions, count}) {
    const std::string name = rd_kafka_TopicDescription_name(description);
    const auto code = rd_kafka_error_code(rd_kafka_TopicDescription_error(description));
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || code == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION)
      continue;
    if (code) client_.fail(fmt::format("describe topic '{}'", name), code);
    const rd_kafka_Uuid_t* id = rd_kafka_TopicDescription_topic_id(description);
    const bool has_id =
        rd_kafka_Uuid_most_significant_bits(id) != 0 || rd_kafka_Uuid_least_significant_bits(id) != 0;
    std::size_t size = 0;
    const auto** partition_infos = rd_kafka_TopicDescription_partitions(description, &size);
    topics[name] = {.name = name,
                    .id = has_id ? rd_kafka_Uuid_base64str(id) : "",
                    .partitions = static_cast<std::int32_t>(size),
                    .replica_count = get_min_replica_count({partition_infos, size})};
  }
  return topics;
}

// False if too few answered. One may not, since a broker is listed for some seconds after its death.
bool KafkaAdmin::ask_other_brokers(Topics& topics, std::span<const TopicPartition> partitions,
                                   std::chrono::milliseconds wait) {
  constexpr std::size_t most_witnesses = 3;
  const std::vector<std::int32_t> brokers = live_brokers(wait);
  if (brokers.size() == 1) return true;
  int answers = 0;
  for (const std::int32_t broker : std::span{brokers}.first(std::min(brokers.size(), most_witnesses))) {
    try {
      for (const auto& [name, topic] : topics_known_to(broker, partitions, wait / 2)) {
        if (TopicInfo& known = topics[name]; topic.partitions >= known.partitions) known = topic;
      }
    } catch (const LogError&) {
      continue;
    }
    if (first_missing(partitions, topics) == nullptr) return true;
    ++answers;
  }
  return answers > 1;
}

// Each broker answers from its own copy of the metadata, which may lag.
KafkaAdmin::Topics KafkaAdmin::find_topics(std::span<const TopicPartition> partitions) {
  Topics topics;
  const bool is_certain = keep_asking(context_, [&](auto wait) {
    topics = topics_known_to(std::nullopt, partitions, wait);
    return first_missing(partitions, topics) == nullptr || ask_other_brokers(topics, partitions, wait);
  });
  if (!is_certain)
    client_.fail("describe topics", RD_KAFKA_RESP_ERR__TIMED_OUT, {.detail = "too few brokers answer"});
  return topics;
}

KafkaAdmin::Topics KafkaAdmin::find_topics(std::span<const std::string> names) {
  std::vector<TopicPartition> partitions;
  for (const std::string& name : names) partitions.push_back({name, 0});
  return find_topics(partitions);
}

void KafkaAdmin::check_exist(std::span<const TopicPartition> partitions) {
  if (const TopicPartition* missing = first_missing(partitions, find_topics(partitions)))
    throw_missing(*missing);
}

std::optional<rd_kafka_consumer_group_state_t> KafkaAdmin::group_state(const std::string& group) {
  constexpr std::string_view action = "list consumer groups";
  const auto send = [&](auto* options, auto* queue) {
    rd_kafka_ListConsumerGroups(client_.get(), options, queue);
  };
  std::optional<rd_kafka_consumer_group_state_t> state;
  keep_asking(context_, [&](auto wait) {
    const KafkaEvent result =
        send_request(client_, {action, RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPS, send}, wait);
    std::size_t count = 0;
    const auto** listings = rd_kafka_ListConsumerGroups_result_valid(result.get(), &count);
    for (const auto* listing : std::span{listings, count}) {
      if (rd_kafka_ConsumerGroupListing_group_id(listing) == group)
        state = rd_kafka_ConsumerGroupListing_state(listing);
    }
    // The broker that did not answer, or is still loading, may be the one that has the group.
    const auto** errors = rd_kafka_ListConsumerGroups_result_errors(result.get(), &count);
    if (!state && count > 0)
      client_.fail(action, rd_kafka_error_code(*errors), {.detail = rd_kafka_error_string(*errors)});
    return true;
  });
  return state;
}

}  // namespace millrace::detail
