// What a cluster costs, and how soon it acts, in simulated time.
#include <algorithm>
#include <boost/test/unit_test.hpp>

#include "tests/simulation/world/storm.hpp"

using namespace std::chrono_literals;
using namespace simulation;

namespace {

void run_with_input(World& world, Micros span) {
  world.feed(make_input(*world.setup.job, static_cast<std::int32_t>(span / 100ms), world.chaos), span);
  world.run(span);
}

/// The first of them coordinates, and the second is its deputy.
std::vector<Node*> start_three(World& world) {
  for (int node = 0; node < 3; ++node) {
    world.add_node();
    run_with_input(world, 2s);
  }
  return world.living();
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_long_history_leaves_control_traffic_and_the_topic_bounded) {
  World world{1};
  const auto quiet_traffic = [&] {
    while (world.living().size() > 3) world.living().front()->end();
    while (world.living().size() < 3) world.add_node();
    world.run(20s);
    const std::size_t before = world.ledger.control_bytes + world.wires.bytes_sent;
    world.run(10s);
    return world.ledger.control_bytes + world.wires.bytes_sent - before;
  };
  const std::size_t at_first = quiet_traffic();
  {
    Storm storm{world, 3};
    world.run(10min);
    // How often one task restarts in that time depends on the seed and on the order of messages.
    for (int minute = 0; minute < 20 && world.ledger.decided.tasks.at("in/0").grant() <= 20; ++minute)
      world.run(1min);
    storm.calm();
    world.run(40s);
  }
  BOOST_TEST(world.ledger.decided.tasks.at("in/0").grant() > 20U);
  BOOST_TEST(quiet_traffic() < at_first * 5 / 4);
  BOOST_TEST(world.trace.flaw + world.disorder() == "");
  const auto is_decision = [](const auto& key) { return !key.first.starts_with("report/"); };
  // The leader, the manifest, the members and the tasks.
  BOOST_TEST(std::ranges::count_if(world.ledger.control_keys, is_decision) == 2 + 3 + 12);
  for (const auto& [key, bytes] : world.ledger.control_keys) BOOST_TEST(bytes < 1500U);
}

BOOST_AUTO_TEST_CASE(a_lone_idle_node_writes_and_sends_nothing) {
  World world{1};
  world.add_node();
  run_with_input(world, 5s);
  const std::size_t before = world.ledger.control_bytes;
  world.run(60s);
  BOOST_TEST(world.trace.flaw + world.disorder() == "");
  BOOST_TEST(world.ledger.control_bytes == before);
  BOOST_TEST(world.wires.bytes_sent == 0U);
}

BOOST_AUTO_TEST_CASE(work_per_node_falls_in_proportion) {
  World world{1, {.job = &jobs::idle_windows, .partitions = 24}};
  std::vector<Input> one_each(24, Input{"in"});
  for (std::int32_t key = 0; Input& input : one_each) input.key = key++;
  for (const std::size_t size : {1, 2, 4, 8}) {
    while (world.living().size() < size) world.add_node();
    world.run(10s);
    for (Node* node : world.living()) node->records_processed = 0;
    world.feed(one_each, 1s);
    world.run(2s);
    for (const Node* node : world.living()) BOOST_TEST(node->records_processed == 24 / size);
  }
}

BOOST_AUTO_TEST_CASE(a_node_that_can_work_is_kept_and_one_that_cannot_is_replaced_in_ten_seconds) {
  const std::vector<std::pair<bool, std::function<void(Node&)>>> strikes{
      {true, [](Node& node) { node.frozen_until = 1h; }},
      {true, [](Node& node) { node.cut_until = 1h; }},
      {true, [](Node& node) { node.cut_until = node.isolated_until = 1h; }},
      {false, [](Node& node) { node.isolated_until = 1h; }}};
  for (const auto& [is_replaced, strike] : strikes) {
    for (const bool coordinates : {true, false}) {
      World world{3};
      Node& victim = *start_three(world)[coordinates ? 0 : 2];
      strike(victim);
      run_with_input(world, 10s);
      const auto is_victims = [&](const auto& task) {
        return task.second.owner().starts_with("sim-millrace-" + victim.name + "-");
      };
      BOOST_TEST(std::ranges::none_of(world.ledger.decided.tasks, is_victims) == is_replaced,
                 world.trace.story());
      for (const auto& [name, task] : world.ledger.decided.tasks) BOOST_TEST(!task.owner().empty());
    }
  }
}

BOOST_AUTO_TEST_CASE(the_place_of_a_coordinator_that_leaves_with_its_deputy_is_taken_at_once) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    World world{seed};
    const std::vector<Node*> nodes = start_three(world);
    nodes[1]->member.send(&millrace::detail::Member::leave);
    while (nodes[1]->run_one()) {
    }
    nodes[1]->frozen_until = 1h;
    run_with_input(world, 200ms);
    const auto is_leaving = [](const auto& member) { return member.second.leaving(); };
    BOOST_REQUIRE(std::ranges::any_of(world.ledger.decided.members, is_leaving));
    nodes[0]->end();
    run_with_input(world, 1s);
    BOOST_TEST(world.ledger.decided.leader.node().name() == "n3", world.trace.story());
  }
}
