#include <cstdint>
#include <map>
#include <random>
#include <span>

#include "tests/engine/text.hpp"

using millrace::DropReason;
using millrace::TestDriver;
using millrace::Topology;

namespace {

constexpr auto by_value = [](const Text& value) { return value; };
constexpr auto concatenate = [](const Text& left, const Text& right) { return left + right; };

Lines internal_topics(const TestDriver& driver) {
  Lines names = driver.topics();
  std::erase_if(names, [](const Text& name) {
    return !name.ends_with("-changelog") && !name.ends_with("-repartition");
  });
  std::ranges::sort(names);
  return names;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(tables)

BOOST_AUTO_TEST_CASE(updates_are_coalesced_unless_every_one_is_wanted) {
  Topology topology{"test"};
  topology.stream<Text, Text>("in").group_by(by_value).count().to("out");
  for (const bool every : {false, true}) {
    TestDriver driver{topology, {.keep_every_update = every}};
    for (const char* word : {"a", "b", "a"}) enqueue(driver, "in", "k", word);
    driver.run();
    check_lines(lines_of<std::int64_t>(driver, "out"),
                every ? Lines{"a=1", "b=1", "a=2"} : Lines{"a=2", "b=1"});
  }
}

BOOST_AUTO_TEST_CASE(updates_are_not_coalesced_where_that_would_change_a_table) {
  Topology topology{"test"};
  topology.stream<Text, Text>("in").group_by(by_value).count().to_stream().group_by_key().count("updates");
  TestDriver driver{topology};
  for (int i = 0; i < 3; ++i) enqueue(driver, "in", "k", "a");
  driver.run();
  BOOST_TEST((driver.store<Text, std::int64_t>("updates").get("a").value()) == 3);
}

BOOST_AUTO_TEST_CASE(an_aggregate_takes_the_highest_timestamp_and_a_null_deletes_it) {
  Topology topology{"test"};
  topology.stream<Text, Text>("in")
      .group_by_key()
      .aggregate("^",
                 [](const Text& value, const Text& so_far) {
                   return value == "end" ? std::nullopt : MaybeText{so_far + value};
                 })
      .to("out");
  TestDriver driver{topology};
  write(driver, "in", "k", "a", 9);
  write(driver, "in", "k", "b", 4);
  write(driver, "in", "k", std::nullopt, 20);
  write(driver, "in", std::nullopt, "c", 20);
  write(driver, "in", "k", "end", 5);
  write(driver, "in", "k", "d", 3);
  const std::vector<millrace::Record<Text, Text>> expected{
      {"k", "^a", 9}, {"k", "^ab", 9}, {"k", std::nullopt, 9}, {"k", "^d", 3}};
  BOOST_CHECK((driver.read<Text, Text>("out") == expected));
  BOOST_TEST(driver.dropped(DropReason::null_key) == 1U);
  BOOST_TEST(driver.dropped(DropReason::null_value) == 1U);
}

BOOST_AUTO_TEST_CASE(early_and_plain_aggregates_match_a_model_through_restarts) {
  Topology topology{"test"};
  const auto grouped = topology.stream<Text, std::int64_t>("in").group_by(
      [](std::int64_t number) { return std::to_string(number % 7); });
  grouped.reduce(millrace::commutative(std::plus<>{}), "early");
  grouped.reduce(std::plus<>{}, "plain", {.in_memory = true});
  grouped.aggregate(
      std::int64_t{0}, [](std::int64_t number, std::int64_t& sum) { sum += number; },
      millrace::commutative(std::plus<>{}), "merged");
  TestDriver driver{topology, {.partitions = 3, .batch_records = 5, .schedule_seed = 7}};
  std::mt19937_64 random{1};
  std::map<Text, std::int64_t> model;
  for (int round = 0; round < 8; ++round) {
    for (int i = 0; i < 40; ++i) {
      const auto number = static_cast<std::int64_t>(random() % 100);
      model[std::to_string(number % 7)] += number;
      driver.enqueue<Text, std::int64_t>("in", {std::to_string(i), number});
    }
    driver.run();
    driver.restart(round % 2 == 0);
  }
  for (const char* store : {"early", "plain", "merged"}) {
    const auto rows = driver.store<Text, std::int64_t>(store).all();
    BOOST_CHECK((std::map<Text, std::int64_t>{rows.begin(), rows.end()} == model));
  }
}

BOOST_AUTO_TEST_CASE(a_store_is_read_by_key_range_and_prefix_over_all_partitions) {
  Topology topology{"test"};
  topology.table<Text, Text>("in")
      .filter([](const Text& value) { return value != "hidden"; })
      .materialize("rows");
  TestDriver driver{topology, {.partitions = 4}};
  for (const char* key : {"b", "ab", "a", "c", "d"}) write(driver, "in", key, key);
  write(driver, "in", "c", std::nullopt);
  write(driver, "in", "d", "hidden");
  const auto rows = driver.store<Text, Text>("rows");
  using Rows = std::vector<std::pair<Text, Text>>;
  BOOST_CHECK(rows.get("ab") == "ab" && !rows.get("c") && !rows.get("d"));
  BOOST_CHECK((rows.prefix("a") == Rows{{"a", "a"}, {"ab", "ab"}}));
  BOOST_CHECK((rows.range("a", "z", {.reverse = true, .limit = 2}) == Rows{{"b", "b"}, {"ab", "ab"}}));
  check_error([&] { return driver.store<Text, std::int64_t>("rows"); }, {"'rows'", "string to string"});
  check_error([&] { return driver.store<Text, Text>("row"); }, {"'row'", "the stores are: rows"});
}

BOOST_AUTO_TEST_CASE(a_limit_gives_the_first_rows_of_many_partitions) {
  Topology topology{"test"};
  topology.table<Text, Text>("in").materialize("rows");
  TestDriver driver{topology, {.partitions = 37}};
  std::vector<std::pair<Text, Text>> written;
  for (int number = 100; number < 400; ++number) {
    written.emplace_back(std::to_string(number), "v");
    driver.enqueue<Text, Text>("in", {std::to_string(number), "v"});
  }
  driver.run();
  const auto rows = driver.store<Text, Text>("rows");
  BOOST_CHECK(rows.all() == written && !rows.get("absent"));
  for (const std::size_t limit : {0, 1, 20, 299}) {
    BOOST_CHECK(std::ranges::equal(rows.all({.limit = limit}), std::span{written}.first(limit)));
    const auto last = rows.all({.reverse = true, .limit = limit});
    BOOST_CHECK(last.size() == limit && std::equal(last.begin(), last.end(), written.rbegin()));
  }
}

BOOST_AUTO_TEST_CASE(a_repartition_topic_is_made_only_where_one_is_needed) {
  Topology topology{"app"};
  const auto in = topology.stream<Text, Text>("in");
  in.select_key(by_value).to("out");
  in.map_values(by_value).group_by_key().reduce(concatenate);
  in.select_key(by_value)
      .join(topology.table<Text, Text>("rows"), concatenate)
      .group_by_key()
      .count("joined");
  check_lines(internal_topics(TestDriver{topology}),
              {"app-millrace-in-join-rows-changelog", "app-millrace-in-join-rows-repartition",
               "app-millrace-in-reduce-changelog", "app-millrace-joined-changelog"});
}

BOOST_AUTO_TEST_CASE(a_stateless_step_renames_nothing) {
  const auto counting = [](bool filters) {
    Topology topology{"app"};
    const auto in = topology.stream<Text, Text>("in");
    (filters ? in.filter([](const Text& value) { return !value.empty(); }) : in)
        .group_by(by_value)
        .count()
        .to("out");
    return topology;
  };
  TestDriver driver{counting(false)};
  write(driver, "in", "k", "a");
  const Lines before = internal_topics(driver);
  driver.restart(counting(true));
  write(driver, "in", "k", "a");
  check_lines(internal_topics(driver), before);
  check_lines(lines_of<std::int64_t>(driver, "out"), {"a=1", "a=2"});
}

BOOST_AUTO_TEST_CASE(unnamed_stores_that_would_share_a_name_are_refused) {
  Topology topology{"app"};
  const auto in = topology.stream<Text, Text>("in");
  in.group_by_key().count();
  check_error([&] { in.group_by(by_value).count(); }, {"in-count", "name of its own"});
  check_error([&] { in.group_by_key().count("no spaces"); }, {"'no spaces'", "letters"});
  check_error([&] { topology.table<Text, Text>("in"); }, {"'in' has two sources"});
}

BOOST_AUTO_TEST_CASE(join_inputs_need_equal_partition_counts_and_a_repartition_adopts_its_partners) {
  const auto joining = [](bool repartitions) {
    Topology topology{"app"};
    const auto in = topology.stream<Text, Text>("in");
    (repartitions ? in.repartition() : in).join(topology.table<Text, Text>("rows"), concatenate).to("out");
    return topology;
  };
  const millrace::TestOptions unequal{.topics = {{"in", 5}, {"rows", 3}}};
  check_error([&] { return TestDriver{joining(false), unequal}; },
              {"'in' has 5", "'rows' has 3", "repartition()"});
  TestDriver driver{joining(true), unequal};
  for (const char* key : {"a", "b", "c", "d"}) write(driver, "rows", key, "!");
  for (const char* key : {"a", "b", "c", "d", "e"}) write(driver, "in", key, key);
  check_lines(lines_of(driver, "out"), {"a=a!", "b=b!", "c=c!", "d=d!"});
}

BOOST_AUTO_TEST_CASE(describe_shows_stages_stores_and_repartitions) {
  Topology topology{"word-count"};
  topology.stream<Text, Text>("lines").group_by(by_value).count("counts").to("word-counts");
  BOOST_TEST(topology.describe() == R"(Topology word-count
  Stage lines
    from lines: stream of lines -> select_key#1
    select_key#1: select_key -> combine#1
    combine#1: combine -> counts-repartition-sink
    counts-repartition-sink: writes the repartition topic counts
  Stage counts-repartition
    counts-repartition-source: reads the repartition topic counts -> counts
    counts: count, store counts (count, string to int64) -> to#1
    to#1: writes word-counts
)");
}

BOOST_AUTO_TEST_SUITE_END()
