// The embedded log expires only records that no reader needs.
#include <array>

#include "millrace/proto/system_time.hpp"
#include "millrace/runtime/log/embedded/sqlite.hpp"
#include "millrace/runtime/log/embedded_log.hpp"
#include "tests/cluster/checks.hpp"

using namespace millrace;
using namespace rig;

namespace {

struct RetentionFixture : Rig {
  RetentionFixture() {
    create("in", 1);
    create("other", 1);
  }

  void run_until_idle(const Topology& topology, const std::string& application = {}) {
    Settings chosen = settings();
    chosen.application_id = application;
    chosen.dead_letter_topic = topic("letters");
    Node node{topology, chosen};
    node.start();
    node.wait_until_idle();
  }

  /// Opening the log applies its retention.
  void expire_after_days(Timestamp day_count) const {
    open_embedded_log(folder / "log.sqlite",
                      [day_count] { return detail::system_time() + (day_count * 24 * 60 * 60 * 1000); });
  }

  [[nodiscard]] std::size_t count_records(const std::string& name) const { return read(name).size(); }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(log_retention, RetentionFixture)

BOOST_AUTO_TEST_CASE(input_is_kept_before_the_first_start) {
  produce("in", numbered(0, 10));
  expire_after_days(8);
  BOOST_TEST(count_records("in") == 10U);
}

BOOST_AUTO_TEST_CASE(processed_input_and_output_expire_and_unread_input_stays) {
  produce("in", numbered(0, 10));
  run_until_idle(tally(id));
  produce("in", numbered(10, 13));
  expire_after_days(6);
  BOOST_TEST(count_records("in") == 13U);
  BOOST_TEST(count_records("out") == 10U);
  expire_after_days(8);
  BOOST_TEST((read("in") == numbered(10, 13)));
  BOOST_TEST(count_records("out") == 0U);
  run_until_idle(tally(id));
  BOOST_TEST((read("out") == numbered(10, 13)));
}

BOOST_AUTO_TEST_CASE(the_slowest_application_bounds_expiry) {
  produce("in", numbered(0, 4));
  run_until_idle(tally(id), id + "-slow");
  produce("in", numbered(4, 10));
  run_until_idle(tally(id));
  expire_after_days(8);
  BOOST_TEST((read("in") == numbered(4, 10)));
}

BOOST_AUTO_TEST_CASE(a_consumer_group_bounds_the_expiry_of_output) {
  produce("in", numbered(0, 10));
  run_until_idle(tally(id));
  for (const TopicPartition& partition : partitions("out"))
    log->publish_offsets("sink", std::array{PartitionOffset{partition, 0}});
  expire_after_days(8);
  BOOST_TEST(count_records("out") == 10U);
}

BOOST_AUTO_TEST_CASE(input_is_kept_between_a_reset_and_the_next_start) {
  produce("in", numbered(0, 10));
  run_until_idle(tally(id));
  reset_application(tally(id), settings());
  expire_after_days(8);
  BOOST_TEST(count_records("in") == 10U);
}

BOOST_AUTO_TEST_CASE(an_uncompacted_table_keeps_its_rows) {
  produce("other", numbered(0, 10));
  run_until_idle(tally(id, {.reads_table = true}));
  expire_after_days(8);
  BOOST_TEST(count_records("other") == 10U);
}

BOOST_AUTO_TEST_CASE(dead_letters_are_kept) {
  produce("in", numbered(0, 10));
  run_until_idle(tally(id, {.hook = [](const std::string&) { throw std::runtime_error{"rejected"}; }}));
  expire_after_days(8);
  BOOST_TEST(count_records("in") == 0U);
  BOOST_TEST(count_records("letters") == 10U);
}

BOOST_AUTO_TEST_CASE(a_corrupt_append_time_expires_nothing) {
  produce("in", numbered(0, 10));
  run_until_idle(tally(id));
  detail::Sqlite{folder / "log.sqlite"}.run(
      "UPDATE batches SET time = 0 WHERE partition_id IN (SELECT id FROM partitions WHERE topic = ?)",
      topic("in"));
  expire_after_days(0);
  BOOST_TEST(log->starts(partitions("in")).at(0) == 0);
}

BOOST_AUTO_TEST_SUITE_END()
