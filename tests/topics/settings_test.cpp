// Which topics a node reads and creates, and which of their settings it respects.
#include "millrace/proto/system_time.hpp"
#include "millrace/runtime/log/embedded_log.hpp"
#include "millrace/runtime/log/read_to_end.hpp"
#include "tests/topics/fixture.hpp"

using namespace millrace;
using namespace rig;
using namespace std::chrono_literals;
using std::string;

BOOST_FIXTURE_TEST_SUITE(patterns, TopicFixture)

BOOST_AUTO_TEST_CASE(latest_reads_a_newly_matching_topic_from_its_start) {
  const Topology topology = tally(id, {.store = "", .pattern = true});
  Settings latest = settings();
  latest.reset = Reset::latest;
  const auto run_until_idle = [&] {
    Node node{topology, latest};
    node.start();
    node.wait_until_idle();
  };
  create("in1");
  produce("in1", numbered(0, 10));
  run_until_idle();
  BOOST_TEST(read("out").empty());

  create("in2", 4);
  produce("in2", numbered(10, 20));
  run_until_idle();
  BOOST_TEST((read("out") == sorted(numbered(10, 20))));

  log->remove(std::array{topic("in1"), topic("in2")});
  create("in3");
  produce("in3", numbered(20, 30));
  run_until_idle();
  BOOST_TEST((read("out") == sorted(numbered(10, 30))));
}

