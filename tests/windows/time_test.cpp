#include <algorithm>
#include <random>

#include "rig.hpp"

namespace windows_test {
namespace {

template <class Windows>
Topology counting_finals(const Windows& windows, UntilWindowCloses until = {}) {
  Topology topology{"test"};
  show(count_in(topology, windows).filter([](std::int64_t count) { return count > 0; }).suppress(until));
  return topology;
}

Topology rate_limited(const UntilTimeLimit& until) {
  Topology topology{"test"};
  topology.table<string, string>("in").suppress(until).to("out");
  return topology;
}

/// Each input key has records over six hours, in order, but at a pace of its own, so that tasks which take
/// the same number of records are hours apart. The values are the keys to count by.
std::map<string, std::int64_t> enqueue_backlog(Rig& rig) {
  std::mt19937 random{1};
  std::map<string, std::int64_t> expected;
  std::set<std::int32_t> partitions;
  for (int number = 0; partitions.size() < 8; ++number) {
    const string key = "source-" + std::to_string(number);
    if (!partitions.insert(partition_for(key, 8)).second) continue;
    const Timestamp pace = 70'000 * static_cast<Timestamp>(partitions.size() * partitions.size());
    for (Timestamp time = 0; time < 6 * 3'600'000; time += pace) {
      const string word = "w" + std::to_string(random() % 20);
      const Timestamp start = time - (time % 60'000);
      rig.add(key, time, word);
      ++expected[word + "@" + std::to_string(start) + "-" + std::to_string(start + 60'000)];
    }
  }
  return expected;
}

void check_catching_up(bool repartitions_twice) {
  Topology topology{"test"};
  TextStream words = topology.stream<string, string>("in");
  if (repartitions_twice)
    words = words.select_key([](const string& word) { return word + "!"; }).repartition();
  show(Counts{words.group_by([](const string& word) { return word; })
                  .windowed_by(TumblingWindows{.size = 1min, .grace = 0s})
                  .count()});
  for (const auto& [seed, batch] : {std::pair{0U, 2048U}, {1U, 1U}, {2U, 3U}, {3U, 7U}, {4U, 50U}}) {
    BOOST_TEST_INFO_SCOPE("seed " << seed << ", batches of " << batch);
    Rig rig{topology, {.partitions = 8, .batch_records = batch, .schedule_seed = seed}};
    const auto expected = enqueue_backlog(rig);
    rig.run();
    std::map<string, std::int64_t> counts;
    for (const TextRecord& record : rig.read<string, string>("out"))
      counts[*record.key] = std::stoll(*record.value);
    BOOST_TEST(rig.dropped(DropReason::late) == 0U);
    BOOST_TEST((counts == expected));
  }
}

/// Every key is new, and each round is 100 ms.
std::size_t live_keys_after(const Topology& topology, int rounds) {
  Rig rig{topology};
  for (Timestamp time = 0; time < Timestamp{100} * rounds; time += 5) {
    rig.add("k" + std::to_string(time / 10), time);
    if (time % 100 == 95) rig.run();
    if (time % 1000 == 495) rig.restart();
  }
  return rig.live_changelog_keys();
}

void check_bounded(const Topology& topology) {
  const std::size_t after_short_run = live_keys_after(topology, 10);
  BOOST_TEST(after_short_run > 5U);
  BOOST_TEST(live_keys_after(topology, 100) <= after_short_run);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(suppress)

BOOST_AUTO_TEST_CASE(a_final_result_survives_a_restart_with_its_timestamp_and_headers) {
  Rig rig{counting_finals(TumblingWindows{.size = 10ms, .grace = 5ms})};
  rig.send("a", 3);
  rig.write("in", TextRecord{"a", "x", 2, {{"trace", "7"}}});
  BOOST_TEST(rig.send("b", 14) == "");
  rig.restart(false);
  rig.write("in", TextRecord{"b", "x", 15});
  BOOST_TEST(
      (rig.read<string, string>("out") == std::vector{TextRecord{"a@0-10", "2", 3, {{"trace", "7"}}}}));
}

BOOST_AUTO_TEST_CASE(a_sliding_window_has_one_final_result) {
  Rig rig{counting_finals(SlidingWindows{.size = 10ms, .grace = 0ms})};
  BOOST_TEST(rig.send("a", 20) == "a@10-20=1");
  rig.restart(false);
  BOOST_TEST(rig.send("a", 20) == "");
  BOOST_TEST(rig.dropped(DropReason::late) == 1U);
  BOOST_TEST(rig.send("b", 100) == "b@90-100=1");
}

BOOST_AUTO_TEST_CASE(a_record_that_would_change_a_final_session_is_late) {
  Rig rig{counting_finals(SessionWindows{.gap = 5ms, .grace = 0ms})};
  rig.send("a", 10);
  rig.send("a", 15);
  BOOST_TEST(rig.send("b", 20) == "a@10-15=2");
  BOOST_TEST(rig.send("a", 12, "inside") == "");
  BOOST_TEST(rig.send("a", 20, "after") == "");
  BOOST_TEST(rig.output("late") == "a=inside a=after");
  BOOST_TEST(rig.send("b", 100) == "b@20-20=1");
}

BOOST_AUTO_TEST_CASE(final_results_are_not_held_again) {
  Rig rig{counting_finals(TumblingWindows{.size = 10ms, .grace = 0ms, .emit = Emit::on_close})};
  rig.send("a", 1);
  BOOST_TEST(rig.send("a", 10) == "a@0-10=1");
}

BOOST_AUTO_TEST_CASE(a_time_limit_counts_from_the_first_update) {
  Rig rig{rate_limited({.limit = 10ms})};
  BOOST_TEST(rig.send("a", 0, "1") == "");
  BOOST_TEST(rig.send("a", 9, "2") == "");
  rig.restart(false);
  BOOST_TEST(rig.send("b", 10, std::nullopt) == "a=2");
  BOOST_TEST(rig.send("a", 20, "3") == "b=null");
}

BOOST_AUTO_TEST_CASE(a_full_buffer_emits_its_oldest_or_fails) {
  Rig early{rate_limited({.limit = 1h, .max_records = 2})};
  early.send("b", 1);
  early.send("a", 2);
  early.restart(false);
  BOOST_TEST(early.send("b", 3, "y") == "");
  BOOST_TEST(early.send("c", 4) == "b=y");

  Rig strict{rate_limited({.limit = 1h, .max_records = 1, .when_full = WhenFull::fail})};
  strict.send("a", 1);
  BOOST_CHECK_EXCEPTION(strict.send("b", 2), Error, says("max_records of 1"));

  Rig finals{counting_finals(TumblingWindows{.size = 10ms, .grace = 0ms}, {.max_records = 1})};
  finals.send("a", 1);
  BOOST_TEST(finals.send("b", 10) == "a@0-10=1");
  BOOST_CHECK_EXCEPTION(finals.send("c", 11), Error, says("max_records of 1"));
}

BOOST_AUTO_TEST_CASE(options_that_make_no_sense_are_refused) {
  BOOST_CHECK_EXCEPTION(rate_limited({.limit = -1s}), SetupError, says("limit must be"));
  BOOST_CHECK_EXCEPTION(rate_limited({.limit = 1s, .max_records = 0}), SetupError,
                        says("max_records must be"));
  Topology topology{"test"};
  const Counts read_back = topology.table<Windowed<string>, std::int64_t>("in");
  BOOST_CHECK_EXCEPTION(read_back.suppress(UntilWindowCloses{}), SetupError,
                        says("windowed aggregate upstream"));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(stream_time)

BOOST_AUTO_TEST_CASE(an_idle_timeout_closes_windows_across_a_restart) {
  const TumblingWindows windows{.size = 10s, .grace = 0s, .idle_timeout = 1min};
  TumblingWindows on_close = windows;
  on_close.emit = Emit::on_close;
  for (const Topology& topology : {counting(on_close), counting_finals(windows)}) {
    Rig rig{topology};
    rig.send("a", 1000);
    rig.advance(40s);
    rig.send("a", 2000);
    rig.advance(40s);
    rig.restart(false);
    rig.advance(19s);
    BOOST_TEST(rig.output() == "");
    rig.advance(1s);
    BOOST_TEST(rig.output() == "a@0-10000=2");
    rig.restart(false);
    BOOST_TEST(rig.send("a", 3000) == "");
    BOOST_TEST(rig.dropped(DropReason::late) == 1U);
  }
}

BOOST_AUTO_TEST_CASE(an_idle_timeout_closes_no_window_before_its_time) {
  Rig rig{counting(SessionWindows{.gap = 1min, .grace = 0s, .emit = Emit::on_close, .idle_timeout = 1s})};
  rig.send("a", 0);
  rig.advance(1min);
  BOOST_TEST(rig.output() == "");
  rig.advance(1ms);
  BOOST_TEST(rig.output() == "a@0-0=1");
}

BOOST_AUTO_TEST_CASE(an_idle_timeout_waits_for_input_that_is_not_read_yet) {
  Rig rig{counting(TumblingWindows{.size = 10s, .grace = 0s, .emit = Emit::on_close, .idle_timeout = 1s}),
          {.batch_records = 1}};
  rig.send("a", 0);
  for (int count = 0; count < 3; ++count) rig.add("a", 1);
  rig.advance(1h);
  rig.advance(1h);
  BOOST_TEST(rig.output() == "a@0-10000=4");
}

BOOST_AUTO_TEST_CASE(without_an_idle_timeout_the_wall_clock_closes_nothing) {
  Rig rig{counting_finals(TumblingWindows{.size = 10s, .grace = 0s})};
  rig.send("a", 0);
  rig.advance(100h);
  BOOST_TEST(rig.output() == "");
}

BOOST_AUTO_TEST_CASE(a_record_from_the_far_future_is_counted_and_closes_nothing) {
  const TumblingWindows windows{.size = 10ms, .grace = 0ms};
  Rig updates{counting(windows), {.guard_against_future = true}};
  BOOST_TEST(updates.send("a", 9'000'000) == "a@9000000-9000010=1");
  BOOST_TEST(updates.send("a", 5) == "a@0-10=1");

  Rig finals{counting_finals(windows), {.guard_against_future = true}};
  finals.send("a", 1);
  BOOST_TEST(finals.send("a", 9'000'000) == "");
  finals.send("a", 2);
  BOOST_TEST(finals.send("a", 10) == "a@0-10=2");
}

BOOST_AUTO_TEST_CASE(catching_up_behind_a_repartition_drops_nothing) { check_catching_up(false); }

BOOST_AUTO_TEST_CASE(catching_up_behind_two_repartitions_drops_nothing) { check_catching_up(true); }

BOOST_AUTO_TEST_CASE(a_repartition_holds_no_clock_that_it_does_not_feed) {
  Topology topology{"test"};
  const TextStream in = topology.stream<string, string>("in");
  show(Counts{in.group_by_key().windowed_by(TumblingWindows{.size = 10ms, .grace = 0ms}).count()});
  const TextStream beside = in.merge(topology.stream<string, string>("other").repartition());
  beside.group_by_key().windowed_by(TumblingWindows{.size = 10ms, .grace = 1s}).count("beside");
  for (const std::uint64_t seed : {0U, 1U, 2U, 3U}) {
    Rig rig{topology, {.schedule_seed = seed}};
    rig.add("a", 1, "x", "other");
    for (const Timestamp time : {5, 100, 6}) rig.add("a", time);
    BOOST_TEST(rig.output() == "a@0-10=1 a@100-110=1");
  }
}

BOOST_AUTO_TEST_CASE(a_run_ten_times_longer_holds_no_more_state) {
  check_bounded(counting(TumblingWindows{.size = 50ms, .grace = 10ms}));
  check_bounded(
      counting(HoppingWindows{.size = 50ms, .advance = 10ms, .grace = 10ms, .emit = Emit::on_close}));
  check_bounded(counting(SessionWindows{.gap = 20ms, .grace = 10ms, .emit = Emit::on_close}));
  check_bounded(counting_finals(SlidingWindows{.size = 20ms, .grace = 10ms}));
  check_bounded(counting_finals(SessionWindows{.gap = 20ms, .grace = 10ms}));
  check_bounded(rate_limited({.limit = 50ms}));
  Topology expiring{"test"};
  expiring.table<string, string>("in").expire_after(50ms);
  check_bounded(expiring);
}

BOOST_AUTO_TEST_CASE(copies_of_a_windowed_table_forget_expired_windows) {
  Topology topology{"test"};
  const Counts counts = count_in(topology, TumblingWindows{.size = 50ms, .grace = 10ms});
  const auto sum = [](std::int64_t left, std::int64_t right) { return left + right; };
  counts.materialize("copy");
  counts.join(counts.map_values(std::negate<std::int64_t>{}), sum, "tables");
  counts.to_stream().join(counts, sum, "stream");
  counts.group_by([](std::int64_t /*count*/) { return "all"; }).count("windows");
  check_bounded(topology);
}

BOOST_AUTO_TEST_CASE(a_foreign_key_join_forgets_a_left_window_after_its_last_result) {
  Topology topology{"test"};
  // A window of the key `k3` has no foreign key.
  const auto partner = [](const Windowed<string>& window, std::int64_t /*count*/) {
    return window.key == "k3" ? std::nullopt : std::optional<string>{"r"};
  };
  const auto pair = [](std::int64_t count, const std::optional<string>& right) {
    return std::to_string(count) + right.value_or("-");
  };
  show(count_in(topology, TumblingWindows{.size = 10ms, .grace = 0ms})
           .foreign_key_left_join(topology.table<string, string>("right"), partner, pair));
  check_bounded(topology);

  Rig rig{topology};
  rig.send("r", 0, "x", "right");
  rig.add("a", 1);
  rig.add("b", 500);
  BOOST_TEST(rig.output() == "a@0-10=1x b@500-510=1x");
  BOOST_TEST(rig.send("r", 501, "y", "right") == "b@500-510=1y");
}

BOOST_AUTO_TEST_CASE(a_foreign_key_join_keeps_a_right_window_for_a_day_after_it_expires) {
  Topology topology{"test"};
  const auto first_window = [](const string& key) { return Windowed<string>{key, 0, 10}; };
  const auto count = [](const string& /*key*/, std::int64_t right) { return right; };
  show(topology.table<string, string>("left").foreign_key_join(
      count_in(topology, TumblingWindows{.size = 10ms, .grace = 0ms}), first_window, count));
  Rig rig{topology};
  rig.send("a", 1);
  rig.send("b", 500);
  BOOST_TEST(rig.send("behind", 2, "a", "left") == "behind=1");
  rig.restart(false);
  rig.advance(24h);
  rig.send("b", 501);
  BOOST_TEST(rig.send("too late", 3, "a", "left") == "");
}

BOOST_AUTO_TEST_CASE(a_copy_keeps_a_window_for_as_long_as_it_can_change) {
  Topology topology{"test"};
  const auto windows =
      count_in(topology, TumblingWindows{.size = 10ms, .grace = 10ms}).group_by([](std::int64_t /*count*/) {
        return "all";
      });
  show(windows.count("windows"));
  Rig rig{topology};
  BOOST_TEST(rig.send("a", 0) == "all=1");
  BOOST_TEST(rig.send("b", 19) == "all=2");
  BOOST_TEST(rig.send("a", 9) == "all=2");
  BOOST_TEST(rig.send("b", 500) == "all=3");
}

BOOST_AUTO_TEST_CASE(a_store_holds_only_the_open_windows) {
  Rig rig{counting(TumblingWindows{.size = 10ms, .grace = 10ms})};
  for (Timestamp time = 0; time < 1000; time += 10) rig.send("k" + std::to_string(time), time);
  BOOST_TEST((rig.window_store<string, std::int64_t>("counts").all().size() == 2U));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace windows_test
