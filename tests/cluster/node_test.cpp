#include <algorithm>
#include <atomic>
#include <thread>

#include "millrace/cluster/control_topic.hpp"
#include "millrace/runtime/log/read_to_end.hpp"
#include "tests/cluster/checks.hpp"

using namespace millrace;
using namespace rig;
using namespace std::chrono_literals;
using std::string;
using Line = Record<string, string>;

namespace {

std::string writer_of_only_member(const Rig& rig) {
  detail::ControlState state;
  read_to_end(*rig.log, detail::ControlTopic{rig.id}.decisions, 0,
              [&](const LogRecord& record) { state.apply(detail::decode(record)); });
  BOOST_REQUIRE(state.members.size() == 1U);
  return state.members.begin()->first;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(node, Rig)

BOOST_AUTO_TEST_CASE(writes_hears_and_reads) {
  Node node{words_and_regions(id), settings()};
  Pairs heard;
  node.subscribe<string, string>(topic("out"),
                                 [&](const Line& line) { heard.emplace_back(*line.key, *line.value); });
  node.start();
  BOOST_TEST(said("runs on " + log->description()) == 1U);
  node.write<string, string>(topic("other"), Line{"ann", "north"});
  node.wait_until_idle();
  node.write_all<string, string>(topic("in"),
                                 std::vector{Line{"1", "ann sees a cat"}, Line{"2", "bob sees a dog"}});
  node.wait_until_idle();
  BOOST_TEST((heard == Pairs{{"ann", "north ann sees a cat"}}));
  const auto counts = node.store<string, std::int64_t>("counts");
  BOOST_TEST(counts.get("sees").value_or(0) == 2);
  BOOST_TEST(!counts.get("cow").has_value());
  BOOST_TEST(counts.all().size() == 6U);

  std::vector<Line> replayed;
  node.subscribe<string, string>(
      topic("other"), [&](const Line& line) { replayed.push_back(line); }, From::beginning);
  node.wait_until_idle();
  BOOST_REQUIRE(replayed.size() == 1U);
  BOOST_TEST(replayed[0].timestamp > 1'700'000'000'000);
  for (const TaskStatus& task : node.status().tasks)
    BOOST_TEST((task.state == TaskState::running && task.owner == "a"));

  node.stop();
  BOOST_TEST(mentions(error_of([&] { static_cast<void>(counts.get("sees")); }), {"stopped"}));
}

BOOST_AUTO_TEST_CASE(a_bad_write_is_refused_alone) {
  Node node{tally(id), settings()};
  node.start();
  const Line huge{"k", string(std::size_t{80} << 20, 'x')};
  BOOST_TEST(mentions(error_of([&] { node.write_all(topic("in"), std::vector{Line{"k", "small"}, huge}); }),
                      {"too large"}));
  node.write_all(topic("in"), std::vector{Line{"k", "v"}, Line{std::nullopt, "keyless"}});
  node.wait_until_idle();
  BOOST_TEST((read("out") == Pairs{{"k", "v"}, {"null", "keyless"}}));
  const auto dropped = node.status().dropped;
  BOOST_TEST((dropped.size() == 1 && dropped[0].reason == DropReason::null_key && dropped[0].count == 1));
}

BOOST_AUTO_TEST_CASE(a_task_that_throws_once_restarts_alone) {
  create("in");
  std::atomic<bool> thrown = false;
  const Hook hook = [&](const string& value) {
    if (value == "v500" && !thrown.exchange(true)) throw std::runtime_error{"a passing fault"};
  };
  Node node{tally(id, {hook}), settings()};
  node.start();
  for (int from = 0; from < 1000; from += 200) produce("in", numbered(from, from + 200));
  node.wait_until_idle();
  BOOST_TEST((read("out") == sorted(numbered(0, 1000))));
  BOOST_TEST(total(node) == 1000);
  BOOST_TEST(said("a passing fault") == 1U);
  const auto tasks = node.status().tasks;
  BOOST_TEST(tasks[partition_for("k0", 2)].starts == 2U);
  BOOST_TEST(tasks[1 - partition_for("k0", 2)].starts == 1U);
}

BOOST_AUTO_TEST_CASE(a_task_that_keeps_throwing_is_halted_until_a_restart) {
  create("in");
  const std::int32_t bad = partition_for("k0", 2);
  string other = "k1";
  while (partition_for(other, 2) == bad) other += "1";
  const Hook hook = [](const string& value) {
    if (value == "poison") throw std::runtime_error{"no such currency"};
  };
  produce("in", {{"k0", "before"}, {"k0", "poison"}, {"k0", "after"}});
  {
    Node node{tally(id, {hook}), settings()};
    node.start();
    BOOST_CHECK_THROW(node.wait_until_idle(), HaltedError);
    const std::vector<string> report{"'inspect'", topic("in"), "partition " + std::to_string(bad), "offset 1",
                                     "no such currency"};
    BOOST_TEST(mentions(node.status().tasks[bad].failure, report));
    BOOST_TEST(mentions(error_of([&] { total(node); }), report));
    BOOST_TEST(eventually([&] { return said("is halted") == 1 && said("no such currency") == 6; }));

    produce("in", {{other, "goes on"}});
    BOOST_TEST(eventually([&] { return read("out") == Pairs{{"k0", "before"}, {other, "goes on"}}; }));
  }
  Node mended{tally(id), settings()};
  mended.start();
  mended.wait_until_idle();
  BOOST_TEST((read("out") == read("in")));
}

BOOST_AUTO_TEST_CASE(status_names_the_halted_task_that_holds_a_clock) {
  create("in");
  const std::int32_t bad = partition_for("k0", 2);
  string other = "k1";
  while (partition_for(other, 2) == bad) other += "1";
  Topology topology{id};
  topology.stream<string, string>(topic("in"))
      .group_by(
          [](const string& value) { return value == "poison" ? throw std::runtime_error{value} : value; })
      .windowed_by(TumblingWindows{.size = 1s, .grace = 0s})
      .count("windows");
  produce("in", {{"k0", "poison"}, {other, "goes on"}});
  Node node{topology, settings()};
  node.start();
  BOOST_TEST(eventually([&] {
    const std::vector<TaskStatus> tasks = node.status().tasks;
    return std::ranges::count(tasks, topic("in") + "/" + std::to_string(bad), &TaskStatus::clock_held_by) > 0;
  }));
}

BOOST_AUTO_TEST_CASE(unreadable_bytes_are_named) {
  create("in", 1);
  produce("in", {{"k", "abc"}});
  Node node{halves(id), settings()};
  node.start();
  BOOST_TEST(mentions(error_of([&] { node.wait_until_idle(); }), {topic("in"), "offset 0", "integer"}));
}

BOOST_AUTO_TEST_CASE(a_missing_topic_is_made_or_named) {
  Settings plain = settings();
  plain.create_topics = false;
  Node node{tally(id), plain};
  const string error = error_of([&] { node.start(); });
  if (broker.empty()) {
    BOOST_TEST(error.empty());
    BOOST_TEST(said("created the topics " + topic("in")) == 1U);
  } else {
    BOOST_TEST(mentions(error, {topic("in"), "not exist"}));
  }
}

BOOST_AUTO_TEST_CASE(join_inputs_must_match) {
  create("in", 2);
  create("other", 3);
  Node node{tally(id, {.reads_table = true, .joins = true}), settings()};
  BOOST_TEST(mentions(error_of([&] { node.start(); }), {topic("in"), topic("other"), "partition counts"}));
}

BOOST_AUTO_TEST_CASE(a_state_folder_has_one_node) {
  Node first{tally(id), settings()};
  first.start();
  Node second{tally(id), settings()};
  BOOST_TEST(mentions(error_of([&] { second.start(); }), {(folder / "a").string(), "in use"}));
  first.stop();
  Node third{tally(id), settings()};
  BOOST_CHECK_NO_THROW(third.start());
}

BOOST_AUTO_TEST_CASE(a_node_whose_writer_is_fenced_joins_again) {
  create("in");
  Node node{tally(id), settings()};
  node.start();
  produce("in", numbered(0, 100));
  node.wait_until_idle();
  const string before = writer_of_only_member(*this);
  log->fence(before);
  produce("in", numbered(100, 200));
  node.wait_until_idle();
  BOOST_TEST(said("its writer is lost") == 1U);
  BOOST_TEST(writer_of_only_member(*this) != before);
  BOOST_TEST((read("out") == sorted(numbered(0, 200))));
  BOOST_TEST(total(node) == 200);
}

BOOST_AUTO_TEST_CASE(a_node_with_no_disk_fences_its_predecessor) {
  create("in");
  create("out");
  produce("in", numbered(0, 100));
  auto predecessor = launch("tally", "old");
  BOOST_REQUIRE(eventually([&] { return read("out").size() == 100; }));
  const string writer = writer_of_only_member(*this);
  predecessor.reset();
  // Whoever holds the dead node's id must be stopped by its successor.
  const auto zombie = log->open_writer(writer);

  Node node{tally(id), settings("new")};
  node.start();
  BOOST_TEST(total(node) == 100);
  RecordBuffer stale;
  stale.append({"k", "stale", 1});
  Append append{{topic("out"), 0}, &stale};
  BOOST_CHECK_THROW(zombie->commit({&append, 1}), FencedError);
}

BOOST_AUTO_TEST_CASE(latest_applies_only_at_the_first_start) {
  create("in");
  produce("in", numbered(0, 10));
  auto first = launch("tally", "a", {"--start-from", "latest"});
  BOOST_REQUIRE(eventually([&] { return contains(first->errors(), "tasks are running"); }));
  first.reset();
  produce("in", numbered(10, 20));

  Settings latest = settings();
  latest.reset = Reset::latest;
  Node node{tally(id), latest};
  node.start();
  node.wait_until_idle();
  BOOST_TEST((read("out") == sorted(numbered(10, 20))));
}

BOOST_AUTO_TEST_CASE(a_pattern_finds_new_topics) {
  create("in1");
  Settings watchful = settings();
  watchful.pattern_poll = 100ms;
  Node node{tally(id, {.pattern = true}), watchful};
  node.start();
  produce("in1", numbered(0, 10));
  // Its name sorts first, so it renames the tasks.
  create("in0");
  produce("in0", numbered(10, 20));
  BOOST_TEST(eventually([&] { return read("out").size() >= 20; }));
  BOOST_TEST((read("out") == sorted(numbered(0, 20))));
  BOOST_TEST(total(node) == 20);
}

BOOST_AUTO_TEST_CASE(a_subscriber_may_fail_or_stop_the_node) {
  Node node{tally(id), settings()};
  node.subscribe<string, string>(topic("out"), [](const Line&) { throw std::runtime_error{"deaf"}; });
  node.subscribe<string, string>(topic("out"), [&](const Line& line) {
    if (line.value == "stop") node.stop();
  });
  node.start();
  node.write(topic("in"), Line{"k", "v"});
  BOOST_TEST(mentions(error_of([&] { node.wait_until_idle(); }), {topic("out"), "deaf"}));
  produce("in", {{"k", "stop"}});
  node.wait();
  BOOST_TEST(mentions(error_of([&] { node.write(topic("in"), Line{"k", "v"}); }), {"stopped"}));
}

BOOST_AUTO_TEST_CASE(a_newer_control_topic_is_refused) {
  const detail::ControlTopic control{id};
  control.ensure(*log);
  RecordBuffer future;
  future.append({"manifest", "\x7f", 1});
  Append append{control.decisions, &future};
  log->open_writer(id + "-future")->commit({&append, 1});
  Node node{tally(id), settings()};
  BOOST_CHECK_THROW(node.start(), FormatError);
  BOOST_TEST(read("millrace-control").size() == 1U);
}

BOOST_AUTO_TEST_SUITE_END()