BOOST_AUTO_TEST_CASE(only_names_of_internal_topics_are_excluded) {
  for (const char* name : {"in", "in-millrace-events", "in-millrace-events-changelog"}) create(name);
  produce("in-millrace-events", numbered(0, 10));
  produce("in-millrace-events-changelog", numbered(10, 20));
  start(tally(id, {.pattern = true}), "a")->wait_until_idle();
  BOOST_TEST((read("out") == sorted(numbered(0, 10))));
  BOOST_TEST(said(topic("in-millrace-events-changelog")) == 1U);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(table_topics, TopicFixture)

BOOST_AUTO_TEST_CASE(created_topics_of_tables_are_compacted) {
  Topology topology = tally(id, {.reads_table = true});
  topology.global_table<string, string>(topic("global"), "rows");
  start(topology, "a");
  BOOST_TEST((log->find_topic(topic("other"))->cleanup == Cleanup::compact));
  BOOST_TEST((log->find_topic(topic("global"))->cleanup == Cleanup::compact));
  BOOST_TEST((log->find_topic(topic("in"))->cleanup == Cleanup::retain));
  if (!broker.empty())
    BOOST_TEST(TestAdmin{broker}.get_setting(topic("other"), "min.compaction.lag.ms") == "604800000");
}

BOOST_AUTO_TEST_CASE(the_embedded_log_compacts_only_old_updates_of_a_table) {
  constexpr Timestamp day_ms = 24h / 1ms;
  Timestamp now = 100 * day_ms;
  const auto embedded = open_embedded_log(folder / "lagged.sqlite", [&] { return now; });
  const TopicPartition partition{"table", 0};
  embedded->create(std::array{TopicSpec{partition.topic, 1, Cleanup::compact, false, 7 * day_ms}});
  const auto writer = embedded->open_writer("writer");
  const auto write_updates_and_count = [&] {
    const string value(100'000, 'v');
    RecordBuffer records;
    for (int index = 0; index < 20; ++index) records.append({"key", value, 1});
    Append append{partition, &records};
    writer->commit({&append, 1});
    int record_count = 0;
    read_to_end(*embedded, partition, 0, [&](const LogRecord& /*record*/) { ++record_count; });
    return record_count;
  };
  BOOST_TEST(write_updates_and_count() == 20);
  now += 10 * day_ms;
  BOOST_TEST(write_updates_and_count() == 40);
  now += 5 * day_ms;
  BOOST_TEST(write_updates_and_count() == 41);
}

BOOST_AUTO_TEST_CASE(a_start_and_a_reset_warn_of_deleted_rows) {
  const Topology topology = tally(id, {.reads_table = true});
  const string warning = "may lack rows";
  for (const char* name : {"in", "other"}) {
    create(name);
    produce(name, numbered(0, 20));
  }
  log->trim(std::array{PartitionOffset{{topic("in"), 1}, 2}});
  start(topology, "a")->wait_until_idle();
  BOOST_TEST(said(warning) == 0U);

  log->trim(std::array{PartitionOffset{{topic("other"), 1}, 2}});
  start(topology, "a");
  BOOST_TEST(said(warning) == 1U);
  reset_application(topology, settings());
  BOOST_TEST(said(warning) == 2U);
  BOOST_TEST(said(topic("other") + "', partition 1 starts at offset 2") == 2U);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(topic_settings, TopicFixture)

BOOST_AUTO_TEST_CASE(a_dead_letter_topic_with_compact_and_delete_is_rejected) {
  create_configured_topic("letters", {{"cleanup.policy", "compact,delete"}});
  Settings with_letters = settings();
  with_letters.dead_letter_topic = topic("letters");
  BOOST_TEST(mentions(get_start_error(tally(id), with_letters), {topic("letters"), "is compacted"}));
}

BOOST_AUTO_TEST_CASE(a_start_warns_if_a_table_was_unread_for_longer_than_tombstones_are_kept) {
  create_configured_topic("other", {{"cleanup.policy", "compact"}, {"delete.retention.ms", "1"}});
  const Topology topology = tally(id, {.reads_table = true});
  const string warning = "longer than its delete.retention.ms of 1";
  produce("other", numbered(0, 20));
  start(topology, "a")->wait_until_idle();
  BOOST_TEST(said(warning) == 0U);
  produce("other", numbered(20, 40));
  start(topology, "a");
  BOOST_TEST(said(warning) == 1U);
}

BOOST_AUTO_TEST_CASE(a_record_that_is_too_old_for_its_output_is_a_bad_record) {
  for (const char* name : {"out", "letters"})
    create_configured_topic(name, {{"message.timestamp.before.max.ms", "3600000"}});
  Settings with_letters = settings();
  with_letters.dead_letter_topic = topic("letters");
  Node node{tally(id), with_letters};
  node.start();
  const Timestamp now = detail::system_time();
  const std::vector<Record<string, string>> records{{"k", "recent", now - (30min / 1ms)},
                                                    {"k", "old", now - (24h / 1ms)},
                                                    {"k", "about to expire", now - (1h - 5s) / 1ms},
                                                    {"k", "current", now}};
  node.write_all(topic("in"), records);
  BOOST_TEST(eventually([&] { return read("out").size() >= 2 || said("this node stops") > 0; }));
  BOOST_TEST((read("out") == Pairs{{"k", "current"}, {"k", "recent"}}));
  BOOST_TEST(eventually([&] { return read("letters").size() >= 2 || said("this node stops") > 0; }));
  BOOST_TEST((read("letters") == Pairs{{"k", "about to expire"}, {"k", "old"}}));
  BOOST_TEST(said("will join again") == 0U);
}

BOOST_AUTO_TEST_CASE(transaction_markers_are_retained_for_a_day) {
  start(tally(id), "a");
  for (const char* name : {"millrace-control", "millrace-positions", "millrace-tallies-changelog"})
    BOOST_TEST(log->find_topic(topic(name))->delete_retention_ms.value() == 24h / 1ms, name);
}

BOOST_AUTO_TEST_CASE(a_start_warns_of_a_short_marker_retention) {
  create_configured_topic("millrace-positions",
                          {{"cleanup.policy", "compact"}, {"delete.retention.ms", "3600000"}}, 1, 1);
  start(tally(id), "a");
  BOOST_TEST(said("delete.retention.ms=86400000") == 1U);
}

BOOST_AUTO_TEST_SUITE_END()
