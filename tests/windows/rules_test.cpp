#include <memory>

#include "rig.hpp"

namespace windows_test {
namespace {

const TestOptions every_update{.keep_every_update = true};

template <class Rows>
string listed(const Rows& rows) {
  std::ostringstream text;
  for (const auto& [window, value] : rows) text << window << '=' << value << ' ';
  return text.str();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(window_rules)

BOOST_AUTO_TEST_CASE(lateness_is_judged_in_the_order_of_arrival) {
  Rig rig{counting(TumblingWindows{.size = 10ms, .grace = 0ms})};
  for (const Timestamp time : {5, 100, 6}) rig.add("a", time, std::to_string(time));
  BOOST_TEST(rig.output() == "a@0-10=1 a@100-110=1");
  BOOST_TEST(rig.output("late") == "a=6");
  BOOST_TEST(rig.dropped(DropReason::late) == 1U);
}

BOOST_AUTO_TEST_CASE(a_window_takes_records_until_its_grace_ends) {
  Rig rig{counting(TumblingWindows{.size = 10ms, .grace = 5ms})};
  BOOST_TEST(rig.send("b", 14) == "b@10-20=1");
  BOOST_TEST(rig.send("a", 9, std::nullopt) == "a@0-10=1");
  BOOST_TEST(rig.send("b", 15) == "b@10-20=2");
  rig.restart(false);
  BOOST_TEST(rig.send("a", 9) == "");
  rig.write("in", TextRecord{std::nullopt, "x", 15});
  BOOST_TEST(rig.dropped(DropReason::null_key) == 1U);
}

BOOST_AUTO_TEST_CASE(a_record_can_enter_some_hops_and_miss_others) {
  Rig rig{counting(HoppingWindows{.size = 10ms, .advance = 4ms, .grace = 0ms})};
  BOOST_TEST(rig.send("a", 1) == "a@0-10=1");
  BOOST_TEST(rig.send("a", 13) == "a@4-14=1 a@8-18=1 a@12-22=1");
  BOOST_TEST(rig.send("a", 9) == "a@4-14=2 a@8-18=2");
  BOOST_TEST(rig.output("late") == "a=x");
  BOOST_TEST(rig.dropped(DropReason::late) == 1U);
}

BOOST_AUTO_TEST_CASE(sliding_windows_include_both_ends) {
  Rig rig{counting(SlidingWindows{.size = 10ms, .grace = 100ms}), every_update};
  BOOST_TEST(rig.send("a", 20) == "a@10-20=1");
  BOOST_TEST(rig.send("a", 30) == "a@21-31=1 a@20-30=2");
  BOOST_TEST(rig.send("a", 25) == "a@21-31=2 a@20-30=3 a@15-25=2 a@26-36=1");
  BOOST_TEST(rig.send("a", 25, std::nullopt) == "");
  BOOST_TEST(rig.dropped(DropReason::null_value) == 1U);
}

BOOST_AUTO_TEST_CASE(a_record_bridges_two_sessions) {
  Topology topology{"test"};
  const auto words = topology.stream<string, string>("in").group_by_key();
  const auto sentences = words.windowed_by(SessionWindows{.gap = 5ms, .grace = 1min})
                             .aggregate(
                                 "", [](const string& word, string& all) { all += word; },
                                 [](string& all, const string& other) { all += other; }, "sentences");
  show(sentences);
  Rig rig{topology, every_update};
  BOOST_TEST(rig.send("a", 20, "z") == "a@20-20=z");
  BOOST_TEST(rig.send("a", 10, "x") == "a@10-10=x");
  BOOST_TEST(rig.send("a", 15, "y") == "a@10-10=null a@20-20=null a@10-20=xzy");
  BOOST_TEST(rig.send("a", 26, "w") == "a@26-26=w");
}

BOOST_AUTO_TEST_CASE(a_session_that_is_merged_away_within_an_epoch_emits_nothing) {
  Rig rig{counting(SessionWindows{.gap = 5ms, .grace = 0ms})};
  for (const Timestamp time : {1, 2, 3}) rig.add("a", time);
  BOOST_TEST(rig.output() == "a@1-3=3");
  for (const Timestamp time : {2, 4, 5, 50}) rig.add("a", time);
  BOOST_TEST(rig.output() == "a@1-3=null a@1-5=6 a@50-50=1");
}

BOOST_AUTO_TEST_CASE(a_null_aggregate_deletes_its_window) {
  Topology topology{"test"};
  show(topology.stream<string, string>("in")
           .group_by_key()
           .windowed_by(HoppingWindows{.size = 10ms, .advance = 5ms, .grace = 0ms})
           .reduce([](const string& so_far, const string& value) {
             return value == "clear" ? std::nullopt : std::optional{so_far + value};
           }));
  Rig rig{topology};
  BOOST_TEST(rig.send("a", 6, "x") == "a@0-10=x a@5-15=x");
  BOOST_TEST(rig.send("a", 7, "clear") == "a@0-10=null a@5-15=null");
  BOOST_TEST(rig.send("a", 8, "y") == "a@0-10=y a@5-15=y");
}

BOOST_AUTO_TEST_CASE(values_that_can_only_be_moved_work_where_windows_do_not_overlap) {
  Topology topology{"test"};
  const auto totals =
      topology.stream<string, string>("in")
          .map_values([](const string& text) { return std::make_unique<int>(std::stoi(text)); })
          .group_by_key()
          .windowed_by(TumblingWindows{.size = 10ms, .grace = 0ms})
          .aggregate(0, [](std::unique_ptr<int> number, int total) { return total + *number; });
  show(totals);
  show(totals.late().map_values([](std::unique_ptr<int> number) { return *number; }), "late");
  Rig rig{topology};
  BOOST_TEST(rig.send("a", 10, "7") == "a@10-20=7");
  rig.send("a", 9, "3");
  BOOST_TEST(rig.output("late") == "a=3");
}

BOOST_AUTO_TEST_CASE(a_jump_in_time_emits_every_closed_window_once) {
  Rig rig{counting(HoppingWindows{.size = 10ms, .advance = 5ms, .grace = 2ms, .emit = Emit::on_close})};
  BOOST_TEST(rig.send("a", 7) == "");
  BOOST_TEST(rig.send("b", 11) == "");
  rig.restart(false);
  BOOST_TEST(rig.send("b", 12) == "a@0-10=1");
  BOOST_TEST(rig.send("c", 1'000'000) == "a@5-15=1 b@5-15=2 b@10-20=2");
  BOOST_TEST(rig.send("c", 1'000'001) == "");
}

BOOST_AUTO_TEST_CASE(timestamps_near_the_maximum_do_not_overflow) {
  const auto run = [](const Topology& topology) {
    Rig rig{topology};
    for (const Timestamp time : {end_of_time - 1, end_of_time}) rig.add("a", time);
    const string output = rig.output();
    BOOST_TEST(rig.dropped(DropReason::late) == 0U);
    BOOST_TEST(rig.send("a", 0) == "");
    return output;
  };
  const auto window = [](int start, int end, int count) {
    return "a@" + std::to_string(end_of_time - start) + "-" + std::to_string(end_of_time - end) + "=" +
           std::to_string(count);
  };
  BOOST_TEST(run(counting(TumblingWindows{.size = 10ms, .grace = 0ms})) == window(7, 0, 2));
  BOOST_TEST(run(counting(HoppingWindows{.size = 10ms, .advance = 5ms, .grace = 0ms})) ==
             window(7, 0, 2) + " " + window(2, 0, 2));
  BOOST_TEST(run(counting(SlidingWindows{.size = 10ms, .grace = 0ms})) ==
             window(11, 1, 1) + " " + window(0, 0, 1) + " " + window(10, 0, 2));
  BOOST_TEST(run(counting(SessionWindows{.gap = 10ms, .grace = 0ms})) == window(1, 0, 2));
}

BOOST_AUTO_TEST_CASE(options_that_make_no_sense_are_refused) {
  const auto refuses = [](const auto& windows, const string& why) {
    BOOST_CHECK_EXCEPTION(counting(windows), SetupError, says(why));
  };
  refuses(TumblingWindows{.size = 1s}, "grace must be given");
  refuses(TumblingWindows{.grace = 1s}, "size must be at least 1 ms");
  refuses(TumblingWindows{.size = 1s, .grace = -1s}, "grace must be at least 0 ms");
  refuses(TumblingWindows{.size = 1s, .grace = 1s, .retention = 1s}, "retention must be at least 2000 ms");
  refuses(HoppingWindows{.size = 1s, .grace = 0s}, "advance must be at least 1 ms");
  refuses(HoppingWindows{.size = 1s, .advance = 2s, .grace = 0s}, "to cover their advance");
  refuses(SlidingWindows{.size = 1s, .grace = 0s, .idle_timeout = -1s}, "idle_timeout must be");
  refuses(SessionWindows{.gap = -1s, .grace = 0s}, "gap must be");
}

BOOST_AUTO_TEST_CASE(keys_have_the_bytes_and_the_partitions_of_kafka_streams) {
  Topology topology{"test"};
  const auto grouped = topology.stream<string, string>("in").group_by_key();
  grouped.windowed_by(TumblingWindows{.size = 256ms, .grace = 0ms}).count().to("windows");
  grouped.windowed_by(SessionWindows{.gap = 5ms, .grace = 0ms}).count().to("sessions");
  Rig rig{topology, {.topics = {{"windows", 12}, {"sessions", 12}}}};
  const string key = "100:48069";
  rig.add(key, 257);
  rig.add(key, 258);
  rig.run();
  const string zeros(6, '\0');
  BOOST_TEST(
      (rig.read<string, std::int64_t>("windows", {}, 9).at(0).key == key + zeros + string{'\1', '\0'}));
  BOOST_TEST(
      (rig.read<string, std::int64_t>("sessions", {}, 9).at(0).key == key + zeros + "\1\2" + zeros + "\1\1"));

  const TimeWindowedSerde<string> windows{256ms};
  BOOST_TEST(windows.read("k" + zeros + "\1\1") == (Windowed<string>{"k", 257, 513}));
  BOOST_TEST(SessionWindowedSerde<string>{}.read(zeros + "\1\2" + zeros + "\1\1") ==
             (Windowed<string>{"", 257, 258}));
  BOOST_CHECK_THROW(static_cast<void>(windows.read("short")), FormatError);
}

BOOST_AUTO_TEST_CASE(windows_can_be_queried_for_their_retention) {
  Rig rig{counting(TumblingWindows{.size = 10ms, .grace = 0ms, .retention = 100ms}), {.partitions = 3}};
  for (const Timestamp time : {1, 2, 15, 25}) rig.add("a", time);
  rig.add("ab", 26);
  rig.run();
  const auto counts = rig.window_store<string, std::int64_t>("counts");
  BOOST_TEST(counts.get("a", 0).value() == 2);
  BOOST_TEST(!counts.get("ab", 0));
  BOOST_TEST(listed(counts.fetch("a")) == "a@0-10=2 a@10-20=1 a@20-30=1 ");
  BOOST_TEST(listed(counts.fetch("ab")) == "ab@20-30=1 ");
  BOOST_TEST(listed(counts.range("a", "b", {.from = 10, .to = 20})) == "a@10-20=1 a@20-30=1 ab@20-30=1 ");
  BOOST_TEST(listed(counts.all({}, {.reverse = true, .limit = 2})) == "ab@20-30=1 a@20-30=1 ");
  rig.send("a", 99);
  BOOST_TEST(counts.get("a", 0).has_value());
  rig.send("a", 100);
  BOOST_TEST(!counts.get("a", 0));
  BOOST_CHECK_THROW((rig.session_store<string, std::int64_t>("counts")), SetupError);
}

BOOST_AUTO_TEST_CASE(sessions_are_queried_by_overlap) {
  Rig rig{counting(SessionWindows{.gap = 5ms, .grace = 1s})};
  for (const Timestamp time : {10, 15, 30, 35, 50}) rig.add("a", time);
  rig.add("ab", 12);
  rig.run();
  const auto counts = rig.session_store<string, std::int64_t>("counts");
  BOOST_TEST(listed(counts.fetch("a", {.from = 15, .to = 30})) == "a@10-15=2 a@30-35=2 ");
  BOOST_TEST(listed(counts.fetch("a", {.to = 32}, {.reverse = true, .limit = 1})) == "a@30-35=2 ");
  BOOST_TEST(listed(counts.all({.from = 12, .to = 12})) == "a@10-15=2 ab@12-12=1 ");
  BOOST_TEST(counts.get("a", 30, 35).value() == 2);
  BOOST_TEST(!counts.get("a", 30, 34));
}

BOOST_AUTO_TEST_CASE(a_longer_grace_after_a_redeploy_reopens_no_window) {
  Rig rig{counting(TumblingWindows{.size = 10ms, .grace = 0ms})};
  rig.send("a", 5);
  rig.send("a", 25);
  rig.restart(counting(TumblingWindows{.size = 10ms, .grace = 1s}));
  BOOST_TEST(rig.send("a", 6) == "");
  rig.send("a", 500);
  BOOST_TEST(rig.send("a", 26) == "a@20-30=2");
}

BOOST_AUTO_TEST_CASE(windowed_tables_can_be_filtered_and_joined) {
  Topology topology{"test"};
  const TumblingWindows windows{.size = 10ms, .grace = 0ms};
  const Counts others = topology.stream<string, string>("other").group_by_key().windowed_by(windows).count();
  show(count_in(topology, windows)
           .filter([](std::int64_t count) { return count > 1; })
           .join(others, [](std::int64_t left, std::int64_t right) { return (10 * left) + right; }));
  Rig rig{topology, {.partitions = 3}};
  rig.send("a", 1, "x", "other");
  rig.send("a", 2);
  BOOST_TEST(rig.send("a", 3) == "a@0-10=21");
  BOOST_TEST(rig.send("a", 13, "x", "other") == "");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace windows_test
