// By default, a replay neither duplicates a record nor overwrites a newer row.
#include <array>

#include "tests/repair/desk.hpp"

using namespace millrace;
using namespace rig;

namespace {

using TextStream = Stream<std::string, std::string>;

struct ReplaySafetyFixture : Desk {
  ReplaySafetyFixture() { create("in", 1); }

  /// Adds the operator 'validate', which rejects the value "bad" until `is_fixed`.
  [[nodiscard]] TextStream add_validation(const TextStream& input) const {
    return input
        .peek([is_fixed = is_fixed](const std::string& /*key*/, const std::string& value) {
          if (!is_fixed && value == "bad") throw std::runtime_error{"rejected"};
        })
        .named("validate");
  }

  void run_until_idle(const std::function<void(const TextStream&)>& build,
                      const std::string& application = {}) {
    Topology topology{id};
    build(topology.stream<std::string, std::string>(topic("in")));
    Settings chosen = settings();
    chosen.application_id = application;
    chosen.dead_letter_topic = topic("letters");
    Node node{topology, chosen};
    node.start();
    node.wait_until_idle();
  }

  /// The replay must exit with 4, report `outcome` and write nothing to the input.
  void check_held(const Words& options, const std::string& outcome) {
    const Pairs before = read("in");
    const Result result = order("replay", options);
    BOOST_TEST(result.code == 4);
    BOOST_TEST(mentions(result.out, {outcome}));
    BOOST_TEST((read("in") == before));
  }

  bool is_fixed = false;
  Words append_to_input{"--append-to", topic("in")};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(replay_safety, ReplaySafetyFixture)

BOOST_AUTO_TEST_CASE(other_readers_of_an_input_get_no_duplicate_unless_the_topic_is_named) {
  const auto build = [&](const TextStream& input) { add_validation(input).to(topic("out")); };
  produce("in", {{"k", "bad"}});
  run_until_idle(build);
  check_held({}, "held: shared topic");
  BOOST_TEST(order("replay", {"--append-to", "typo"}).code == 2);
  BOOST_TEST(order("replay", append_to_input).code == 0);
  is_fixed = true;
  run_until_idle(build);
  BOOST_TEST((read("out") == Pairs{{"k", "bad"}}));
}

BOOST_AUTO_TEST_CASE(another_applications_letters_are_not_replayed) {
  produce("in", {{"k", "bad"}});
  run_until_idle([&](const TextStream& input) { add_validation(input).to(topic("other")); }, id + "-second");
  run_until_idle([&](const TextStream& input) { input.to(topic("out")); });
  const Result result = order("replay");
  BOOST_TEST(result.code == 0);
  BOOST_TEST(mentions(result.out, {"other application"}));
  BOOST_TEST(order("replay", append_to_input).code == 0);
  BOOST_TEST(read("in").size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_letter_without_an_application_header_is_held) {
  run_until_idle([&](const TextStream& input) { input.to(topic("out")); });
  const std::string headers = encode_headers({{"millrace.version", "1"},
                                              {"millrace.topic", topic("in")},
                                              {"millrace.partition", "0"},
                                              {"millrace.offset", "0"},
                                              {"millrace.index", "0"}});
  append(topic("letters"), 0, {{"k", "old", 1000, headers}});
  check_held({}, "held: unknown application");
  BOOST_TEST(order("replay", {"--append-to", topic("in"), "--unattributed"}).code == 0);
  BOOST_TEST(read("in").size() == 1U);
}

BOOST_AUTO_TEST_CASE(another_branch_gets_no_duplicate) {
  const auto build = [&](const TextStream& input) {
    const TextStream shuffled = input.repartition("shuffle");
    shuffled.to(topic("copy"));
    add_validation(shuffled).to(topic("out"));
  };
  produce("in", {{"k", "bad"}});
  run_until_idle(build);
  check_held({}, "held: partly processed");
  is_fixed = true;
  run_until_idle(build);
  BOOST_TEST(read("copy").size() == 1U);
  BOOST_TEST(order("replay", {"--allow-duplicates"}).code == 0);
  run_until_idle(build);
  BOOST_TEST(read("out").size() == 1U);
}

BOOST_AUTO_TEST_CASE(an_upstream_aggregate_does_not_count_twice) {
  produce("in", {{"k", "bad"}});
  run_until_idle([&](const TextStream& input) {
    const auto joined =
        input.repartition("shuffle").group_by_key().reduce(std::plus<std::string>{}, "joined");
    add_validation(joined.to_stream()).to(topic("out"));
  });
  check_held({}, "held: partly processed");
}

BOOST_AUTO_TEST_CASE(the_other_results_of_a_flat_map_are_not_repeated) {
  produce("in", {{"k", "bad"}});
  run_until_idle([&](const TextStream& input) {
    const auto expand = [](const std::string& value) { return std::vector<std::string>{"good", value}; };
    add_validation(input.repartition("shuffle").flat_map_values(expand)).to(topic("out"));
  });
  check_held({}, "held: partly processed");
}

BOOST_AUTO_TEST_CASE(a_record_without_any_effect_is_replayed_behind_a_repartition) {
  const auto build = [&](const TextStream& input) {
    const auto is_short = [](const std::string& /*key*/, const std::string& value) {
      return value.size() < 4;
    };
    const auto branches = input.repartition("shuffle").split(is_short);
    branches[1].to(topic("long"));
    const TextStream valid = add_validation(branches[0]);
    valid.to(topic("copy"));
    valid.to(topic("out"));
  };
  produce("in", {{"k", "bad"}});
  run_until_idle(build);
  BOOST_TEST(order("replay").code == 0);
  is_fixed = true;
  run_until_idle(build);
  BOOST_TEST((read("out") == Pairs{{"k", "bad"}}));
  BOOST_TEST((read("copy") == Pairs{{"k", "bad"}}));
}

BOOST_AUTO_TEST_CASE(a_newer_row_of_to_table_is_not_overwritten) {
  produce("in", {{"k", "bad"}, {"k", "newer"}});
  run_until_idle([&](const TextStream& input) {
    add_validation(input).repartition("shuffle").to_table().to(topic("out"));
  });
  check_held({}, "held: table update");
  check_held(append_to_input, "held: table update");
  // The input holds the table's rows, so a reset reads it from its start.
  BOOST_TEST(order("reset", {"--to-end", "--dry-run", "--json"}).at("/positions/0/to") == "0");
}

BOOST_AUTO_TEST_CASE(a_newer_row_of_a_compacted_output_is_not_overwritten) {
  log->create(std::array{TopicSpec{topic("out"), 1, Cleanup::compact}});
  produce("in", {{"k", "bad"}, {"k", "newer"}});
  run_until_idle(
      [&](const TextStream& input) { add_validation(input.repartition("shuffle")).to(topic("out")); });
  check_held({}, "held: table update");
}

BOOST_AUTO_TEST_SUITE_END()
