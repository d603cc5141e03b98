#include <latch>
#include <thread>

#include "tests/engine/text.hpp"

using namespace millrace;
using namespace std::chrono_literals;

namespace {

/// A step from "in" to "out" whose calls the test answers.
struct Held {
  void start(const AsyncOptions& options, TestOptions test = {}) {
    Topology topology{"held"};
    const auto hold = [this](const Text& value, const Reply<Text>& reply) {
      values.push_back(value);
      replies.push_back(reply);
    };
    topology.stream<Text, Text>("in").map_async<Text>(hold, options).named("ask").to("out");
    test.patience = 0ms;
    driver.emplace(topology, test);
  }

  void write_all(const Lines& all) {
    for (const Text& value : all) enqueue(*driver, "in", "k", value);
    driver->run();
  }

  Lines output() {
    driver->run();
    return lines_of(*driver, "out");
  }

  Lines values;
  std::vector<Reply<Text>> replies;
  std::optional<TestDriver> driver;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(async_steps, Held)

BOOST_AUTO_TEST_CASE(calls_overlap_up_to_the_cap_and_results_keep_their_order) {
  start({.max_in_flight = 3}, {.batch_records = 2});
  write_all({"a", "b", "c", "d"});
  check_lines(values, {"a", "b", "c"});
  replies[2]("C");
  replies[1]("B");
  check_lines(output(), {});
  check_lines(values, {"a", "b", "c", "d"});
  replies[0]("A");
  replies[0]("ignored");
  replies[3](std::nullopt);
  check_lines(output(), {"k=A", "k=B", "k=C", "k=null"});
}

BOOST_AUTO_TEST_CASE(commits_stay_behind_unfinished_calls) {
  start({});
  write_all({"a", "b"});
  replies[1]("lost");
  check_lines(output(), {});
  driver->restart();
  check_lines(values, {"a", "b", "a", "b"});
  BOOST_TEST(!replies[0].is_awaited());
  replies[0]("stale");
  replies[2]("A");
  replies[3]("B");
  check_lines(output(), {"k=A", "k=B"});
  driver->restart();
  BOOST_TEST(values.size() == 4U);
}

BOOST_AUTO_TEST_CASE(retries_back_off_and_calls_time_out) {
  start({.timeout = 1s, .retries = 3, .back_off = 100ms, .max_back_off = 300ms});
  write_all({"a"});
  const auto check_retry_after = [&](std::chrono::milliseconds rest) {
    const std::size_t before = values.size();
    driver->advance(rest - 1ms);
    BOOST_TEST(values.size() == before);
    driver->advance(1ms);
    BOOST_REQUIRE(values.size() == before + 1);
  };
  replies[0].fail("busy");
  check_retry_after(100ms);
  driver->advance(1s);
  replies[1]("too late");
  check_retry_after(200ms);
  replies.pop_back();
  check_retry_after(300ms);
  check_error([&] { driver->advance(1s); }, {"'ask'", "offset 0", "failed 4 times", "within 1000 ms"});
}

BOOST_AUTO_TEST_CASE(a_failure_names_its_own_record) {
  start({});
  write_all({"a", "b", "c"});
  replies[1].reject("no such thing");
  replies[2]("C");
  replies[0]("A");
  check_error([&] { driver->run(); }, {"'ask'", "offset 1", "no such thing"});
  BOOST_TEST(values.size() == 3U);
}

BOOST_AUTO_TEST_CASE(a_failed_call_can_make_a_dead_letter) {
  start({}, {.dead_letter_topic = "dead"});
  write_all({"a", "b", "c"});
  replies[2]("C");
  replies[1].reject("no such thing");
  replies[0]("A");
  check_lines(output(), {"k=A", "k=C"});
  check_lines(lines_of(*driver, "dead"), {"k=b"});
}

BOOST_AUTO_TEST_CASE(the_driver_does_not_wait_for_ever) {
  Topology topology{"silent"};
  const auto hold = [this](const Text&, const Reply<Text>& reply) { replies.push_back(reply); };
  topology.stream<Text, Text>("in").map_async<Text>(hold).group_by_key().count("counts");
  TestDriver impatient{topology, {.patience = 20ms}};
  check_error([&] { write(impatient, "in", "k", "a"); }, {"no answer for 20 ms"});
  TestDriver manual{topology, {.patience = 0ms}};
  write(manual, "in", "k", "a");
  check_error([&] { return manual.store<Text, std::int64_t>("counts").get("k"); }, {"awaits an answer"});
}

BOOST_AUTO_TEST_CASE(blocking_functions_run_side_by_side) {
  std::latch all_running{4};
  const auto meet = [&, driver_thread = std::this_thread::get_id()](const Text& value) {
    all_running.arrive_and_wait();
    return std::this_thread::get_id() == driver_thread ? "on the scheduler" : value + "!";
  };
  Topology topology{"blocking"};
  topology.stream<Text, Text>("in").map_blocking(meet, {.threads = 4}).to("out");
  driver.emplace(topology);
  enqueue(*driver, "in", "k", std::nullopt);
  write_all({"a", "b", "c", "d"});
  check_lines(output(), {"k=null", "k=a!", "k=b!", "k=c!", "k=d!"});
}

BOOST_AUTO_TEST_CASE(a_blocking_function_that_throws_is_retried) {
  const auto read_file = [](const Text& path) -> Text { throw std::runtime_error{"can't open " + path}; };
  Topology topology{"throwing"};
  topology.stream<Text, Text>("in")
      .map_blocking(read_file, {.retries = 2, .back_off = 0ms, .threads = 8})
      .to("out");
  driver.emplace(topology);
  check_error([&] { write_all({"x"}); }, {"failed 3 times", "can't open x"});
}

BOOST_AUTO_TEST_CASE(branches_meet_in_depth_first_order) {
  Topology topology{"fork"};
  const auto halves = topology.stream<Text, Text>("in").flat_map_values(
      [](const Text& value) { return Lines{value + "1", value + "2"}; });
  halves.map_blocking([](const Text& value) { return "slow " + value; }).merge(halves).to("out");
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    driver.emplace(
        topology, TestOptions{.batch_records = 1 + seed % 3, .schedule_seed = seed, .threads = seed / 4 * 2});
    write_all({"a", "b"});
    check_lines(output(),
                {"k=slow a1", "k=a1", "k=slow a2", "k=a2", "k=slow b1", "k=b1", "k=slow b2", "k=b2"});
  }
}

BOOST_AUTO_TEST_CASE(bad_options_are_refused) {
  check_error([&] { start({.max_in_flight = 0}); }, {"max_in_flight"});
  check_error([&] { start({.timeout = 0ms}); }, {"timeout"});
  check_error([&] { start({.retries = -1}); }, {"retries"});
}

BOOST_AUTO_TEST_SUITE_END()
