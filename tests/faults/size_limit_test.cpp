#include <boost/test/unit_test.hpp>

#include "millrace/runtime/log/kafka/admin.hpp"
#include "tests/cluster/rig/jobs.hpp"
#include "tests/cluster/rig/rig.hpp"

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

BOOST_FIXTURE_TEST_SUITE(size_limit, rig::Rig, *boost::unit_test::disabled())

BOOST_AUTO_TEST_CASE(a_node_waits_until_the_limit_of_an_internal_topic_is_raised) {
  KafkaContext context{{.bootstrap_servers = broker}};
  KafkaAdmin admin{context};
  create("in", 1);
  create("out", 1);
  const auto node = start(rig::tally(id), "a");

  // Below the 78 bytes of a transaction marker, the broker could not abort the transaction.
  admin.ensure_topic_setting(topic("millrace-positions"), "max.message.bytes", "100");
  produce("in", {{"key", "value"}});
  const auto has_stopped = [&] { return said("this node stops") > 0; };
  BOOST_TEST(rig::eventually([&] { return said("will join again") >= 4 || has_stopped(); }, 120s));
  BOOST_REQUIRE(!has_stopped());

  admin.ensure_topic_setting(topic("millrace-positions"), "max.message.bytes", "1000000");
  BOOST_TEST(rig::eventually([&] { return read("out") == rig::Pairs{{"key", "value"}}; }, 120s));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::detail
