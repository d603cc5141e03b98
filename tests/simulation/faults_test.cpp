// The replay of a seed, and the smallest case of single faults.
#include <boost/test/unit_test.hpp>

#include "millrace/cluster/query_codec.hpp"
#include "tests/simulation/world/results.hpp"
#include "tests/simulation/world/seed.hpp"

using namespace std::chrono_literals;
using namespace simulation;

namespace {

void check_results(World& world, const std::vector<Input>& input) {
  const std::string flaw = world.trace.flaw + world.disorder() +
                           difference(undisturbed_results(world.setup, input), results_of(world));
  BOOST_TEST(flaw.empty(), flaw << "\n" << world.trace.story());
}

/// Runs 100 records, over 10 s, on the world's nodes. `strike` is called in the middle.
void check_exact(World& world, const std::function<void()>& strike) {
  const std::vector<Input> input = make_input(*world.setup.job, 100, world.chaos);
  world.feed(input, 10s);
  world.run(5s);
  strike();
  world.run(8s);
  check_results(world, input);
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_seed_replays_exactly) {
  std::set<std::uint64_t> digests;
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    const Trace first = run_seed(seed).trace;
    const Trace second = run_seed(seed).trace;
    BOOST_TEST(first.story() == second.story());
    BOOST_TEST(first.digest == second.digest);
    digests.insert(first.digest);
  }
  BOOST_TEST(digests.size() == 10U);
}

BOOST_AUTO_TEST_CASE(a_node_that_may_not_write_stops_and_says_why) {
  for (const char* name : {"-control", "-positions", "-changelog", "-repartition", "copy", "-coordinator"}) {
    World world{1};
    world.ledger.forbidden = name;
    world.add_node();
    world.feed(make_input(*world.setup.job, 10, world.chaos), 1s);
    world.run(20s);
    BOOST_TEST(world.trace.flaw.starts_with("n1 has stopped: no permission for"), world.trace.story());
    BOOST_TEST(world.trace.flaw.contains(name));
  }
}

BOOST_AUTO_TEST_CASE(denials_that_pass_do_not_add_up) {
  World world{1};
  world.add_node();
  for (int denial = 0; denial < 4; ++denial) {
    world.run(6min);
    world.ledger.forbidden = "copy";
    world.write({"in"});
    for (const std::size_t lines = world.trace.lines.size(); world.trace.lines.size() == lines;) world.step();
    world.ledger.forbidden.clear();
  }
  world.run(5s);
  BOOST_TEST(world.trace.flaw == "");
  BOOST_TEST(world.ledger.copied["0"] == 4);
}

BOOST_AUTO_TEST_CASE(a_clock_that_is_set_back_is_no_silence) {
  World world{1, {.job = &jobs::idle_windows, .partitions = 1}};
  Node& node = world.add_node();
  check_exact(world, [&] { node.scheduler.set_wall_time(world.wall_time() - 60'000); });
}

BOOST_AUTO_TEST_CASE(a_commit_that_one_partition_shows_late_makes_no_record_late) {
  World world{1, {.job = &jobs::far_windows, .partitions = 2}};
  world.add_node();
  world.add_node();
  world.run(10s);
  std::vector<Input> input = make_input(*world.setup.job, 50, world.chaos);
  for (Input& record : input) record.key = 0;
  world.ledger.hold({"sim-millrace-first-repartition", 0}, 2s);
  world.feed(input, 1ms);
  world.run(5s);
  check_results(world, input);
}

BOOST_AUTO_TEST_CASE(a_stream_whose_end_is_read_late_outruns_neither_a_table_nor_a_sender) {
  for (const auto& [job, topic] :
       {std::pair{&jobs::joins, "in"}, {&jobs::windows, "sim-millrace-windows-repartition"}}) {
    World world{1, {.job = job, .partitions = 2}};
    world.ledger.slow_topic = topic;
    world.ledger.lagging_topic = "rates";
    world.add_node();
    world.run(2s);
    std::vector<Input> input = make_input(*job, 300, world.chaos);
    // Of two streams, either may be ahead.
    std::erase_if(input, [](const Input& record) { return record.topic == "other"; });
    world.feed(input, 3s);
    world.run(10s);
    check_results(world, input);
  }
}

// A task that is released closes an epoch while its last still waits. Both get one changelog
// offset, so a store that took them in two writes would lose the second to a crash.
BOOST_AUTO_TEST_CASE(epochs_of_one_transaction_reach_a_store_in_one_write) {
  World world{1, {.job = &jobs::idle_windows, .partitions = 1, .memory = 0}};
  Node& node = world.add_node();
  world.run(1s);
  const auto work = [&] {
    while (node.run_one()) {
    }
  };
  for (const std::int32_t key : {0, 1}) {
    world.write({"in", key});
    work();
  }
  node.member.send(&millrace::detail::Member::leave);
  work();
  BOOST_TEST(world.ledger.copied.empty());
  world.run(3s);
  BOOST_TEST(world.ledger.copied.size() == 2U);
  BOOST_TEST(world.trace.flaw == "");
}

BOOST_AUTO_TEST_CASE(a_reader_that_cannot_be_opened_halts_no_task) {
  World world{1};
  world.ledger.unreadable = "in";
  world.add_node();
  world.run(20s);
  check_exact(world, [&] { world.ledger.unreadable.clear(); });
}

BOOST_AUTO_TEST_CASE(a_task_that_failed_on_a_node_returns_there_in_time) {
  World world{1, {.job = &jobs::idle_windows}};
  Node& node = world.add_node();
  world.add_node();
  world.run(5s);
  node.throwing_until = world.now() + 10s;
  world.feed(make_input(*world.setup.job, 50, world.chaos), 1s);
  world.run(1min);
  BOOST_TEST(world.disorder() == "n1 lacks its share");
  world.run(2min);
  BOOST_TEST(world.disorder() == "");
}

BOOST_AUTO_TEST_CASE(a_node_that_wakes_after_it_was_replaced_answers_nothing_stale) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    World world{seed, {.partitions = 1}};
    Node& sleeper = world.add_node();
    world.write({"in", 1});
    world.run(2s);
    world.add_node();
    std::vector<int> row_counts;
    const auto ask = [&] {
      millrace::wire::Query query = millrace::detail::to_wire(millrace::detail::StoreQuery{});
      query.set_task("in/0");
      query.set_store("seen");
      sleeper.member.send(&millrace::detail::Member::query, query, Micros{1s},
                          millrace::detail::ReplyHandler{[&](const millrace::wire::Reply& reply) {
                            if (reply.error().empty()) row_counts.push_back(reply.rows_size());
                          }});
    };
    sleeper.frozen_until = world.now() + 15s;
    // It learns nothing of its fate, and has no input whose commit would fail.
    sleeper.cut_until = world.now() + 19s;
    world.write({"in", 2});
    world.run(14s);
    ask();
    world.run(4500ms);
    BOOST_TEST(row_counts.empty());
    world.run(10s);
    for (int tries = 0; row_counts.empty() && tries < 20; ++tries) {
      ask();
      world.run(2s);
    }
    BOOST_TEST(row_counts == std::vector{2});
  }
}
