// What real brokers do only for moments, on librdkafka's mock cluster.
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <future>
#include <sstream>
#include <thread>

#include "millrace/runtime/log/kafka/groups.hpp"
#include "millrace/runtime/log/kafka/producer.hpp"
#include "tests/log/fixture.hpp"

namespace millrace::log_test {
namespace {

using namespace std::chrono_literals;

// The mock always names this one, though it does not make it.
constexpr std::int32_t controller = 0;

constexpr std::int16_t fetch_request = 1;
constexpr std::int16_t list_offsets_request = 2;
constexpr std::int16_t offset_fetch_request = 9;
constexpr std::int16_t end_transaction_request = 26;

using Mock = detail::KafkaPtr<rd_kafka_mock_cluster_t, rd_kafka_mock_cluster_destroy>;

/// Of a broker that the cluster began with.
int port_of(const Mock& cluster, std::int32_t broker) {
  std::istringstream addresses{rd_kafka_mock_cluster_bootstraps(cluster.get())};
  std::string address;
  for (std::int32_t i = 0; i < broker; ++i) std::getline(addresses, address, ',');
  return std::stoi(address.substr(address.find(':') + 1));
}

/// Brokers 0 to 3, and a topic whose one partition broker 2 leads.
struct MockCluster {
  MockCluster() {
    rd_kafka_mock_broker_add(cluster(), controller);
    rd_kafka_mock_topic_create(cluster(), partition.topic.c_str(), 1, 3);
    lead(2);
    log = open_kafka_log(options);
  }

  [[nodiscard]] rd_kafka_mock_cluster_t* cluster() const { return owned.get(); }

  void lead(std::int32_t broker) const {
    rd_kafka_mock_partition_set_leader(cluster(), partition.topic.c_str(), 0, broker);
  }

