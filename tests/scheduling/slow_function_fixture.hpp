#pragma once

#include <atomic>
#include <boost/test/unit_test.hpp>
#include <thread>

#include "millrace/millrace.hpp"
#include "tests/cluster/rig/rig.hpp"

using TextStream = millrace::Stream<std::string, std::string>;

/// Runs a function that takes 2 ms per record over a backlog. The limits are in calls, not in seconds, so
/// that they hold on a loaded machine.
struct SlowFunctionFixture : rig::Rig {
  /// 3 s of calls.
  static constexpr int max_uncommitted_calls = 1500;

  auto make_slow_function() {
    return [this](const std::string& value) {
      ++call_count;
      std::this_thread::sleep_for(std::chrono::milliseconds{2});
      return value;
    };
  }

  void check_commits_and_stop(const std::function<TextStream(const TextStream&)>& add_operators,
                              int record_count = 12'000) {
    create("in", 1);
    create("out", 1);
    produce("in", rig::numbered(0, record_count));
    millrace::Topology topology{id};
    add_operators(topology.stream<std::string, std::string>(topic("in"))).to(topic("out"));
    const auto node = start(topology, "a");

    BOOST_REQUIRE(rig::eventually([&] { return call_count > max_uncommitted_calls + 100; }));
    const int calls_before_read = call_count;
    BOOST_TEST(calls_before_read - std::ssize(read("out")) < max_uncommitted_calls);

    const int calls_before_stop = call_count;
    node->stop();
    BOOST_TEST(call_count - calls_before_stop < max_uncommitted_calls);
    BOOST_TEST(std::ssize(read("out")) == call_count.load());
  }

  std::atomic<int> call_count = 0;
};
