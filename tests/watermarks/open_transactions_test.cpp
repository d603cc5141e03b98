// An upstream producer leaves a transaction open, while later records reach other partitions. Needs Kafka.
#include <librdkafka/rdkafka.h>

#include <array>
#include <boost/test/unit_test.hpp>
#include <thread>

#include "millrace/millrace.hpp"
#include "replay.hpp"
#include "tests/cluster/rig/rig.hpp"

namespace watermarks_test {
namespace {

/// A producer whose transaction stays open from its construction until `commit`.
class OpenTransaction {
 public:
  OpenTransaction(const string& broker, const string& id) {
    std::array<char, 256> error{};
    rd_kafka_conf_t* config = rd_kafka_conf_new();
    rd_kafka_conf_set(config, "bootstrap.servers", broker.c_str(), error.data(), error.size());
    rd_kafka_conf_set(config, "transactional.id", id.c_str(), error.data(), error.size());
    producer_.reset(rd_kafka_new(RD_KAFKA_PRODUCER, config, error.data(), error.size()));
    BOOST_REQUIRE(rd_kafka_init_transactions(producer_.get(), timeout_ms) == nullptr);
    BOOST_REQUIRE(rd_kafka_begin_transaction(producer_.get()) == nullptr);
  }

  void write(const TopicPartition& to, const string& key, Timestamp timestamp) {
    BOOST_REQUIRE(rd_kafka_producev(producer_.get(), RD_KAFKA_VTYPE_TOPIC, to.topic.c_str(),
                                    RD_KAFKA_VTYPE_PARTITION, to.partition, RD_KAFKA_VTYPE_KEY, key.data(),
                                    key.size(), RD_KAFKA_VTYPE_VALUE, key.data(), key.size(),
                                    RD_KAFKA_VTYPE_TIMESTAMP, timestamp,
                                    RD_KAFKA_VTYPE_END) == RD_KAFKA_RESP_ERR_NO_ERROR);
    BOOST_REQUIRE(rd_kafka_flush(producer_.get(), timeout_ms) == RD_KAFKA_RESP_ERR_NO_ERROR);
  }

  void commit() { BOOST_REQUIRE(rd_kafka_commit_transaction(producer_.get(), timeout_ms) == nullptr); }

 private:
  static constexpr int timeout_ms = 60'000;

  std::unique_ptr<rd_kafka_t, decltype(&rd_kafka_destroy)> producer_{nullptr, rd_kafka_destroy};
};

struct UpstreamProducers : rig::Rig {
  void write_committed(const TopicPartition& to, Timestamp timestamp) const {
    OpenTransaction transaction{broker, id + "-fast"};
    transaction.write(to, "key", timestamp);
    transaction.commit();
  }

  [[nodiscard]] bool wait_for_count(const string& window, const string& count) const {
    return rig::eventually([&] { return std::ranges::contains(read("out"), rig::Pair{window, count}); });
  }

  /// Leaves t = 1 s and t = 15 s uncommitted in `slow` until the node has counted t = 60 s from `fast`.
  void check_slow_records_are_counted(const Topology& topology, const TopicPartition& slow,
                                      const TopicPartition& fast) {
    const auto node = start(topology, "a");
    OpenTransaction transaction{broker, id + "-slow"};
    for (const Timestamp timestamp : {1000, 15'000}) transaction.write(slow, "key", timestamp);
    write_committed(fast, 60'000);
    BOOST_REQUIRE(wait_for_count("key@60000-70000", "1"));
    transaction.commit();
    BOOST_TEST(wait_for_count("key@0-10000", "1"));
    BOOST_TEST(wait_for_count("key@10000-20000", "1"));
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(open_transactions, UpstreamProducers)

BOOST_AUTO_TEST_CASE(windows_behind_a_repartition_wait_for_the_commit) {
  Topology topology{id};
  write_counts(count_by_key(select_same_key(topology.stream<string, string>(topic("in"))), 10s, "counts"),
               topic("out"));
  check_slow_records_are_counted(topology, {topic("in"), 0}, {topic("in"), 1});
}

BOOST_AUTO_TEST_CASE(windows_after_a_merge_wait_for_the_commit) {
  Topology topology{id};
  const TextStream merged =
      topology.stream<string, string>(topic("slow")).merge(topology.stream<string, string>(topic("fast")));
  write_counts(count_by_key(merged, 10s, "counts"), topic("out"));
  const std::int32_t partition = partition_for("key", 2);
  check_slow_records_are_counted(topology, {topic("slow"), partition}, {topic("fast"), partition});
}

BOOST_AUTO_TEST_CASE(an_idle_timeout_waits_for_the_commit) {
  Topology topology{id};
  const TumblingWindows windows{.size = 100ms, .grace = 0s, .emit = Emit::on_close, .idle_timeout = 100ms};
  write_counts(
      topology.stream<string, string>(topic("in")).group_by_key().windowed_by(windows).count("counts"),
      topic("out"));
  create("in");
  const TopicPartition partition{topic("in"), partition_for("key", 2)};
  write_committed(partition, 1);
  OpenTransaction transaction{broker, id + "-slow"};
  transaction.write(partition, "key", 2);
  const auto node = start(topology, "a");
  BOOST_REQUIRE(rig::eventually([&] {
    return std::ranges::all_of(node->status().tasks,
                               [](const TaskStatus& task) { return task.state == TaskState::running; }) &&
           !node->status().tasks.empty();
  }));
  std::this_thread::sleep_for(10 * windows.idle_timeout);
  transaction.commit();
  BOOST_TEST(wait_for_count("key@0-100", "2"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace watermarks_test
