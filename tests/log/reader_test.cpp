// The Kafka reader's defences: against a truncated log, highly compressible batches and tiered storage.
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
#include <malloc.h>

#include <thread>

#include "millrace/runtime/log/kafka/decompression_limiter.hpp"
#include "millrace/runtime/log/kafka/pacer.hpp"
#include "millrace/runtime/log/kafka/producer.hpp"
#include "millrace/runtime/log/truncation_error.hpp"
#include "tests/log/fixture.hpp"

namespace millrace::log_test {
namespace {

using namespace std::chrono_literals;

void produce_copies(const std::string& servers, const TopicPartition& partition, const std::string& value,
                    int record_count, const detail::Properties& tuning = {}) {
  detail::KafkaContext context{{.bootstrap_servers = servers}};
  const detail::KafkaClient producer{context, detail::ClientRole::producer, tuning};
  const detail::KafkaTopic topic = producer.topic(partition.topic);
  for (int index = 0; index < record_count; ++index) {
    BOOST_REQUIRE(!detail::produce_record(producer.get(), topic.get(), partition.partition,
                                          {.value = value, .timestamp = 1000}, nullptr));
  }
  BOOST_REQUIRE(!rd_kafka_flush(producer.get(), 120'000));
  producer.check_deliveries();
}

/// Polls until `reader` reaches `end` and is validated, and returns the number of records.
Offset poll_until(Reader& reader, Offset end, const std::function<void()>& after_poll = [] {}) {
  const auto deadline = std::chrono::steady_clock::now() + 120s;
  Offset record_count = 0;
  while (reader.position() < end || reader.is_validating()) {
    BOOST_REQUIRE(std::chrono::steady_clock::now() < deadline);
    const auto records = reader.poll(1024, 256 << 10);
    record_count += std::ssize(records);
    after_poll();
    if (records.empty()) std::this_thread::sleep_for(1ms);
  }
  return record_count;
}

/// One replica of a partition, as a mock cluster of its own, since a mock can't truncate.
struct MockReplica {
  static constexpr std::int16_t fetch_api_key = 1;
  static constexpr std::int16_t metadata_api_key = 3;

  MockReplica() {
    // The replicas' topic ids differ, and these versions have none.
    rd_kafka_mock_set_apiversion(cluster.get(), fetch_api_key, 0, 12);
    rd_kafka_mock_set_apiversion(cluster.get(), metadata_api_key, 0, 9);
    rd_kafka_mock_broker_add(cluster.get(), 0);  // the mock names it as the controller
    rd_kafka_mock_topic_create(cluster.get(), partition.topic.c_str(), 1, 1);
    elect_leader();
  }

  void elect_leader() const {
    rd_kafka_mock_partition_set_leader(cluster.get(), partition.topic.c_str(), 0, 1);
  }
  void produce(int record_count) const { produce_copies(servers, partition, "value", record_count); }

  TopicPartition partition{"topic", 0};
  detail::KafkaPtr<rd_kafka_t, rd_kafka_destroy> host{rd_kafka_new(RD_KAFKA_PRODUCER, nullptr, nullptr, 0)};
  detail::KafkaPtr<rd_kafka_mock_cluster_t, rd_kafka_mock_cluster_destroy> cluster{
      rd_kafka_mock_cluster_new(host.get(), 1)};
  std::string servers = rd_kafka_mock_cluster_bootstraps(cluster.get());
};

/// The old leader has 100 records. The new one had 80 of them when it was elected, and now has 120.
struct UncleanElection {
  UncleanElection() {
    old_leader.produce(100);
    new_leader.produce(80);
    new_leader.elect_leader();
    new_leader.produce(40);
    BOOST_REQUIRE(poll_until(*reader, 100) == 100);
  }

  void fail_over() const {
    const int port = std::stoi(new_leader.servers.substr(new_leader.servers.find(':') + 1));
    rd_kafka_mock_broker_set_host_port(old_leader.cluster.get(), 1, "127.0.0.1", port);
  }

  MockReplica old_leader;
  MockReplica new_leader;
  TopicPartition partition = old_leader.partition;
  std::unique_ptr<Log> log = open_kafka_log({.bootstrap_servers = old_leader.servers,
                                             .properties = {{"topic.metadata.refresh.interval.ms", "200"}}});
  std::unique_ptr<Reader> reader = log->open_reader(partition, 0, [] {});
};

std::size_t get_allocated_bytes() {
  const auto usage = mallinfo2();
  return usage.uordblks + usage.hblkhd;
}

boost::test_tools::assertion_result has_decompression_limit(boost::unit_test::test_unit_id /*unit*/) {
  return detail::DecompressionLimiter::is_supported();
}

BOOST_AUTO_TEST_SUITE(kafka_faults)

BOOST_FIXTURE_TEST_CASE(a_reader_that_has_changed_its_pace_detects_a_truncation, UncleanElection) {
  for (const auto end = std::chrono::steady_clock::now() + 1500ms; std::chrono::steady_clock::now() < end;) {
    BOOST_REQUIRE(reader->poll(1, 1).empty());
    std::this_thread::sleep_for(10ms);
  }
  fail_over();
  BOOST_CHECK_EXCEPTION(poll_until(*reader, 120), TruncationError,
                        mentions("topic 'topic', partition 0 was truncated before offset 100"));
}

BOOST_FIXTURE_TEST_CASE(a_resumed_reader_detects_only_a_truncation_before_its_position, UncleanElection) {
  const auto restarted = open_kafka_log({.bootstrap_servers = new_leader.servers});
  const auto resume_at = [&](Offset offset) {
    return restarted->resume_reader(partition, {offset, reader->get_leader_epoch(offset)}, [] {});
  };
  BOOST_CHECK_THROW(poll_until(*resume_at(100), 120), TruncationError);
  BOOST_CHECK_THROW(poll_until(*resume_at(81), 81), TruncationError);
  BOOST_TEST(poll_until(*resume_at(80), 120) == 40);
}

// The errors stand for a broker that gives up each read from tiered storage.
BOOST_FIXTURE_TEST_CASE(a_stalled_reader_lets_the_broker_wait_longer, MockReplica) {
  produce(10);
  const std::vector errors(1000, RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE);
  rd_kafka_mock_push_request_errors_array(cluster.get(), fetch_api_key, errors.size(), errors.data());
  const auto log = open_kafka_log({.bootstrap_servers = servers});
  const auto reader = log->open_reader(partition, 0, [] {});
  rd_kafka_mock_start_request_tracking(cluster.get());
  const auto count_fetches = [&] {
    std::size_t request_count = 0;
    auto** requests = rd_kafka_mock_get_requests(cluster.get(), &request_count);
    const auto fetch_count =
        std::ranges::count(std::span{requests, request_count}, fetch_api_key, rd_kafka_mock_request_api_key);
    rd_kafka_mock_request_destroy_array(requests, request_count);
    return fetch_count;
  };
  while (count_fetches() < 2) std::this_thread::sleep_for(10ms);
  for (int poll = 0; poll < 350; ++poll) {
    BOOST_REQUIRE(reader->poll(1, 1).empty());
    std::this_thread::sleep_for(10ms);
  }
  rd_kafka_mock_clear_request_errors(cluster.get(), fetch_api_key);
  BOOST_TEST(poll_until(*reader, 10) == 10);
  const auto initial_count = count_fetches();
  std::this_thread::sleep_for(1s);
  BOOST_TEST(count_fetches() - initial_count <= 3);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(kafka_rules)

BOOST_AUTO_TEST_CASE(a_reader_that_gets_only_empty_responses_waits_long_enough_for_a_remote_read) {
  detail::RemoteReadDetector detector;
  detail::RemoteReadDetector::Time now;
  for (int fetch = 0; fetch < 10; ++fetch) {
    detector.on_stall(now += 1s);
    detector.on_records(now += 1s);
  }
  detector.on_stall(now);
  BOOST_TEST(!detector.is_remote());
  detector.on_stall(now += 3s);
  detector.on_records(now += 1s);
  BOOST_TEST(detector.is_remote());
  BOOST_CHECK(detail::get_max_fetch_wait(detail::Pace::remote) >= 5s);
  detector.on_caught_up();
  BOOST_TEST(!detector.is_remote());
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(kafka)

BOOST_FIXTURE_TEST_CASE(an_end_position_can_be_resumed, OnKafka) {
  const TopicPartition partition = make_topic();
  produce_copies(broker(), partition, "value", 3);
  LogPosition end;
  for (int attempt = 0; attempt < 20 && end.leader_epoch == no_leader_epoch; ++attempt)
    end = log->get_end_positions({&partition, 1}).at(0);
  BOOST_TEST(end.offset == 3);
  BOOST_TEST(end.leader_epoch == 0);
  BOOST_TEST(poll_until(*log->resume_reader(partition, end, [] {}), 3) == 0);
}

BOOST_FIXTURE_TEST_CASE(input_that_turns_highly_compressible_stays_within_the_budget, OnKafka,
                        *boost::unit_test::precondition(has_decompression_limit)) {
  constexpr std::size_t budget = 8 << 20;
  for (const char* codec : {"zstd", "lz4", "gzip"}) {
    const TopicPartition partition = make_topic();
    produce_copies(broker(), partition, std::string(1000, 'x'), 3000, {{"batch.size", "16000"}});
    produce_copies(broker(), partition, std::string(100'000, 'x'), 800, {{"compression.type", codec}});
    const auto limited = open_kafka_log({.bootstrap_servers = broker(), .memory_bytes = budget});
    const std::size_t initial_bytes = get_allocated_bytes();
    std::size_t peak_bytes = initial_bytes;
    const Offset record_count = poll_until(*limited->open_reader(partition, 0, [] {}), 3800,
                                           [&] { peak_bytes = std::max(peak_bytes, get_allocated_bytes()); });
    BOOST_TEST(record_count == 3800);
    // librdkafka's buffers may be larger than what it decompresses into them.
    BOOST_TEST(peak_bytes - initial_bytes < 3 * budget, codec << " took " << peak_bytes - initial_bytes);
  }
}

BOOST_FIXTURE_TEST_CASE(a_batch_that_decompresses_beyond_the_limit_is_an_error, OnKafka,
                        *boost::unit_test::precondition(has_decompression_limit)) {
  const auto limited = open_kafka_log({.bootstrap_servers = broker(),
                                       .properties = {{"consumer.receive.message.max.bytes", "2000000"}},
                                       .memory_bytes = 8 << 20});
  for (const char* codec : {"zstd", "lz4", "gzip"}) {
    const TopicPartition partition = make_topic();
    produce_copies(broker(), partition, std::string(3'000'000, 'x'), 1,
                   {{"compression.type", codec}, {"message.max.bytes", "4000000"}});
    BOOST_CHECK_EXCEPTION(poll_until(*limited->open_reader(partition, 0, [] {}), 1), SetupError,
                          mentions("receive.message.max.bytes"));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::log_test
