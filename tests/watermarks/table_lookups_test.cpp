// Stream-table joins in which one side passes through a repartition topic.
#include <boost/test/unit_test.hpp>
#include <random>

#include "millrace/millrace.hpp"
#include "replay.hpp"

namespace watermarks_test {
namespace {

struct LookupCase {
  Input input;
  /// For each stream record's value, the table's row at its time, or "none".
  std::map<string, string> expected;
};

/// Updates and deletions of the topic `rows`, mixed with records of `events` whose values begin with a row's
/// key.
LookupCase make_lookup_case() {
  std::mt19937 random{1};
  LookupCase result;
  std::map<string, string> rows;
  for (Timestamp time = 0; time < 600; ++time) {
    const string row_key = std::to_string(random() % 6);
    const string id = row_key + "-" + std::to_string(time);
    if (const auto action = random() % 10; action == 0) {
      rows.erase(row_key);
      result.input.push_back({"rows", {row_key, std::nullopt, time}});
    } else if (action < 4) {
      rows[row_key] = id;
      result.input.push_back({"rows", {row_key, id, time}});
    } else {
      result.expected[id] = rows.contains(row_key) ? rows[row_key] : "none";
      result.input.push_back({"events", {row_key, id, time}});
    }
  }
  return result;
}

void write_lookups(const TextStream& events, const Table<string, string>& rows) {
  events
      .left_join(rows, [](const string& id,
                          const std::optional<string>& row) { return std::pair{id, row.value_or("none")}; })
      .map([](const std::pair<string, string>& lookup) { return lookup; })
      .to("out");
}

void check_lookups(const Topology& topology, std::int32_t partition_count) {
  const auto [input, expected] = make_lookup_case();
  for (const auto& [seed, batch_records] : {std::pair{0U, 2048U}, {1U, 1U}, {2U, 7U}}) {
    BOOST_TEST_INFO_SCOPE("seed " << seed << ", " << partition_count << " partitions");
    TestDriver driver{topology,
                      {.partitions = partition_count, .batch_records = batch_records, .schedule_seed = seed}};
    replay(driver, input, 20);
    BOOST_TEST((read_table(driver, "out") == expected));
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(table_lookups)

BOOST_AUTO_TEST_CASE(a_repartitioned_stream_sees_the_rows_of_its_own_time) {
  Topology topology{"test"};
  // The first repartition spreads each row's events over all the upstream tasks.
  const TextStream events = topology.stream<string, string>("events")
                                .select_key([](const string& id) { return id; })
                                .repartition("spread")
                                .select_key([](const string& id) { return id.substr(0, 1); });
  write_lookups(events, topology.table<string, string>("rows"));
  for (const std::int32_t partition_count : {1, 4}) check_lookups(topology, partition_count);
}

BOOST_AUTO_TEST_CASE(a_stream_waits_for_a_repartitioned_table) {
  Topology topology{"test"};
  write_lookups(topology.stream<string, string>("events"),
                topology.stream<string, string>("rows").repartition("moved").to_table("moved-rows"));
  check_lookups(topology, 1);
}

BOOST_AUTO_TEST_CASE(a_stream_misses_no_row_of_an_aggregate_or_a_foreign_key_join) {
  Topology topology{"test"};
  const TextStream events = topology.stream<string, string>("events");
  const auto get_value = [](const string& value) { return value; };
  const auto counts = topology.stream<string, string>("clicks").group_by(get_value).count("counts");
  events.join(counts, [](const string& event, std::int64_t /*count*/) { return event; }, "a").to("counted");
  const auto pairs = topology.table<string, string>("left").foreign_key_join(
      topology.table<string, string>("right"), get_value, Concatenate{});
  events.join(pairs, Concatenate{}, "b").to("paired");

  Input input;
  for (int number = 0; number < 300; ++number) {
    const string key = std::to_string(number);
    const Timestamp time = Timestamp{10} * number;
    input.push_back({"clicks", {"source" + key, key, time}});
    input.push_back({"right", {"right" + key, "x", time}});
    input.push_back({"left", {key, "right" + key, time + 1}});
    input.push_back({"events", {key, key, time + 2}});
  }
  TestDriver driver{topology, {.partitions = 3, .batch_records = 16, .schedule_seed = 1}};
  replay(driver, input);
  BOOST_TEST(read_table(driver, "counted").size() == 300U);
  BOOST_TEST(read_table(driver, "paired").size() == 300U);
}

BOOST_AUTO_TEST_CASE(a_stream_with_older_timestamps_sees_the_rows_that_were_written_before_it) {
  Topology topology{"test"};
  write_lookups(select_same_key(topology.stream<string, string>("events")),
                topology.table<string, string>("rows"));
  TestDriver driver{topology, {.partitions = 2}};
  driver.write("rows", TextRecord{"a", "recent", 1'000'000});
  replay(driver, {{"events", {"a", "first", 1}}, {"events", {"a", "second", 2}}});
  BOOST_TEST(
      (read_table(driver, "out") == std::map<string, string>{{"first", "recent"}, {"second", "recent"}}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace watermarks_test
