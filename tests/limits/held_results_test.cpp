#include <ranges>

#include "tests/limits/halts.hpp"

using namespace millrace;
using namespace rig;
using std::string;

namespace {

constexpr std::size_t result_bytes = 128 << 10;
// Far more than the cap on this process's memory.
const string endless = "1000000000";

/// With the least limit, which is 64 MiB.
struct Expanding : Rig {
  Expanding() { create("in", 1); }

  /// Turns each number into so many records, each with a key of its own.
  Stream<string, string> expanded() {
    return topology.stream<string, string>(topic("in")).flat_map_values([](const string& count) {
      return std::views::iota(0, std::stoi(count)) | std::views::transform([](int number) {
               return std::to_string(number) + string(result_bytes, 'x');
             });
    });
  }

  string run(const Pairs& input) {
    produce("in", input);
    Settings chosen = settings();
    chosen.memory = 128 << 20;
    Node node{topology, chosen};
    node.start();
    return halt_of(node);
  }

  [[nodiscard]] std::size_t written() const {
    std::size_t count = 0;
    scan("out", [&](const LogRecord& /*record*/) { ++count; });
    return count;
  }

  Topology topology{id};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(held_results, Expanding)

BOOST_AUTO_TEST_CASE(records_that_are_too_much_together_pass_and_one_that_is_alone_halts) {
  expanded().to(topic("out"));
  BOOST_TEST(mentions(run({{"k", "500"}, {"k", "30"}, {"k", endless}}),
                      {"offset 2", "limit of 64 MiB", "--memory"}));
  BOOST_TEST(written() == 530U);
}

BOOST_AUTO_TEST_CASE(changed_rows_count) {
  const auto rows = topology.stream<string, string>(topic("in")).flat_map_values([](const string& count) {
    return std::views::iota(0, std::stoi(count));
  });
  const auto kept = topology.key_value_store<string, string>("kept");
  rows.process_values<int>(
      [kept](const FixedKeyRecord<string, int>& record, ValueContext<string, int>& context) {
        context.store(kept).put(std::to_string(*record.value), string(result_bytes / 4, 'x'));
      },
      kept);
  BOOST_TEST(mentions(run({{"k", endless}}), {"offset 0", "limit of 64 MiB"}));
}

BOOST_AUTO_TEST_CASE(one_large_row_does_not_make_the_next_commits_rows_count_as_large) {
  topology.table<string, string>(topic("in")).materialize("rows");
  const auto node = start(topology, "a");
  produce("in", {{"large", string(900'000, 'x')}});
  node->wait_until_idle();
  Pairs small;
  for (int number = 0; number < 2000; ++number) small.emplace_back(std::to_string(number), "x");
  produce("in", small);
  node->wait_until_idle();
  BOOST_TEST(node->status().tasks.at(0).starts == 1U);
}

BOOST_AUTO_TEST_CASE(what_waits_at_a_merge_for_another_branch_counts) {
  const auto all = expanded();
  all.filter([](const string&, const string&) { return false; }).merge(all).foreach ([](const string&) {});
  BOOST_TEST(mentions(run({{"k", endless}}), {"offset 0", "limit of 64 MiB"}));
}

BOOST_AUTO_TEST_SUITE_END()
