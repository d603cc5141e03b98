// Describing, making and deleting topics.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "millrace/runtime/log/kafka/admin.hpp"
#include "millrace/runtime/log/kafka/config_request.hpp"
#include "millrace/runtime/log/rules.hpp"

namespace millrace::detail {
namespace {

// The array of owned pointers that librdkafka's requests take.
template <class T, auto destroy>
struct Items {
  T* add(T* item) {
    owned.emplace_back(item);
    return pointers.emplace_back(item);
  }

  std::vector<KafkaPtr<T, destroy>> owned;
  std::vector<T*> pointers;
};

void require_topic_id(const TopicInfo& topic, const KafkaContext& context) {
  if (!topic.id.empty()) return;
  throw SetupError{fmt::format(
      "Kafka at {} reports no topic id for '{}'. Topic ids are required to detect a topic that was "
      "deleted and created again. Upgrade the brokers to Kafka 3.6 or later, with an "
      "inter.broker.protocol.version of at least 2.8",
      context.options().bootstrap_servers, topic.name)};
}

KafkaEvent request_creation(const KafkaClient& client, const KafkaContext& context,
                            std::span<const TopicSpec> topics, const Properties& overrides,
                            const Replication& replication) {
  Items<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> requested;
  for (const TopicSpec& topic : topics) {
    std::array<char, 128> cause{};
    auto* item = requested.add(rd_kafka_NewTopic_new(topic.name.c_str(), topic.partitions, replication.factor,
                                                     cause.data(), cause.size()));
    if (item == nullptr)
      throw SetupError{fmt::format("can't create topic '{}': {}", topic.name, cause.data())};
    // Of two values for one name, the first stays.
    Properties settings = overrides;
    settings.merge(required_settings(topic));
    settings.merge(context.properties_after("topic."));
    settings.try_emplace("max.message.bytes", std::to_string(batch_limit_of(topic)));
    if (topic.min_compaction_lag_ms)
      settings.try_emplace("min.compaction.lag.ms", std::to_string(*topic.min_compaction_lag_ms));
    settings.insert(replication.settings.begin(), replication.settings.end());
    for (const auto& [name, value] : settings)
      rd_kafka_NewTopic_set_config(item, name.c_str(), value.c_str());
  }
  const auto send = [&](auto* options, auto* queue) {
    rd_kafka_CreateTopics(client.get(), requested.pointers.data(), requested.pointers.size(), options, queue);
  };
  return send_request(client, {"create topics", RD_KAFKA_ADMIN_OP_CREATETOPICS, send}, request_patience);
}

}  // namespace

// False if the broker that answered does not know one of the topics: it is just being made, or deleted.
bool KafkaAdmin::add_settings(Topics& topics, bool skip_unauthorized, std::chrono::milliseconds wait) {
  if (topics.empty()) return true;
  const auto names = topics | std::views::keys | std::ranges::to<std::vector>();
  for (const auto& [name, code, settings] : describe_configs(client_, RD_KAFKA_RESOURCE_TOPIC, names, wait)) {
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) return false;
    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED && skip_unauthorized) {
      topics.erase(name);
      continue;
    }
    if (code)
      client_.fail(fmt::format("read the configuration of topic '{}'", name), code,
                   {.right = "DescribeConfigs"});
    apply_topic_settings(topics.at(name), settings, context_);
  }
  return true;
}

KafkaAdmin::Topics KafkaAdmin::describe_existing(std::span<const std::string> names, bool skip_unauthorized) {
  Topics topics;
  const auto try_describe = [&](auto wait) {
    topics = find_topics(names);
    for (const auto& [name, topic] : topics) require_topic_id(topic, context_);
    return add_settings(topics, skip_unauthorized, wait);
  };
  if (!keep_asking(context_, try_describe)) {
    client_.fail("describe topics", RD_KAFKA_RESP_ERR__TIMED_OUT,
                 {.detail = "the brokers disagree on which exist"});
  }
  return topics;
}

std::vector<TopicInfo> KafkaAdmin::describe_authorized(std::span<const std::string> names) {
  return describe_existing(names, true) | std::views::values | std::ranges::to<std::vector>();
}

std::vector<std::optional<TopicInfo>> KafkaAdmin::describe(std::span<const std::string> names) {
  const Topics topics = describe_existing(names, false);
  std::vector<std::optional<TopicInfo>> described;
  for (const std::string& name : names) {
    const auto topic = topics.find(name);
    described.push_back(topic == topics.end() ? std::nullopt : std::optional{topic->second});
  }
  return described;
}

BrokerDefaults KafkaAdmin::read_broker_defaults() {
  auto [settings, broker_count] = describe_any_broker();
  return make_broker_defaults(std::move(settings), broker_count);
}

