// Topics that change while a node runs.
#include <algorithm>
#include <atomic>
#include <map>

#include "millrace/runtime/log/read_to_end.hpp"
#include "tests/topics/fixture.hpp"

using namespace millrace;
using namespace rig;
using namespace std::chrono_literals;
using std::string;

BOOST_FIXTURE_TEST_SUITE(remade, TopicFixture)

BOOST_AUTO_TEST_CASE(a_lost_changelog_stops_the_node) {
  const auto node = start_polling_node(tally(id));
  recreate_topic("millrace-tallies-changelog", Cleanup::compact);
  BOOST_TEST(mentions(wait_for_setup_error(*node), {"'tallies' is lost", "--drop-state tallies"}));
}

BOOST_AUTO_TEST_CASE(an_input_is_not_read_from_its_forerunners_position) {
  const auto node = start_polling_node(tally(id));
  produce("in", numbered(0, 10));
  node->wait_until_idle();
  recreate_topic("in");
  create("in");
  produce("in", numbered(10, 40));
  // Either a restart finds the new topic id, or the reader finds that the topic has lost its offset.
  BOOST_TEST(
      eventually([&] { return said("means nothing: reset the application") + said("was truncated") > 0; }));
}

BOOST_AUTO_TEST_CASE(records_read_from_old_offsets_are_not_committed) {
  Settings without_polling = settings();
  without_polling.pattern_poll = 1h;
  without_polling.retry_back_off = 500ms;
  Node node{tally(id), without_polling};
  node.start();
  produce("in", numbered(0, 10));
  node.wait_until_idle();

  recreate_topic("in");
  create("in");
  // A task that found the new topic too short for its position may be halted before it can read anything.
  produce("in", numbered(10, 100));
  const auto has_stopped_reading = [&] { return said("means nothing") > 0 || said("is halted") == 2; };
  BOOST_TEST(eventually([&] { return has_stopped_reading() || read("out").size() > 10; }));
  BOOST_TEST((read("out") == sorted(numbered(0, 10))));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(grown, TopicFixture)

BOOST_AUTO_TEST_CASE(stateless_nodes_read_and_write_the_new_partitions) {
  const Topology copy = tally(id, {.store = ""});
  const auto first = start_polling_node(copy);
  const auto second = start_polling_node(copy, "b");
  produce("in", numbered(0, 10));
  first->wait_until_idle();

  const std::vector<TaskStatus> before = first->status().tasks;
  add_partitions("out", 5);
  BOOST_REQUIRE(eventually([&] {
    return said("has 5 partitions now") == 2 &&
           std::ranges::equal(first->status().tasks, before, std::greater{}, &TaskStatus::starts,
                              &TaskStatus::starts);
  }));
  add_partitions("in", 4);
  produce("in", numbered(10, 20));
  BOOST_TEST(eventually([&] { return read("out").size() >= 20; }));
  BOOST_TEST((read("out") == sorted(numbered(0, 20))));
  for (const TopicPartition& partition : partitions("out")) {
    read_to_end(*log, partition, 0, [&](const LogRecord& record) {
      const bool is_later = record.value.value_or("").size() == 3;
      BOOST_TEST(partition_for(record.key.value_or(""), is_later ? 5 : 2) == partition.partition);
    });
  }
}

BOOST_AUTO_TEST_CASE(a_node_stops_if_its_keys_change_partitions) {
  const auto node = start_polling_node(tally(id));
  add_partitions("in", 3);
  BOOST_TEST(
      mentions(wait_for_setup_error(*node), {topic("in"), "had 2 partitions and now has 3", "--reset"}));
}

BOOST_AUTO_TEST_CASE(a_global_table_and_a_subscriber_read_the_new_partitions) {
  Topology topology = tally(id, {.store = ""});
  topology.global_table<string, string>(topic("other"), "rows");
  std::atomic<std::size_t> heard = 0;
  const auto node = start_polling_node(topology);
  node->subscribe<string, string>(topic("other"), [&](const Record<string, string>&) { ++heard; }, From::end);

  add_partitions("other", 5);
  produce("other", numbered(0, 10));
  BOOST_TEST(eventually([&] { return heard == 10; }));
  BOOST_TEST(eventually([&] { return node->store<string, string>("rows").all().size() == 10; }));
}

BOOST_AUTO_TEST_CASE(a_topic_outside_the_topology_is_written_and_heard_as_it_is_now) {
  create("other");
  std::atomic<std::size_t> heard = 0;
  const auto node = start_polling_node(tally(id, {.store = ""}));
  const auto write_and_count_in_the_last = [&] {
    for (const auto& [key, value] : numbered(0, 20))
      node->write(topic("other"), Record<string, string>{key, value});
    std::size_t count = 0;
    read_to_end(*log, partitions("other").back(), 0, [&](const LogRecord&) { ++count; });
    return count;
  };
  write_and_count_in_the_last();
  add_partitions("other", 3);
  BOOST_TEST(eventually([&] { return write_and_count_in_the_last() > 0; }));

  node->subscribe<string, string>(topic("other"), [&](const Record<string, string>&) { ++heard; }, From::end);
  write_and_count_in_the_last();
  node->wait_until_idle();
  BOOST_TEST(heard == 20U);
}

BOOST_AUTO_TEST_CASE(no_count_restarts_after_its_key_changes_partitions) {
  Topology topology{id};
  topology.stream<string, string>(topic("in"))
      .group_by_key()
      .count("tallies")
      .map_values([](std::int64_t count) { return std::to_string(count); })
      .to(topic("out"));
  const auto node = start(topology, "a");
  for (int round = 0; round < 10; ++round) produce("in", make_distinct_keys(100));
  node->wait_until_idle();

  add_partitions("in", 3);
  produce("in", make_distinct_keys(100));
  const string error = wait_for_setup_error(*node);
  BOOST_TEST(mentions(error, {topic("in"), "had 2 partitions and now has 3", "--reset"}));
  BOOST_TEST(!contains(error, "Undo the difference"));

  std::map<string, string> counts;
  scan("out", [&](const LogRecord& record) { counts[string{*record.key}] = *record.value; });
  BOOST_TEST(counts.size() == 100U);
  BOOST_TEST(std::ranges::count_if(counts, [](const auto& entry) { return entry.second != "10"; }) == 0);
}

BOOST_AUTO_TEST_CASE(no_join_misses_after_only_its_table_gains_partitions) {
  const auto node = start(tally(id, {.store = "", .reads_table = true, .joins = true}), "a");
  produce("other", make_distinct_keys(30, "old"));
  node->wait_until_idle();

  add_partitions("other", 3);
  produce("other", make_distinct_keys(30, "new"));
  produce("in", make_distinct_keys(30));
  BOOST_TEST(mentions(wait_for_setup_error(*node), {topic("other"), "equal partition counts"}));
  BOOST_TEST(read("joined").empty());
}

BOOST_AUTO_TEST_CASE(nodes_keep_running_behind_a_fixed_repartition) {
  Topology topology{id};
  topology.stream<string, string>(topic("in"))
      .repartition("fixed", {.partitions = 4})
      .group_by_key()
      .windowed_by(TumblingWindows{1h, 1h})
      .count("windows");
  const auto first = start(topology, "a");
  const auto second = start(topology, "b");
  for (int round = 0; round < 10; ++round) {
    if (round == 5) add_partitions("in", 5);
    produce("in", make_distinct_keys(100));
  }

  std::map<string, std::int64_t> counts;
  BOOST_TEST(eventually([&] {
    counts.clear();
    for (const auto& [window, count] : first->window_store<string, std::int64_t>("windows").all())
      counts[window.key] += count;
    return counts.size() == 100 &&
           std::ranges::all_of(counts, [](const auto& entry) { return entry.second == 10; });
  }));
  BOOST_TEST(said("this node stops") == 0U);
  BOOST_TEST(said("is halted") == 0U);
}

BOOST_AUTO_TEST_CASE(a_chosen_topic_is_written_with_its_current_partition_count) {
  create("chosen");
  const auto node = start(make_routing_topology(), "a");
  produce("in", {{"first", "chosen"}});
  node->wait_until_idle();

  add_partitions("chosen", 5);
  produce("in", make_distinct_keys(30, "chosen"));
  BOOST_REQUIRE(eventually([&] { return read("chosen").size() == 31; }));
  std::size_t misplaced_count = 0;
  for (const TopicPartition& partition : partitions("chosen")) {
    read_to_end(*log, partition, 0, [&](const LogRecord& record) {
      if (record.key != "first" && partition_for(*record.key, 5) != partition.partition) ++misplaced_count;
    });
  }
  BOOST_TEST(misplaced_count == 0U);
}

BOOST_AUTO_TEST_SUITE_END()
