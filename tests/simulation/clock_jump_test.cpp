#include <boost/test/unit_test.hpp>

#include "tests/simulation/world/results.hpp"

using namespace std::chrono_literals;
using namespace simulation;

BOOST_AUTO_TEST_CASE(a_wall_clock_that_jumps_ahead_does_not_lengthen_an_idle_period) {
  World world{1, {.job = &jobs::idle_windows, .partitions = 1}};
  Node& node = world.add_node();
  const std::vector<Input> input{{"in", 0, 0, 0}, {"in", 0, 1, 30'000}, {"in", 0, 2, 31'000}};
  world.write(input[0]);
  world.run(3s);
  node.scheduler.set_wall_time(node.scheduler.wall_time() + 3'600'000);
  // The idle timeout of 10 s fires, and must move stream time by no more than the time that has passed.
  world.run(12s);
  world.write(input[1]);
  world.write(input[2]);
  world.run(3s);
  BOOST_TEST(difference(undisturbed_results(world.setup, input), results_of(world)) == "");
}