void KafkaAdmin::check_replication(std::span<const std::string> names) {
  const BrokerDefaults defaults = read_broker_defaults();
  std::vector<std::string> problems;
  for (const auto& [name, topic] : describe_existing(names, false)) {
    problems.append_range(find_replication_problems(topic, defaults, context_));
    const std::int64_t retention_ms = topic.delete_retention_ms.value_or(required_delete_retention_ms);
    if (!topic.needs_keys || retention_ms >= required_delete_retention_ms || !context_.options().diagnostics)
      continue;
    context_.options().diagnostics(
        Severity::warning,
        fmt::format("the internal topic '{0}' keeps transaction markers for only {1} ms, so a broker that is "
                    "offline for longer can block its readers. Run: kafka-configs --alter --topic {0} "
                    "--add-config delete.retention.ms={2}",
                    name, retention_ms, required_delete_retention_ms));
  }
  if (problems.empty()) return;
  throw SetupError{
      fmt::format("the failure of one broker could lose records of these internal topics:\n  - {}",
                  fmt::join(problems, "\n  - "))};
}

void KafkaAdmin::check_topic_results(std::string_view verb, std::string_view right,
                                     std::span<const rd_kafka_topic_result_t*> results,
                                     rd_kafka_resp_err_t harmless) const {
  for (const auto* result : results) {
    const auto code = rd_kafka_topic_result_error(result);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR || code == harmless) continue;
    client_.fail(fmt::format("{} topic '{}'", verb, rd_kafka_topic_result_name(result)), code,
                 {.detail = rd_kafka_topic_result_error_string(result), .right = right});
  }
}

// Brokers that are down are not listed, but the controller assigns replicas to them. So the replication
// factor is lowered to the number of live brokers only if the controller rejects a higher one.
void KafkaAdmin::create_missing(std::span<const TopicSpec> topics, const Properties& overrides) {
  const BrokerDefaults defaults = read_broker_defaults();
  for (std::size_t broker_count =
           std::max<std::size_t>(defaults.live_broker_count, standard_replication_factor);
       ; --broker_count) {
    const KafkaEvent result = request_creation(
        client_, context_, topics, overrides,
        safe_replication(context_.options().replication_factor, defaults.settings, broker_count));
    std::size_t count = 0;
    const auto** first_result = rd_kafka_CreateTopics_result_topics(result.get(), &count);
    const std::span results{first_result, count};
    if (broker_count <= std::max<std::size_t>(defaults.live_broker_count, 1) ||
        !std::ranges::contains(results, RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR,
                               rd_kafka_topic_result_error))
      return check_topic_results("create", "Create", results, RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS);
  }
}

void KafkaAdmin::create(std::span<const TopicSpec> topics, const Properties& overrides) {
  std::vector<std::string> names;
  for (const TopicSpec& topic : topics) {
    check_topic_spec(topic);
    names.push_back(topic.name);
  }
  // Topics that exist are not asked for, which would take the right to create them.
  Topics known = find_topics(names);
  std::vector<TopicSpec> missing;
  for (const TopicSpec& topic : topics) {
    if (known.try_emplace(topic.name).second) missing.push_back(topic);
  }
  if (!missing.empty()) create_missing(missing, overrides);

  const std::size_t wanted = known.size();
  if (!keep_asking(context_, [&](auto) { return (known = find_topics(names)).size() == wanted; })) {
    client_.fail("create topics", RD_KAFKA_RESP_ERR__TIMED_OUT,
                 {.detail = "they were accepted, but have not appeared"});
  }
  std::vector<TopicPartition> partitions;
  for (const auto& [name, topic] : known) {
    for (std::int32_t number = 0; number < topic.partitions; ++number) partitions.push_back({name, number});
  }
  starts(partitions);  // waits for each leader
}

void KafkaAdmin::remove(std::span<const std::string> names) {
  Items<rd_kafka_DeleteTopic_t, rd_kafka_DeleteTopic_destroy> asked;
  for (const auto& [name, topic] : find_topics(names)) asked.add(rd_kafka_DeleteTopic_new(name.c_str()));
  if (asked.pointers.empty()) return;
  const auto send = [&](auto* options, auto* queue) {
    rd_kafka_DeleteTopics(client_.get(), asked.pointers.data(), asked.pointers.size(), options, queue);
  };
  // Only once: a late copy could delete a new topic of the same name.
  const KafkaEvent result =
      send_request(client_, {"delete topics", RD_KAFKA_ADMIN_OP_DELETETOPICS, send}, request_patience);
  std::size_t count = 0;
  const auto** results = rd_kafka_DeleteTopics_result_topics(result.get(), &count);
  check_topic_results("delete", "Delete", {results, count}, RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
  if (!keep_asking(context_, [&](auto) { return find_topics(names).empty(); }))
    client_.fail("delete topics", RD_KAFKA_RESP_ERR__TIMED_OUT, {.detail = "they are still there"});
}

}  // namespace millrace::detail
