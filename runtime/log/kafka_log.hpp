#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>

#include "millrace/proto/diagnostics.hpp"
#include "millrace/runtime/log/log.hpp"

namespace millrace {

struct KafkaOptions {
  std::string bootstrap_servers{};
  /// librdkafka's properties, for every client or, after `consumer.`, `producer.` or `admin.`, for those
  /// alone. After `topic.` stands a setting of new topics. Those that would break exactly once are refused.
  std::map<std::string, std::string> properties{};
  std::string client_id = "millrace";
  /// What all readers together may fetch ahead.
  std::size_t memory_bytes = std::size_t{128} << 20;
  /// Receives librdkafka's log. May be empty.
  Diagnostics diagnostics{};
  /// Of new topics. -1 means the cluster's default, or what Kafka's own topics have if that is more.
  std::int32_t replication_factor = -1;
  /// If false, a commit that fails may have written some of its records.
  bool transactions = true;
  /// Without transactions, this application's journal keeps its state whole and fences its writers.
  std::string application{};
};

/// The names of librdkafka's properties.
const std::vector<std::string>& kafka_property_names();

/// Connects to a Kafka cluster. Throws LogError if no broker answers within about 5 seconds, and SetupError
/// for a bad property or a refused login.
std::unique_ptr<Log> open_kafka_log(KafkaOptions options);

}  // namespace millrace
