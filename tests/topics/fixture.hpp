#pragma once

#include <future>
#include <string>

#include "tests/cluster/checks.hpp"
#include "tests/topics/kafka_admin.hpp"

namespace rig {

/// One record for each of the keys "k0", "k1" and so on.
inline Pairs make_distinct_keys(int key_count, const std::string& value = "v") {
  Pairs records;
  for (int index = 0; index < key_count; ++index) records.emplace_back("k" + std::to_string(index), value);
  return records;
}

struct TopicFixture : Rig {
  std::unique_ptr<millrace::Node> start_polling_node(const millrace::Topology& topology,
                                                     const std::string& name = "a") {
    millrace::Settings polling = settings(name);
    polling.pattern_poll = std::chrono::milliseconds{100};
    // A task whose input is missing must not be halted before the next poll.
    polling.retry_back_off = std::chrono::seconds{1};
    auto node = std::make_unique<millrace::Node>(topology, polling);
    node->start();
    return node;
  }

  /// Copies each record of ID-in to the topic ID-VALUE.
  [[nodiscard]] millrace::Topology make_routing_topology() const {
    millrace::Topology topology{id};
    topology.stream<std::string, std::string>(topic("in"))
        .to([prefix = topic("")](const std::string& /*key*/, const std::string& value) {
          return prefix + value;
        });
    return topology;
  }

  void recreate_topic(const std::string& name, millrace::Cleanup cleanup = millrace::Cleanup::retain) const {
    const millrace::TopicSpec spec{topic(name), 2, cleanup};
    log->remove({&spec.name, 1});
    log->create({&spec, 1});
  }

  /// Requires Kafka.
  void create_configured_topic(const std::string& name, const TestAdmin::TopicConfig& config,
                               int replication_factor = 1, int partition_count = 2) {
    TestAdmin{broker}.create_topic(topic(name), config, replication_factor, partition_count);
    BOOST_REQUIRE(eventually([&] { return log->find_topic(topic(name)).has_value(); }));
  }

  /// Requires Kafka. Later calls of `produce` use the new `partition_count`.
  void add_partitions(const std::string& name, std::int32_t partition_count) {
    TestAdmin{broker}.set_partition_count(topic(name), partition_count);
    BOOST_REQUIRE(eventually([&] { return std::ssize(partitions(name)) == partition_count; }));
    create(name, partition_count);
  }

  /// Returns the message of the Error with which a start fails, or an empty string.
  static std::string get_start_error(const millrace::Topology& topology, const millrace::Settings& settings) {
    return error_of([&] { millrace::Node{topology, settings}.start(); });
  }

  /// Returns the message of the SetupError with which the node stops by itself, or an empty string.
  static std::string wait_for_setup_error(millrace::Node& node) {
    auto stopped = std::async(std::launch::async, [&] { node.wait(); });
    if (stopped.wait_for(std::chrono::seconds{30}) == std::future_status::timeout) node.stop();
    try {
      stopped.get();
    } catch (const millrace::SetupError& error) {
      return error.what();
    }
    return {};
  }
};

}  // namespace rig
