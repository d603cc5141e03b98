#include <boost/test/unit_test.hpp>

#include "random_topology.hpp"

namespace watermarks_test {
namespace {

using CountsByTopic = std::map<string, std::map<string, string>>;

/// Fails the test if a record is dropped as late. The driver restarts once, halfway through the input.
CountsByTopic run_without_late_records(const RandomTopology& random, const Input& input,
                                       const TestOptions& options, std::size_t live_count) {
  BOOST_TEST_INFO_SCOPE(live_count << " live records, batches of " << options.batch_records);
  TestDriver driver{random.topology, options};
  const auto middle = input.begin() + static_cast<std::ptrdiff_t>(live_count / 2);
  replay(driver, {input.begin(), middle}, live_count);
  driver.restart(options.schedule_seed % 2 == 0);
  replay(driver, {middle, input.end()}, live_count / 2);
  BOOST_TEST(driver.dropped(DropReason::late) == 0U);
  CountsByTopic counts;
  for (const string& topic : random.deterministic_topics) counts[topic] = read_table(driver, topic);
  return counts;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(random_topologies)

// To try other seeds: test-watermarks --run_test=random_topologies -- FIRST LAST
BOOST_AUTO_TEST_CASE(ordered_input_is_never_late_whether_live_or_as_a_backlog) {
  const auto& suite = boost::unit_test::framework::master_test_suite();
  const std::uint64_t first_seed = suite.argc == 3 ? std::stoull(suite.argv[1]) : 1;
  const std::uint64_t last_seed = suite.argc == 3 ? std::stoull(suite.argv[2]) : 120;
  for (std::uint64_t seed = first_seed; seed <= last_seed; ++seed) {
    const RandomTopology random{seed};
    const Input input = make_random_input(seed);
    TestOptions options{.partitions = static_cast<std::int32_t>(1 + seed % 4), .schedule_seed = seed};
    BOOST_TEST_INFO_SCOPE("seed " << seed << ", " << options.partitions
                                  << " partitions:" << random.description);

    const CountsByTopic live = run_without_late_records(random, input, options, input.size());
    for (const auto& [batch_records, live_count] : {std::pair{2048U, 0U}, {1U, 0U}, {5U, 10U}}) {
      options.batch_records = batch_records;
      ++options.schedule_seed;
      BOOST_TEST((run_without_late_records(random, input, options, live_count) == live));
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace watermarks_test
