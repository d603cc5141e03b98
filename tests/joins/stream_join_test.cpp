#include <algorithm>
#include <filesystem>
#include <random>

#include "examples/unpaid_orders.hpp"
#include "rig.hpp"

namespace joins {
namespace {

using millrace::end_of_time;
using millrace::JoinWindows;

BOOST_FIXTURE_TEST_SUITE(stream_join, Fixture)

BOOST_AUTO_TEST_CASE(both_ends_of_the_window_match_and_the_later_time_wins) {
  stream("left").join(stream("right"), Pair{}, {.before = 2ms, .after = 5ms, .grace = 1s}).to("out");
  Rig rig{topology};
  BOOST_TEST(rig.left("a", "L", 10) == "");
  BOOST_TEST(rig.right("a", "early", 7) == "");
  BOOST_TEST(rig.right("a", "first", 8) == "a:L+first@10");
  BOOST_TEST(rig.right("a", "last", 15) == "a:L+last@15");
  BOOST_TEST(rig.right("a", "past", 16) == "");
  BOOST_TEST(rig.right("ab", "other", 10) == "");
  BOOST_TEST(rig.left("a", "M", 10) == "a:M+first@10 a:M+last@15");
  BOOST_TEST(rig.right("a", "both", 10) == "a:L+both@10 a:M+both@10");
  BOOST_TEST(rig.dropped(DropReason::late) == 0U);
}

BOOST_AUTO_TEST_CASE(a_window_of_no_width_joins_equal_timestamps) {
  stream("left").join(stream("right"), Pair{}, {.grace = 0ms}).to("out");
  Rig rig{topology};
  rig.left("a", "L", 10);
  BOOST_TEST(rig.right("a", "R", 10) == "a:L+R@10");
  BOOST_TEST(rig.dropped(DropReason::late) == 0U);
}

BOOST_AUTO_TEST_CASE(a_self_join_pairs_a_record_with_itself_once) {
  const auto both = stream("left");
  both.join(both, Pair{}, {.before = 5ms, .after = 5ms, .grace = 0ms}).to("out");
  Rig rig{topology};
  BOOST_TEST(rig.left("a", "1", 1) == "a:1+1@1");
  BOOST_TEST(rig.left("a", "2", 2) == "a:2+1@2 a:1+2@2 a:2+2@2");
}

BOOST_AUTO_TEST_CASE(the_stream_that_was_made_first_gets_a_tables_update_first) {
  const auto rows = table("left");
  const auto first = rows.to_stream();
  rows.to_stream().left_join(first, Pair{}, {.before = 5ms, .after = 5ms, .grace = 0ms}).to("out");
  Rig rig{topology};
  rig.left("a", "1", 1);
  BOOST_TEST(rig.left("a", "2", 2) == "a:1+2@2 a:2+1@2 a:2+2@2");
}

BOOST_AUTO_TEST_CASE(nulls_are_counted_except_a_null_key_on_an_outer_side) {
  stream("left").left_join(stream("right"), Pair{}, {.after = 5ms, .grace = 0ms}).to("out");
  Rig rig{topology};
  BOOST_TEST(rig.left(null, "L", 1) == "null:L+null@1");
  BOOST_TEST(rig.right(null, "R", 1) == "");
  BOOST_TEST(rig.left("a", null, 1) == "");
  BOOST_TEST(rig.dropped(DropReason::null_key) == 1U);
  BOOST_TEST(rig.dropped(DropReason::null_value) == 1U);
}

// Kafka Streams often holds it for longer.
BOOST_AUTO_TEST_CASE(an_unmatched_record_comes_out_with_the_first_record_that_closes_its_window) {
  stream("left").outer_join(stream("right"), Pair{}, {.before = 2ms, .after = 20ms, .grace = 3ms}).to("out");
  Rig rig{topology};
  rig.left("a", "L", 0);
  rig.right("b", "R", 1);
  BOOST_TEST(rig.left("c", "6", 6) == "");
  BOOST_TEST(rig.right("c", "7", 7) == "b:null+R@1 c:6+7@7");
  BOOST_TEST(rig.left("d", "23", 23) == "");
  BOOST_TEST(rig.left("d", "24", 24) == "a:L+null@0");
}

BOOST_AUTO_TEST_CASE(a_held_record_keeps_its_headers_across_a_restart) {
  stream("left").left_join(stream("right"), Pair{}, {.after = 5ms, .grace = 0ms}).to("out");
  Rig rig{topology};
  rig.write("left", TextRecord{"a", "L", 0, {{"trace", "1"}}});
  rig.restart(false);
  rig.write("left", TextRecord{"b", "M", 100, {{"trace", "2"}}});
  const std::vector<TextRecord> expected{{"a", "L+null", 0, {{"trace", "1"}}}};
  BOOST_CHECK((rig.read<std::string, std::string>("out") == expected));
}

BOOST_AUTO_TEST_CASE(late_records_are_counted_and_offered) {
  const auto joined =
      stream("left").join(stream("right"), Pair{}, {.before = 5ms, .after = 5ms, .grace = 2ms});
  joined.to("out");
  joined.late_left().to("late-left");
  joined.late_right().to("late-right");
  Rig rig{topology};
  rig.left("a", "now", 100);
  rig.left("b", "on time", 93);
  rig.left("b", "closed", 92);
  rig.right("b", "old", 3);
  BOOST_TEST(rig.right("b", "still joins", 89) == "b:closed+still joins@92 b:on time+still joins@93");
  BOOST_TEST(rig.output("late-left") == "b:closed@92");
  BOOST_TEST(rig.output("late-right") == "b:old@3 b:still joins@89");
  BOOST_TEST(rig.dropped(DropReason::late) == 3U);
}

// Whatever the disorder, a pair is either joined or one of its records is reported.
BOOST_AUTO_TEST_CASE(no_pair_is_lost_silently) {
  for (unsigned seed = 1; seed <= 24; ++seed) {
    std::mt19937 random{seed};
    const auto draw = [&](unsigned below) { return static_cast<Timestamp>(random() % below); };
    const JoinWindows windows{milliseconds{draw(3)}, milliseconds{draw(4)}, milliseconds{draw(2)}};
    Fixture fresh;
    const auto joined = fresh.stream("left").join(fresh.stream("right"), Pair{}, windows);
    joined.map([](const std::string& pair) { return std::pair{pair, pair}; }).to("out");
    joined.late_left()
        .merge(joined.late_right())
        .select_key([](const std::string& id) { return id; })
        .to("late");
    Rig rig{fresh.topology};

    std::array<std::map<std::string, Timestamp>, 2> sent;
    for (int step = 0; step < 60; ++step) {
      const std::size_t side = random() % 2;
      const Timestamp time = sent[side][std::to_string(step)] = step / 3 + draw(8);
      rig.write(side == 0 ? "left" : "right", TextRecord{"a", std::to_string(step), time});
    }
    const Content& late = rig.content("late");
    for (const auto& [left, left_time] : sent[0]) {
      for (const auto& [right, right_time] : sent[1]) {
        const milliseconds delay{right_time - left_time};
        const bool belongs = delay >= -windows.before && delay <= windows.after;
        if (belongs && (late.contains(left) || late.contains(right))) continue;
        BOOST_TEST(rig.content().contains(Pair{}(left, right)) == belongs,
                   "seed " << seed << ", records " << left << " and " << right);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(timestamps_near_the_maximum_do_not_overflow) {
  stream("left").outer_join(stream("right"), Pair{}, {.before = 9ms, .after = 9ms, .grace = 9ms}).to("out");
  Rig rig{topology};
  rig.left("a", "small", 1);
  BOOST_TEST(rig.left("b", "L", end_of_time - 1) == "a:small+null@1");
  BOOST_TEST(rig.right("b", "R", end_of_time) == "b:L+R@" + std::to_string(end_of_time));
  BOOST_TEST(rig.right("c", "never closes", end_of_time) == "");
  BOOST_TEST(rig.dropped(DropReason::late) == 0U);
}

BOOST_AUTO_TEST_CASE(a_record_from_the_far_future_joins_but_closes_nothing) {
  stream("left").left_join(stream("right"), Pair{}, {.after = 5ms, .grace = 0ms}).to("out");
  Rig rig{topology, {.guard_against_future = true}};
  rig.left("a", "L", 1);
  BOOST_TEST(rig.left("z", "future", 90'000'000) == "");
  BOOST_TEST(rig.right("z", "R", 90'000'001) == "z:future+R@90000001");
  BOOST_TEST(rig.right("a", "R", 2) == "a:L+R@2");
}

BOOST_AUTO_TEST_CASE(the_idle_timeout_survives_a_restart) {
  stream("left")
      .left_join(stream("right"), Pair{}, {.after = 5s, .grace = 1s, .idle_timeout = 10s}, "pairs")
      .to("out");
  Rig rig{topology};
  rig.left("a", "L", 1000);
  rig.advance(9s);
  rig.restart(false);
  BOOST_TEST(rig.output() == "");
  rig.advance(1s);
  BOOST_TEST(rig.output() == "a:L+null@1000");
  rig.restart(false);
  BOOST_TEST(rig.right("a", "R", 2000) == "");
  BOOST_TEST(rig.dropped(DropReason::late) == 1U);
}

BOOST_AUTO_TEST_CASE(without_an_idle_timeout_only_records_close_windows) {
  stream("left").left_join(stream("right"), Pair{}, {.after = 5s, .grace = 1s}).to("out");
  Rig rig{topology};
  rig.left("a", "L", 1000);
  rig.advance(24h);
  BOOST_TEST(rig.output() == "");
}

BOOST_AUTO_TEST_CASE(a_run_ten_times_longer_holds_no_more_state) {
  stream("left")
      .outer_join(stream("right"), Pair{}, {.before = 9ms, .after = 9ms, .grace = 9ms}, "pairs")
      .to("out");
  Rig rig{topology};
  Timestamp time = 0;
  const auto peak_until = [&](Timestamp end) {
    std::size_t peak = 0;
    for (; time < end; ++time) {
      rig.enqueue("left", TextRecord{std::to_string(time), "L", time});
      rig.enqueue("right", TextRecord{std::to_string(time % 2 == 0 ? time : -time), "R", time});
      if (time % 20 != 19) continue;
      rig.advance(1s);
      peak = std::max(peak, rig.live_rows("pairs"));
    }
    return peak;
  };
  const std::size_t short_run = peak_until(1000);
  BOOST_TEST(short_run >= 2 * 27U);
  BOOST_TEST(peak_until(10'000) <= short_run);
}

BOOST_AUTO_TEST_CASE(every_pair_joins_on_rocksdb_as_in_memory) {
  stream("left").join(stream("right"), Pair{}, {.before = 40s, .after = 40s, .grace = 0ms}).to("out");
  const auto sweep = [&](const millrace::TestOptions& options) {
    Rig rig{topology, options};
    for (Timestamp step = 0; step < 150; ++step) {
      rig.write(step % 2 == 0 ? "left" : "right", TextRecord{"a", std::to_string(step), step * 4000});
      if (step % 25 == 24) rig.restart();
    }
    return rig.lines();
  };
  const auto folder =
      std::filesystem::temp_directory_path() / ("joins-" + std::to_string(std::random_device{}()));
  const auto on_disk = sweep({.state_folder = folder, .memory_bytes = 1024});
  BOOST_TEST(std::filesystem::exists(folder / "rocksdb"));
  std::filesystem::remove_all(folder);

  // Each record joins those that are 1, 3, 5, 7 and 9 steps before it.
  BOOST_TEST(on_disk.size() == 5 * 150U - (1 + 3 + 5 + 7 + 9));
  BOOST_TEST(on_disk == sweep({}), boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(sides_with_new_keys_are_repartitioned_with_the_serdes_given) {
  const auto by_value = [](const std::string& value) { return value; };
  const auto joiner = [](const std::string& key, const Boxed& left, const Boxed& right) {
    return *left.text == key ? *right.text : "mismatch";
  };
  stream("left")
      .select_key(by_value)
      .map_values(box)
      .join(stream("right").map_values(box), joiner, {.after = 5ms, .grace = 1s}, "pairs",
            {.left_serde = BoxedSerde{}, .right_serde = BoxedSerde{}})
      .to("out");
  Rig rig{topology, {.partitions = 4}};
  for (const std::string key : {"a", "b", "c", "d", "e"}) {
    rig.left("old", key, 1);
    BOOST_TEST(rig.right(key, "R", 2) == key + ":R@2");
  }
}

BOOST_AUTO_TEST_CASE(windows_that_make_no_sense_are_refused) {
  const auto both = stream("left");
  BOOST_TEST(refusal([&] {
               both.join(both, Pair{}, {.after = 5ms}, "j");
             }).starts_with("the grace of 'j' must be given"));
  BOOST_TEST(refusal([&] { both.join(both, Pair{}, {.before = -1ms, .grace = 0ms}, "j"); }) ==
             "the 'before' of 'j' must be at least 0 ms, but is -1 ms");
}

BOOST_AUTO_TEST_CASE(the_example_reports_unpaid_orders_and_late_payments) {
  Rig rig{unpaid_orders()};
  rig.write("orders", TextRecord{"1", "book"});
  rig.write("orders", TextRecord{"2", "lamp"});
  rig.advance(2min);
  rig.write("payments", TextRecord{"1", "12.00"});
  rig.advance(3min + 30s);
  BOOST_TEST(rig.output("unpaid-orders") == "");
  rig.advance(1ms);
  BOOST_TEST(rig.output("unpaid-orders") == "2:lamp@0");
  BOOST_TEST(rig.output("late-payments") == "");
  rig.write("payments", TextRecord{"2", "30.00", 240'000});
  BOOST_TEST(rig.output("late-payments") == "2:30.00@240000");
  BOOST_TEST(rig.output("unpaid-orders") == "");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace joins
