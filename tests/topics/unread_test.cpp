// Repartition records that no task has processed are deleted only on request.
#include <stdexcept>

#include "tests/topics/fixture.hpp"

using namespace millrace;
using namespace rig;
using std::string;

namespace {

struct UnreadFixture : TopicFixture {
  /// The tasks behind the repartition 'fixed' fail on the value "bad".
  Topology make_topology(std::int32_t partition_count, bool keeps_last_value = false) {
    Topology topology{id};
    const auto groups = topology.stream<string, string>(topic("in"))
                            .repartition("fixed", {.partitions = partition_count})
                            .peek([](const string& /*key*/, const string& value) {
                              if (value == "bad") throw std::runtime_error{"bad value"};
                            })
                            .group_by_key();
    if (keeps_last_value) {
      groups.reduce([](const string& /*old*/, const string& value) { return value; }, "fixed");
    } else {
      groups.count("fixed");
    }
    return topology;
  }

  /// Processes 20 records, and leaves `unread_count` more in the repartition topic.
  void run_until_halted(int unread_count) {
    const auto node = start(make_topology(1), "a");
    produce("in", numbered(0, 20));
    node->wait_until_idle();
    if (unread_count == 0) return;
    produce("in", Pairs(unread_count, {"key", "bad"}));
    BOOST_REQUIRE(eventually([&] { return said("is halted after") > 0; }));
  }

  Settings make_drop_settings() {
    Settings dropping = settings();
    dropping.drop_state = {"fixed"};
    return dropping;
  }

  [[nodiscard]] string get_repartition_id() const {
    return log->find_topic(topic("millrace-fixed-repartition")).value_or(TopicInfo{}).id;
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(unread, UnreadFixture)

BOOST_AUTO_TEST_CASE(drop_state_reports_the_count_and_needs_confirmation) {
  run_until_halted(7);
  const string original_id = get_repartition_id();
  Settings dropping = make_drop_settings();
  BOOST_TEST(mentions(get_start_error(make_topology(3), dropping), {"7 unread records", "--discard-unread"}));
  BOOST_TEST(get_repartition_id() == original_id);

  dropping.discard_unread = true;
  BOOST_TEST(get_start_error(make_topology(3), dropping) == "");
  BOOST_TEST(said("7 unread records") == 1U);
  BOOST_TEST(get_repartition_id() != original_id);
}

BOOST_AUTO_TEST_CASE(a_reset_reports_the_count_and_needs_confirmation) {
  run_until_halted(7);
  Settings resetting = settings();
  BOOST_TEST(mentions(error_of([&] { reset_application(make_topology(1), resetting); }),
                      {"7 unread records", "--discard-unread"}));
  BOOST_TEST(log->find_topic(topic("millrace-positions")).has_value());

  resetting.discard_unread = true;
  reset_application(make_topology(1), resetting);
  BOOST_TEST(said("7 unread records") == 1U);
  BOOST_TEST(get_repartition_id() == "");
}

BOOST_AUTO_TEST_CASE(a_repartition_that_was_read_needs_no_confirmation) {
  run_until_halted(0);
  BOOST_TEST(get_start_error(make_topology(3), make_drop_settings()) == "");
}

BOOST_AUTO_TEST_CASE(dropping_a_store_keeps_the_repartition_of_the_same_name) {
  run_until_halted(0);
  const string original_id = get_repartition_id();
  BOOST_TEST(get_start_error(make_topology(1, true), make_drop_settings()) == "");
  BOOST_TEST(get_repartition_id() == original_id);
}

BOOST_AUTO_TEST_SUITE_END()
