#include <boost/test/unit_test.hpp>
#include <future>

#include "tests/scheduling/slow_function_fixture.hpp"

BOOST_FIXTURE_TEST_SUITE(slow_functions, SlowFunctionFixture)

BOOST_AUTO_TEST_CASE(map_blocking_commits_regularly) {
  check_commits_and_stop(
      [&](const TextStream& input) { return input.map_blocking(make_slow_function(), {.threads = 1}); });
}

BOOST_AUTO_TEST_CASE(a_function_after_an_asynchronous_operator_commits_regularly) {
  check_commits_and_stop([&](const TextStream& input) {
    return input.map_blocking([](const std::string& value) { return value; })
        .map_values(make_slow_function());
  });
}

BOOST_AUTO_TEST_CASE(a_function_after_a_fan_out_commits_regularly) {
  check_commits_and_stop(
      [&](const TextStream& input) {
        return input.flat_map_values([](const std::string& value) { return std::vector(20, value); })
            .map_values(make_slow_function());
      },
      600);
}

BOOST_AUTO_TEST_CASE(stop_abandons_an_epoch_that_outlasts_the_drain_timeout) {
  constexpr int record_count = 1000;
  create("in", 1);
  create("out", 1);
  produce("in", {{"k", "v"}});
  std::atomic<bool> is_slow = true;
  millrace::Topology topology{id};
  topology.stream<std::string, std::string>(topic("in"))
      .flat_map_values([](const std::string& value) { return std::vector(record_count, value); })
      .peek([&](const std::string&, const std::string&) {
        ++call_count;
        if (is_slow) std::this_thread::sleep_for(std::chrono::milliseconds{50});
      })
      .to(topic("out"));
  millrace::Settings node_settings = settings("a");
  node_settings.drain_timeout = {};
  millrace::Node first{topology, node_settings};
  first.start();
  BOOST_TEST(rig::eventually([&] { return call_count > 0; }));

  auto stopped = std::async(std::launch::async, [&] { first.stop(); });
  BOOST_TEST(rig::eventually([&] { return said("stops without a last commit") == 1; }));
  is_slow = false;
  stopped.get();
  BOOST_TEST(read("out").empty());
  start(topology, "b")->wait_until_idle();
  BOOST_TEST(std::ssize(read("out")) == record_count);
}

BOOST_AUTO_TEST_SUITE_END()
