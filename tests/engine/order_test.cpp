#include <atomic>
#include <random>
#include <ranges>

#include "tests/engine/text.hpp"

using millrace::TestDriver;
using millrace::TestOptions;
using millrace::Topology;

namespace {

using Texts = millrace::Stream<Text, Text>;

Texts suffixed(const Texts& stream, const Text& suffix) {
  return stream.map_values([suffix](const Text& value) { return value + suffix; });
}

Texts repeated(const Texts& stream, int times) {
  return stream.flat_map_values([times](const Text& value) {
    Lines copies;
    for (int i = 0; i < times; ++i) copies.push_back(value + static_cast<char>('a' + i));
    return copies;
  });
}

/// A random graph of forks and merges, beside a plain depth-first model of it.
struct RandomGraph {
  struct Step {
    int copies = 0;
    std::vector<std::size_t> children{};
    bool writes = false;
  };

  explicit RandomGraph(std::uint64_t seed) {
    std::mt19937_64 random{seed};
    std::vector<Texts> streams{topology.stream<Text, Text>("in")};
    steps.emplace_back();
    while (steps.size() < 10) {
      const std::size_t parent = random() % steps.size();
      steps[parent].children.push_back(steps.size());
      Step step;
      if (const auto kind = random() % 4; kind == 0) {
        const std::size_t other = random() % steps.size();
        steps[other].children.push_back(steps.size());
        streams.push_back(streams[parent].merge(streams[other]));
      } else {
        step.copies = static_cast<int>(kind);
        streams.push_back(repeated(streams[parent], step.copies));
      }
      step.writes = random() % 2 == 0 || steps.size() == 9;
      if (step.writes) suffixed(streams.back(), std::to_string(steps.size())).to("out");
      steps.push_back(step);
    }
  }

  void expect(std::size_t at, const Text& input, Lines& out) const {
    for (int i = 0; i < std::max(1, steps[at].copies); ++i) {
      const Text value = steps[at].copies == 0 ? input : input + static_cast<char>('a' + i);
      if (steps[at].writes) out.push_back("k=" + value + std::to_string(at));
      for (const std::size_t child : steps[at].children) expect(child, value, out);
    }
  }

  Topology topology{"test"};
  std::vector<Step> steps;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(order)

BOOST_AUTO_TEST_CASE(a_fork_and_a_merge_keep_depth_first_order) {
  Topology topology{"test"};
  const auto parts = topology.stream<Text, Text>("in").flat_map_values(
      [](const Text& /*value*/) { return Lines{"1", "2"}; });
  const auto left = suffixed(parts, "a");
  suffixed(parts, "b").merge(left).to("out");
  TestDriver driver{topology};
  write(driver, "in", "k", "v");
  check_lines(lines_of(driver, "out"), {"k=1a", "k=1b", "k=2a", "k=2b"});
}

BOOST_AUTO_TEST_CASE(random_graphs_match_a_depth_first_model) {
  for (std::uint64_t seed = 1; seed <= 60; ++seed) {
    const RandomGraph graph{seed};
    TestDriver driver{
        graph.topology,
        {.batch_records = 1 + (seed % 7), .schedule_seed = seed, .threads = seed % 5 == 0 ? 3U : 0U}};
    Lines expected;
    for (int record = 0; record < 12; ++record) {
      enqueue(driver, "in", "k", std::to_string(record));
      graph.expect(0, std::to_string(record), expected);
    }
    driver.run();
    BOOST_TEST_CONTEXT("seed " << seed) { check_lines(lines_of(driver, "out"), expected); }
  }
}

BOOST_AUTO_TEST_CASE(inputs_are_merged_by_timestamp_and_a_table_wins_a_tie) {
  Topology topology{"test"};
  const auto events = topology.stream<Text, Text>("events");
  events
      .left_join(topology.table<Text, Text>("rows"),
                 [](const Text& value, const MaybeText& row) { return value + row.value_or("?"); })
      .to("out");
  for (const std::size_t batch : {1U, 2U, 100U}) {
    TestDriver driver{topology, {.batch_records = batch, .schedule_seed = batch}};
    for (const int time : {1, 2, 3, 5, 7}) enqueue(driver, "events", "k", std::to_string(time), time);
    enqueue(driver, "rows", "k", "a", 2);
    enqueue(driver, "rows", "k", "b", 4);
    enqueue(driver, "rows", "k", std::nullopt, 6);
    driver.run();
    check_lines(lines_of(driver, "out"), {"k=1?", "k=2a", "k=3a", "k=5b", "k=7?"});
  }
}

BOOST_AUTO_TEST_CASE(one_record_becomes_many_without_running_ahead) {
  constexpr std::int64_t total = 200'000;
  std::int64_t made = 0;
  std::int64_t consumed = 0;
  std::int64_t widest_gap = 0;
  Topology topology{"test"};
  topology.stream<Text, Text>("in")
      .flat_map_values([&](const Text& /*value*/) {
        return std::views::iota(std::int64_t{0}, total) |
               std::views::transform([&](std::int64_t number) { return made = number; });
      })
      .foreach ([&](std::int64_t /*number*/) { widest_gap = std::max(widest_gap, made - consumed++); });
  TestDriver driver{topology};
  write(driver, "in", "k", "v");
  BOOST_TEST(consumed == total);
  BOOST_TEST(widest_gap < total / 10);
}

BOOST_AUTO_TEST_CASE(a_merge_that_awaits_a_silent_branch_does_not_deadlock) {
  constexpr std::int64_t total = 50'000;
  std::atomic<std::int64_t> seen = 0;
  Topology topology{"test"};
  const auto many = topology.stream<Text, Text>("in").flat_map_values(
      [&](const Text& /*value*/) { return std::views::iota(std::int64_t{0}, total); });
  many.merge(many.filter([](std::int64_t /*number*/) { return false; })).foreach ([&](std::int64_t number) {
    if (number == seen % total) ++seen;
  });
  for (const TestOptions& options : {TestOptions{}, TestOptions{.threads = 2}}) {
    TestDriver driver{topology, options};
    write(driver, "in", "k", "v");
  }
  BOOST_TEST(seen == 2 * total);
}

BOOST_AUTO_TEST_SUITE_END()
