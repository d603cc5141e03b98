// Which broker features and login failures are setup errors.
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include "millrace/runtime/log/kafka/admin.hpp"
#include "millrace/runtime/log/kafka/errors.hpp"
#include "tests/log/fixture.hpp"

namespace millrace::log_test {
namespace {

BOOST_AUTO_TEST_SUITE(broker_support)

BOOST_AUTO_TEST_CASE(a_broker_without_topic_ids_is_rejected) {
  constexpr std::int16_t metadata_api_key = 3;
  constexpr std::int16_t last_version_without_ids = 9;
  const detail::KafkaPtr<rd_kafka_t, rd_kafka_destroy> host{
      rd_kafka_new(RD_KAFKA_PRODUCER, nullptr, nullptr, 0)};
  const detail::KafkaPtr<rd_kafka_mock_cluster_t, rd_kafka_mock_cluster_destroy> cluster{
      rd_kafka_mock_cluster_new(host.get(), 1)};
  rd_kafka_mock_broker_add(cluster.get(), 0);  // the mock reports this id as the controller
  rd_kafka_mock_topic_create(cluster.get(), "orders", 1, 1);
  rd_kafka_mock_set_apiversion(cluster.get(), metadata_api_key, 0, last_version_without_ids);

  const auto log = open_kafka_log({.bootstrap_servers = rd_kafka_mock_cluster_bootstraps(cluster.get())});
  BOOST_CHECK_EXCEPTION(log->find_topic("orders"), SetupError, mentions("topic id"));
}

BOOST_AUTO_TEST_CASE(a_broker_that_does_not_verify_transactional_writes_is_rejected) {
  const std::string setting = "transaction.partition.verification.enable";
  BOOST_CHECK_EXCEPTION(detail::check_transaction_verification({{setting, "false"}}), SetupError,
                        mentions(setting));
  BOOST_CHECK_EXCEPTION(
      detail::check_transaction_verification({{"inter.broker.protocol.version", "3.5-IV2"}}), SetupError,
      mentions("Kafka 3.6"));
  BOOST_CHECK_NO_THROW(detail::check_transaction_verification(
      {{setting, "true"}, {"inter.broker.protocol.version", "3.9-IV0"}}));
  BOOST_CHECK_NO_THROW(detail::check_transaction_verification({}));
}

BOOST_AUTO_TEST_CASE(an_expired_token_is_a_setup_error_only_if_the_endpoint_rejects_the_client) {
  for (const auto code : {RD_KAFKA_RESP_ERR__AUTHENTICATION, RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED}) {
    for (const int status : {-1, 0, 400, 401, 503}) {
      BOOST_TEST(detail::is_setup_error(detail::classify_reauthentication_error(code, status)) ==
                 (status == 400 || status == 401));
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::log_test
