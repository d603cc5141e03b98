#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <thread>

#include "millrace/runtime/log/kafka/client.hpp"
#include "millrace/runtime/log/stall_detector.hpp"
#include "tests/log/fixture.hpp"

namespace millrace::log_test {
namespace {

using namespace std::chrono_literals;

BOOST_AUTO_TEST_SUITE(client_stall)

BOOST_AUTO_TEST_CASE(a_disconnected_client_is_a_stall_only_if_a_new_client_can_connect) {
  const detail::KafkaPtr<rd_kafka_t, rd_kafka_destroy> host{
      rd_kafka_new(RD_KAFKA_PRODUCER, nullptr, nullptr, 0)};
  const detail::KafkaPtr<rd_kafka_mock_cluster_t, rd_kafka_mock_cluster_destroy> cluster{
      rd_kafka_mock_cluster_new(host.get(), 1)};
  // After one failed reconnect, these clients wait for minutes.
  const auto log = open_kafka_log({.bootstrap_servers = rd_kafka_mock_cluster_bootstraps(cluster.get()),
                                   .properties = {{"metadata.recovery.strategy", "none"},
                                                  {"reconnect.backoff.ms", "600000"},
                                                  {"reconnect.backoff.max.ms", "600000"}}});
  auto& detector = dynamic_cast<detail::StallDetector&>(*log);
  log->topic_names();
  BOOST_TEST(!detector.find_stall().has_value());

  rd_kafka_mock_broker_set_down(cluster.get(), 1);
  std::this_thread::sleep_for(3500ms);
  BOOST_TEST(!detector.find_stall().has_value());

  rd_kafka_mock_broker_set_up(cluster.get(), 1);
  std::optional<std::string> stall;
  for (int attempt = 0; attempt < 5 && !stall; ++attempt) stall = detector.find_stall();
  BOOST_TEST(stall.value_or("").contains("no broker connection"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::log_test
