// Topologies in which a backlog lets one path run far ahead of another.
#include <boost/test/unit_test.hpp>

#include "millrace/millrace.hpp"
#include "replay.hpp"

namespace watermarks_test {
namespace {

/// `count` records with distinct keys, `interval` ms apart. Each value is its key.
Input make_distinct_records(const string& topic, int count, Timestamp interval) {
  Input input;
  for (int number = 0; number < count; ++number) {
    const string key = std::to_string(number);
    input.push_back({topic, {key, key, number * interval}});
  }
  return input;
}

/// Holds every record of a stream until `release` is called, as a slow task would.
struct Gate {
  TextStream add_to(const TextStream& stream) {
    return stream.map_async<string>(
        [this](const string& value, const Reply<string>& reply) {
          if (is_open) return reply(value);
          pending.emplace_back(value, reply);
        },
        {.timeout = 100h});
  }

  void release() {
    is_open = true;
    for (const auto& [value, reply] : std::exchange(pending, {})) reply(value);
  }

  bool is_open = false;
  std::vector<std::pair<string, Reply<string>>> pending;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(backlog)

BOOST_AUTO_TEST_CASE(a_join_waits_for_a_repartition_that_its_own_stage_writes) {
  Topology topology{"test"};
  const TextStream orders = topology.stream<string, string>("orders");
  const TextStream validations = topology.stream<string, string>("validations");
  const JoinWindows windows{.before = 5min, .after = 5min, .grace = 0s};
  select_same_key(validations).join(orders, Concatenate{}, windows, "rekeyed").to("rekeyed");
  validations.filter([](const string& value) { return !value.empty(); })
      .join(orders, Concatenate{}, windows, "direct")
      .to("direct");

  Input input = make_distinct_records("orders", 3600, 1000);
  for (InputRecord validation : make_distinct_records("validations", 3600, 1000)) {
    validation.record.timestamp += 10;
    input.push_back(validation);
  }
  TestDriver driver{topology};
  replay(driver, input);
  BOOST_TEST(driver.dropped(DropReason::late) == 0U);
  BOOST_TEST(read_table(driver, "rekeyed").size() == 3600U);
  BOOST_TEST(read_table(driver, "direct").size() == 3600U);
}

BOOST_AUTO_TEST_CASE(a_stream_joins_a_rekeyed_copy_of_itself_after_an_outage) {
  Topology topology{"test"};
  const TextStream in = topology.stream<string, string>("in");
  const auto get_next_key = [](const string& value) { return std::to_string(std::stoi(value) + 1); };
  in.join(in.select_key(get_next_key), Concatenate{}, {.before = 1s, .after = 1s, .grace = 10s}).to("out");
  TestDriver driver{topology, {.partitions = 4}};
  replay(driver, make_distinct_records("in", 6001, 10), 20);
  BOOST_TEST(driver.dropped(DropReason::late) == 0U);
  BOOST_TEST(read_table(driver, "out").size() == 6000U);
}

BOOST_AUTO_TEST_CASE(windows_after_a_foreign_key_join_count_every_row) {
  Topology topology{"test"};
  const auto get_customer = [](const string& order) { return std::to_string(std::stoi(order) % 10); };
  const TextStream joined =
      topology.table<string, string>("orders")
          .foreign_key_join(topology.table<string, string>("customers"), get_customer,
                            [](const string& /*order*/, const string& customer) { return customer; })
          .to_stream();
  write_counts(
      count_by_key(joined.select_key([](const string& customer) { return customer; }), 10s, "counts"));
  for (const std::uint64_t seed : {0U, 1U, 2U}) {
    TestDriver driver{topology, {.partitions = 4, .batch_records = 100, .schedule_seed = seed}};
    replay(driver, make_distinct_records("customers", 10, 0));
    replay(driver, make_distinct_records("orders", 6000, 10), 20);
    BOOST_TEST(driver.dropped(DropReason::late) == 0U);
    BOOST_TEST(sum_counts(driver) == 6000);
  }
}

BOOST_AUTO_TEST_CASE(a_join_waits_for_a_task_two_repartitions_upstream) {
  Gate gate;
  Topology topology{"test"};
  const TextStream distant = gate.add_to(topology.stream<string, string>("distant")).repartition("first");
  select_same_key(distant)
      .join(topology.stream<string, string>("near"), Concatenate{}, {.before = 1s, .after = 1s, .grace = 0s})
      .to("out");
  TestDriver driver{topology, {.patience = 0ms}};
  replay(driver, {{"distant", {"a", "1", 1000}}, {"near", {"a", "2", 1000}}, {"near", {"b", "3", 60'000}}});
  gate.release();
  driver.run();
  BOOST_TEST(read_table(driver, "out")["a"] == "1+2");
}

BOOST_AUTO_TEST_CASE(windows_wait_for_the_final_results_that_a_quiet_partition_still_holds) {
  for (const Emit emit : {Emit::on_close, Emit::on_update}) {
    Topology topology{"test"};
    const WindowCounts finals = topology.stream<string, string>("in")
                                    .group_by_key()
                                    .windowed_by(TumblingWindows{.size = 10s, .grace = 0s, .emit = emit})
                                    .count("first")
                                    .suppress(UntilWindowCloses{});
    const auto get_constant_key = [](const string& /*count*/) { return string{"all"}; };
    write_counts(count_by_key(unwrap_windows(finals).select_key(get_constant_key), 3s, "second"));

    const string quiet = find_key_in(0, 2);
    const string busy = find_key_in(1, 2);
    TestDriver driver{topology, {.partitions = 2}};
    driver.write("in", TextRecord{quiet, "x", 1000});
    for (Timestamp time = 5000; time < 100'000; time += 10'000)
      driver.write("in", TextRecord{busy, "x", time});
    driver.restart(false);
    driver.write("in", TextRecord{quiet, "x", 100'000});
    BOOST_TEST(driver.dropped(DropReason::late) == 0U);
    BOOST_TEST(sum_counts(driver) == 10);
  }
}

BOOST_AUTO_TEST_CASE(windows_after_final_results_close_once_those_have_passed) {
  Topology topology{"test"};
  const auto count_finals = [](const TextStream& stream, std::chrono::milliseconds size, const string& name) {
    return stream.group_by_key()
        .windowed_by(TumblingWindows{.size = size, .grace = 0s, .emit = Emit::on_close})
        .count(name);
  };
  const WindowCounts seconds = count_finals(topology.stream<string, string>("in"), 1s, "seconds");
  write_counts(count_finals(unwrap_windows(seconds), 10s, "tens"));
  TestDriver driver{topology};
  for (Timestamp time = 0; time <= 11'000; time += 500) driver.write("in", TextRecord{"a", "x", time});
  BOOST_TEST(read_table(driver, "out")["a@0-10000"] == "10");
}

BOOST_AUTO_TEST_CASE(an_idle_timeout_waits_for_an_upstream_task_with_unread_input) {
  Gate gate;
  gate.is_open = true;
  Topology topology{"test"};
  write_counts(
      select_same_key(gate.add_to(topology.stream<string, string>("in")))
          .group_by_key()
          .windowed_by(TumblingWindows{.size = 10s, .grace = 0s, .emit = Emit::on_close, .idle_timeout = 1s})
          .count());
  TestDriver driver{topology, {.patience = 0ms}};
  driver.write("in", TextRecord{"a", "x", 1});
  gate.is_open = false;
  driver.write("in", TextRecord{"a", "x", 2});
  driver.advance(1h);
  gate.release();
  driver.advance(1h);
  BOOST_TEST(read_table(driver, "out")["a@0-10000"] == "2");
}

BOOST_AUTO_TEST_CASE(a_foreign_key_join_keeps_a_right_window_while_left_rows_are_behind) {
  Gate gate;
  Topology topology{"test"};
  const auto get_first_window = [](const string& key) { return Windowed<string>{key, 0, 10}; };
  const auto format_count = [](const string& /*left*/, std::int64_t count) { return std::to_string(count); };
  gate.add_to(topology.stream<string, string>("left"))
      .to_table("left-rows")
      .foreign_key_join(count_by_key(topology.stream<string, string>("right"), 10ms, "counts"),
                        get_first_window, format_count)
      .to("out");
  TestDriver driver{topology, {.patience = 0ms}};
  replay(driver, {{"right", {"a", "x", 1}}, {"left", {"row", "a", 2}}, {"right", {"b", "x", 500}}});
  driver.advance(25h);
  driver.write("right", TextRecord{"b", "x", 501});
  gate.release();
  driver.run();
  BOOST_TEST(read_table(driver, "out")["row"] == "1");
}

BOOST_AUTO_TEST_CASE(stream_time_does_not_move_back_when_a_restart_finds_an_older_input) {
  bool is_failing = false;
  const auto forward_stream_time = [&](const TextRecord& record, ProcessorContext<string, string>& context) {
    if (is_failing) throw std::runtime_error{"the record stays unprocessed until the restart"};
    context.forward(record.key, std::to_string(context.stream_time()));
  };
  Topology topology{"test"};
  topology.stream<string, string>("new")
      .merge(topology.stream<string, string>("old"))
      .process<string, string>(forward_stream_time)
      .to("out");
  TestDriver driver{topology};
  driver.write("new", TextRecord{"a", "x", 100});
  is_failing = true;
  BOOST_CHECK_THROW(driver.write("old", TextRecord{"b", "x", 1}), Error);
  is_failing = false;
  driver.restart();
  BOOST_TEST(read_table(driver, "out")["b"] == "100");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace watermarks_test
