#include <algorithm>
#include <array>
#include <atomic>
#include <boost/test/unit_test.hpp>
#include <csignal>
#include <future>

#include "millrace/millrace.hpp"
#include "tests/cluster/rig/rig.hpp"

using namespace std::chrono_literals;

namespace {

struct BlockedFunctionFixture : rig::Rig {
  /// Blocks on the value "block" until `unblock` is called.
  void block_if_requested(const std::string& value) {
    if (value != "block") return;
    ++blocked_count;
    is_unblocked.wait(false);
  }

  void unblock() {
    is_unblocked = true;
    is_unblocked.notify_all();
  }

  /// Copies NAME to NAME-out through the operator NAME-function.
  void add_copy(millrace::Topology& topology, const std::string& name) {
    create(name, 1);
    topology.stream<std::string, std::string>(topic(name))
        .peek([this](const std::string&, const std::string& value) { block_if_requested(value); })
        .named(name + "-function")
        .to(topic(name + "-out"));
    create(name + "-out", 1);
  }

  [[nodiscard]] std::unique_ptr<rig::Process> launch_blocking_job(const std::string& operator_kind) {
    create("in", 1);
    create("out", 1);
    produce("in", {{"k", "v"}});
    std::vector<std::string> arguments = command(operator_kind, "a");
    arguments.front() = std::filesystem::path{arguments.front()}.replace_filename("blocking-job");
    arguments.insert(arguments.end(), {"--drain-timeout", "1s"});
    return std::make_unique<rig::Process>(arguments, folder / "a");
  }

  std::atomic<int> blocked_count = 0;
  std::atomic<bool> is_unblocked = false;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(blocked_functions, BlockedFunctionFixture)

BOOST_AUTO_TEST_CASE(other_tasks_run_while_all_threads_are_blocked) {
  millrace::Topology topology{id};
  for (const char* name : {"first", "second", "healthy"}) add_copy(topology, name);
  const auto node = start(topology, "a");
  produce("first", {{"k", "v"}, {"k", "block"}, {"k", "w"}});
  produce("second", {{"k", "block"}});
  BOOST_TEST(rig::eventually([&] { return blocked_count == 2; }));

  produce("healthy", {{"k", "v"}});
  BOOST_TEST(rig::eventually([&] { return read("healthy-out").size() == 1; }));
  const std::string expected =
      "operator 'first-function' is blocked on topic '" + topic("first") + "', partition 0, offset 1";
  BOOST_TEST(rig::eventually([&] { return said(expected) > 0; }));
  const auto count_blocked_tasks = [&](const std::string& text) {
    return std::ranges::count_if(node->status().tasks, [&](const millrace::TaskStatus& task) {
      return task.blocked_operator.contains(text);
    });
  };
  BOOST_TEST(rig::eventually([&] { return count_blocked_tasks(expected) == 1; }));

  unblock();
  node->wait_until_idle();
  BOOST_TEST(read("first-out").size() == 3U);
  BOOST_TEST(rig::eventually([&] { return count_blocked_tasks("operator") == 0; }));
}

BOOST_AUTO_TEST_CASE(stop_returns_and_the_next_node_repeats_the_record_of_a_blocked_source) {
  create("in", 1);
  create("out", 1);
  millrace::Topology topology{id};
  const auto get_timestamp = [this](const millrace::Record<std::string, std::string>& record) {
    block_if_requested(*record.value);
    return record.timestamp;
  };
  topology.stream<std::string, std::string>(topic("in"), {.timestamp = get_timestamp}).to(topic("out"));
  millrace::Settings node_settings = settings("a");
  node_settings.drain_timeout = 1s;
  millrace::Node first{topology, node_settings};
  first.start();
  produce("in", {{"k", "block"}});
  BOOST_TEST(rig::eventually([&] { return blocked_count == 1; }));

  const auto stopped = std::async(std::launch::async, [&] { first.stop(); });
  BOOST_TEST((stopped.wait_for(30s) == std::future_status::ready));
  BOOST_TEST(first.has_blocked_functions());

  unblock();
  stopped.wait();
  const auto second = start(topology, "b");
  second->wait_until_idle();
  BOOST_TEST(blocked_count == 2);
  BOOST_TEST(read("out").size() == 1U);
}

BOOST_AUTO_TEST_CASE(sigterm_ends_a_process_whose_function_is_blocked) {
  BlockedFunctionFixture other;
  const std::array processes{launch_blocking_job("map_values"), other.launch_blocking_job("map_blocking")};
  for (const auto& process : processes) {
    BOOST_REQUIRE(rig::eventually([&] { return process->output().contains("called"); }));
    process->signal(SIGTERM);
  }
  for (const auto& process : processes) {
    BOOST_TEST(rig::eventually([&] { return process->exit_code() == 1; }));
    BOOST_TEST(process->errors().contains("a user function has not returned"), process->errors());
  }
}

BOOST_AUTO_TEST_SUITE_END()