  /// The group's offset, once it is published.
  Offset publish(Offset offset) {
    const PartitionOffset published{partition, offset};
    log->publish_offsets("group", {&published, 1});
    const detail::KafkaClient member{context, detail::ClientRole::consumer, {{"group.id", "group"}}};
    const detail::PartitionList asked = detail::partition_list({&published, 1});
    BOOST_REQUIRE(!rd_kafka_committed(member.get(), asked.get(), 30'000));
    return asked->elems->offset;
  }

  void produce(const detail::KafkaClient& producer, const std::string& value) const {
    BOOST_REQUIRE(!detail::produce_record(producer.get(), producer.topic(partition.topic).get(), 0,
                                          {.value = value, .timestamp = 1000}, nullptr));
    BOOST_REQUIRE(!rd_kafka_flush(producer.get(), 30'000));
  }

  void produce(const std::string& value) { produce({context, detail::ClientRole::producer, {}}, value); }

  TopicPartition partition{"topic", 0};
  detail::KafkaPtr<rd_kafka_t, rd_kafka_destroy> host{rd_kafka_new(RD_KAFKA_PRODUCER, nullptr, nullptr, 0)};
  Mock owned{rd_kafka_mock_cluster_new(host.get(), 3)};
  KafkaOptions options{.bootstrap_servers = rd_kafka_mock_cluster_bootstraps(cluster()),
                       .properties = {{"topic.metadata.propagation.max.ms", "0"}}};
  detail::KafkaContext context{options};
  std::unique_ptr<Log> log;
};

BOOST_FIXTURE_TEST_SUITE(kafka_faults, MockCluster)

BOOST_AUTO_TEST_CASE(a_groups_offsets_are_asked_for_again_when_its_coordinator_moves) {
  rd_kafka_mock_push_request_errors(cluster(), offset_fetch_request, 2, RD_KAFKA_RESP_ERR_NOT_COORDINATOR,
                                    RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS);
  BOOST_TEST(detail::GroupCoordinator(context, "unused").offsets()->cnt == 0);
}

BOOST_AUTO_TEST_CASE(published_offsets_follow_their_coordinator) {
  for (const std::int32_t broker : {2, 3}) {
    rd_kafka_mock_coordinator_set(cluster(), "group", "group", broker);
    BOOST_TEST(publish(broker) == broker);
  }
}

BOOST_AUTO_TEST_CASE(a_coordinator_may_come_back_after_a_request_to_it_was_given_up) {
  rd_kafka_mock_coordinator_set(cluster(), "group", "group", 3);
  publish(1);
  rd_kafka_mock_broker_set_down(cluster(), 3);
  std::this_thread::sleep_for(100ms);
  const std::jthread restart{[&] {
    std::this_thread::sleep_for(3500ms);
    rd_kafka_mock_broker_set_up(cluster(), 3);
  }};
  BOOST_TEST(publish(2) == 2);
}

BOOST_AUTO_TEST_CASE(a_topic_that_one_broker_does_not_know_is_not_missing) {
  // A cluster without the topic answers for the controller.
  const Mock lagging{rd_kafka_mock_cluster_new(host.get(), 3)};
  rd_kafka_mock_broker_add(lagging.get(), controller);
  for (const std::int32_t broker : {1, 2, 3})
    rd_kafka_mock_broker_set_host_port(lagging.get(), broker, "127.0.0.1", port_of(owned, broker));
  for (auto* each : {cluster(), lagging.get()})
    rd_kafka_mock_broker_set_host_port(each, controller, "127.0.0.1", port_of(lagging, 1));
  detail::KafkaAdmin admin{context};
  BOOST_CHECK_NO_THROW(admin.check_exist({&partition, 1}));
  const TopicPartition missing{partition.topic, 1};
  BOOST_CHECK_THROW(admin.check_exist({&missing, 1}), SetupError);
}

BOOST_AUTO_TEST_CASE(an_end_is_found_through_a_change_of_leader) {
  produce("a");
  BOOST_TEST(log->ends({&partition, 1}, End::stable).at(0) == 1);
  rd_kafka_mock_broker_set_down(cluster(), 2);
  lead(3);
  rd_kafka_mock_push_request_errors(cluster(), list_offsets_request, 2,
                                    RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE,
                                    RD_KAFKA_RESP_ERR_NOT_LEADER_OR_FOLLOWER);
  BOOST_TEST(log->ends({&partition, 1}, End::stable).at(0) == 1);
}

BOOST_AUTO_TEST_CASE(a_search_by_time_that_got_no_answer_is_repeated) {
  for (const auto code :
       {RD_KAFKA_RESP_ERR_NO_ERROR, RD_KAFKA_RESP_ERR__TRANSPORT, RD_KAFKA_RESP_ERR_NO_ERROR})
    rd_kafka_mock_broker_push_request_error_rtts(cluster(), 2, list_offsets_request, 1, code, 0);
  log->offsets_at({&partition, 1}, 500);
  std::size_t left = 0;
  rd_kafka_mock_broker_error_stack_cnt(cluster(), 2, list_offsets_request, &left);
  BOOST_TEST(left == 0U);
}

BOOST_AUTO_TEST_CASE(a_reader_follows_its_leader) {
  Follower follower{*log, partition, 0};
  produce("a");
  BOOST_CHECK(follower.read_until(1) == Strings{"a"});
  rd_kafka_mock_broker_set_down(cluster(), 2);
  lead(3);
  produce("b");
  BOOST_CHECK(follower.read_until(2) == Strings{"b"});
}

BOOST_AUTO_TEST_CASE(a_former_leaders_word_on_an_offset_is_no_gap) {
  produce("a");
  rd_kafka_mock_push_request_errors(cluster(), fetch_request, 1, RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE);
  Follower follower{*log, partition, 0};
  BOOST_CHECK_EXCEPTION(follower.read_until(1), LogError, mentions("out of range"));
  BOOST_CHECK(follower.read_until(1) == Strings{"a"});
}

// librdkafka logs only the first of two like failures.
BOOST_AUTO_TEST_CASE(each_commit_that_is_sent_twice_is_noticed) {
  std::atomic<bool> was_lost = false;
  const detail::KafkaClient producer{
      context, detail::ClientRole::producer, {{"transactional.id", "id"}}, [&](rd_kafka_conf_t* conf) {
        detail::watch_producer(conf, was_lost);
      }};
  producer.connect(30s);
  BOOST_REQUIRE(!rd_kafka_init_transactions(producer.get(), 30'000));
  for (const auto code : {RD_KAFKA_RESP_ERR__TRANSPORT, RD_KAFKA_RESP_ERR__TRANSPORT,
                          RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS}) {
    BOOST_REQUIRE(!rd_kafka_begin_transaction(producer.get()));
    produce(producer, "a");
    rd_kafka_mock_push_request_errors(cluster(), end_transaction_request, 1, code);
    BOOST_REQUIRE(!rd_kafka_commit_transaction(producer.get(), 30'000));
    BOOST_TEST(was_lost.exchange(false) == (code == RD_KAFKA_RESP_ERR__TRANSPORT));
  }
}

BOOST_AUTO_TEST_CASE(an_interruption_ends_the_waits_for_brokers_that_are_away) {
  rd_kafka_mock_broker_set_down(cluster(), -1);
  const PartitionOffset offset{partition, 0};
  std::vector<std::future<void>> calls;
  calls.push_back(std::async(std::launch::async, [&] { log->starts({&partition, 1}); }));
  calls.push_back(std::async(std::launch::async, [&] { log->open_writer("id"); }));
  calls.push_back(std::async(std::launch::async, [&] { log->trim({&offset, 1}); }));
  calls.push_back(std::async(std::launch::async, [&] { log->publish_offsets("group", {&offset, 1}); }));
  BOOST_CHECK(calls.front().wait_for(200ms) == std::future_status::timeout);
  log->interrupt();
  for (auto& call : calls) BOOST_CHECK_EXCEPTION(call.get(), LogError, mentions("being closed"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::log_test
