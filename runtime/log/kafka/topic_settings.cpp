#include "millrace/runtime/log/kafka/topic_settings.hpp"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "millrace/proto/record_limits.hpp"

namespace millrace::detail {
namespace {

bool has(const Properties& settings, const std::string& name, std::string_view value) {
  const auto found = settings.find(name);
  return found != settings.end() && found->second == value;
}

template <class Number>
Number number_or(const Properties& settings, const std::string& name, Number otherwise) {
  const auto found = settings.find(name);
  Number number = 0;
  return found != settings.end() && absl::SimpleAtoi(found->second, &number) ? number : otherwise;
}

// Brokers before Kafka 4 also have one setting for both directions.
std::optional<std::int64_t> get_timestamp_limit(const Properties& settings, const std::string& name) {
  constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();
  if (!has(settings, "message.timestamp.type", "CreateTime")) return std::nullopt;
  std::int64_t limit = number_or(settings, name, unlimited);
  if (limit == unlimited) limit = number_or(settings, "message.timestamp.difference.max.ms", unlimited);
  return limit == unlimited ? std::nullopt : std::optional{limit};
}

}  // namespace

Properties required_settings(const TopicSpec& topic) {
  Properties settings{{"cleanup.policy", topic.cleanup == Cleanup::compact ? "compact" : "delete"},
                      {"message.timestamp.type", "CreateTime"}};
  if (topic.cleanup == Cleanup::compact)
    settings["delete.retention.ms"] = std::to_string(required_delete_retention_ms);
  if (topic.cleanup == Cleanup::trim) {
    // Only whole segments are freed.
    settings.insert({{"retention.ms", "-1"}, {"retention.bytes", "-1"}, {"segment.bytes", "67108864"}});
  }
  if (topic.keep_small) {
    settings["segment.bytes"] = "4194304";
    settings.insert(
        {{"segment.ms", "600000"}, {"min.cleanable.dirty.ratio", "0.1"}, {"min.compaction.lag.ms", "0"}});
  }
  return settings;
}

std::size_t batch_limit_of(const TopicSpec& topic) {
  // A little over a broker's default, so that it takes any such topic's record as a dead letter.
  constexpr std::size_t users_topic_bytes = (std::size_t{1} << 20) + (std::size_t{32} << 10);
  return is_own_topic(topic.name) ? own_topic_bytes : users_topic_bytes;
}

Replication safe_replication(std::int32_t chosen, const Properties& broker_settings, std::size_t brokers) {
  const auto number = [&](const std::string& name) { return number_or(broker_settings, name, 1); };
  Replication replication{.factor = chosen};
  const std::int32_t usual = number("default.replication.factor");
  const std::int32_t safe =
      std::min(number("offsets.topic.replication.factor"), static_cast<std::int32_t>(brokers));
  if (chosen < 0 && safe > usual) replication.factor = safe;

  // One copy may always be away.
  const std::int32_t copies = replication.factor < 0 ? usual : replication.factor;
  const std::int32_t in_sync = std::min(number("transaction.state.log.min.isr"), copies - 1);
  if (in_sync > number("min.insync.replicas"))
    replication.settings["min.insync.replicas"] = std::to_string(in_sync);
  if (has(broker_settings, "unclean.leader.election.enable", "true"))
    replication.settings["unclean.leader.election.enable"] = "false";
  return replication;
}

BrokerDefaults make_broker_defaults(Properties visible_settings, std::size_t live_broker_count) {
  if (visible_settings.empty()) visible_settings["unclean.leader.election.enable"] = "true";
  visible_settings.insert({{"offsets.topic.replication.factor", std::to_string(standard_replication_factor)},
                           {"transaction.state.log.min.isr", "2"}});
  return {std::move(visible_settings), live_broker_count};
}

std::vector<std::string> find_replication_problems(const TopicInfo& topic, const BrokerDefaults& defaults,
                                                   const KafkaContext& context) {
  const auto get_default = [&](const std::string& name) { return number_or(defaults.settings, name, 1); };
  const Properties user_settings = context.properties_after("topic.");
  std::vector<std::string> problems;

  std::int32_t factor =
      safe_replication(context.options().replication_factor, defaults.settings, defaults.live_broker_count)
          .factor;
  if (factor < 0) factor = get_default("default.replication.factor");
  factor = std::min(factor, standard_replication_factor);
  if (topic.replica_count < factor) {
    problems.push_back(fmt::format(
        "'{0}' has {1} replica{2}: raise that to {3} with kafka-reassign-partitions, or accept it with "
        "replication.factor={1}",
        topic.name, topic.replica_count, topic.replica_count == 1 ? "" : "s", factor));
  }

  const std::int32_t min_insync_replicas =
      number_or(user_settings, "min.insync.replicas", get_default("transaction.state.log.min.isr"));
  // One replica may always be offline.
  const std::int32_t required_insync =
      std::min({min_insync_replicas, topic.replica_count - 1, standard_replication_factor - 1});
  if (topic.min_insync_replicas < required_insync) {
    problems.push_back(fmt::format(
        "'{0}' has min.insync.replicas={1}: raise that to {2} with kafka-configs, or accept it with "
        "topic.min.insync.replicas={1}",
        topic.name, topic.min_insync_replicas, required_insync));
  }

  if (topic.allows_unclean_election && topic.replica_count > 1 &&
      !has(user_settings, "unclean.leader.election.enable", "true")) {
    problems.push_back(fmt::format(
        "'{}' has unclean.leader.election.enable=true: set it to false with kafka-configs, or accept "
        "it with topic.unclean.leader.election.enable=true",
        topic.name));
  }
  return problems;
}

std::int32_t get_min_replica_count(std::span<const rd_kafka_TopicPartitionInfo_t*> partitions) {
  std::size_t min_count = std::numeric_limits<std::int32_t>::max();
  for (const auto* partition : partitions) {
    std::size_t count = 0;
    rd_kafka_TopicPartitionInfo_replicas(partition, &count);
    min_count = std::min(min_count, count);
  }
  return static_cast<std::int32_t>(min_count);
}

void apply_topic_settings(TopicInfo& topic, const Properties& settings, const KafkaContext& context) {
  topic.cleanup = cleanup_of(settings);
  const auto policy = settings.find("cleanup.policy");
  topic.needs_keys = policy != settings.end() && policy->second.contains("compact");
  topic.most_ahead_ms = get_timestamp_limit(settings, "message.timestamp.after.max.ms");
  topic.max_timestamp_age_ms = get_timestamp_limit(settings, "message.timestamp.before.max.ms");
  if (const auto retention = settings.find("delete.retention.ms"); retention != settings.end())
    topic.delete_retention_ms = std::stoll(retention->second);
  topic.max_record_bytes = record_limit(settings, context);
  topic.min_insync_replicas = number_or(settings, "min.insync.replicas", 1);
  topic.allows_unclean_election = has(settings, "unclean.leader.election.enable", "true");
}

Cleanup cleanup_of(const Properties& topic_settings) {
  if (has(topic_settings, "cleanup.policy", "compact")) return Cleanup::compact;
  const bool for_ever =
      has(topic_settings, "retention.ms", "-1") && has(topic_settings, "retention.bytes", "-1");
  return has(topic_settings, "cleanup.policy", "delete") && for_ever ? Cleanup::trim : Cleanup::retain;
}

std::size_t record_limit(const Properties& topic_settings, const KafkaContext& context) {
  const std::string own = "message.max.bytes";
  std::int32_t batch =
      number_or(context.properties_after("producer."), own,
                number_or<std::int32_t>(context.properties_after(""), own, largest_written_batch));
  // A broker also refuses a batch that is larger than a segment.
  for (const char* name : {"max.message.bytes", "segment.bytes"})
    batch = std::min(batch, number_or(topic_settings, name, batch));
  // Framing takes under 128 bytes. Kafka's length of a header's name or value is a byte longer than ours at
  // most, and only from 64 bytes up. A broker that compresses noise adds far less than that share.
  const auto most = static_cast<std::size_t>(std::max(0, batch - (batch / 64) - 128));
  return most - letter_room(most);
}

}  // namespace millrace::detail
