#include <map>
#include <memory>
#include <random>

#include "script.hpp"

namespace {

using millrace::end_of_time;

Script ticking(std::chrono::milliseconds interval, TimeKind kind, std::optional<Timestamp> anchor = {}) {
  return {.at_init = [=](Context& context) {
    context.schedule(interval, kind, [&context](Timestamp) { context.forward("tick", ""); }, anchor);
  }};
}

/// A record's value is the due time of its key's timer; a null cancels it.
Script alarm_clock(TimeKind kind) {
  return {.at_record = [kind](TextRecord& record, Context& context) {
    if (record.value) return context.set_timer(kind, std::stoll(*record.value));
    context.forward(record.key, context.cancel_timer(kind) ? "cancelled" : "unset");
  }};
}

void write_at(TestDriver& driver, const std::vector<Timestamp>& times) {
  for (const Timestamp time : times) enqueue(driver, "in", "k", "v", time);
  driver.run();
}

struct SilenceAlarm {
  using Alerts = millrace::ValueContext<std::string, std::string>;

  static void process(const millrace::FixedKeyRecord<std::string, std::string>& /*reading*/,
                      Alerts& context) {
    context.set_timer(millrace::TimeKind::wall, 5min);
  }

  static void on_timer(const millrace::KeyTimer<std::string>& timer, Alerts& context) {
    context.forward(timer.key + " is silent");
  }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(timers)

BOOST_AUTO_TEST_CASE(stream_time_is_aligned_to_zero_and_missed_intervals_fire_once) {
  TestDriver driver{around(ticking(10ms, TimeKind::stream))};
  driver.advance(1h);
  write_at(driver, {13, 19, 20, 5, 20, 67, 69, 70});
  check_lines(output(driver), {"tick=@13", "tick=@20", "tick=@67", "tick=@70"});
}

BOOST_AUTO_TEST_CASE(the_wall_clock_counts_from_the_first_start_through_restarts) {
  TestDriver driver{around(ticking(10ms, TimeKind::wall)), {.wall_time = 103}};
  for (bool keep_local_state = false; const auto span : {9ms, 1ms, 9ms, 27ms, 3ms, 1ms}) {
    driver.advance(span);
    driver.restart(keep_local_state = !keep_local_state);
  }
  check_lines(output(driver), {"tick=@113", "tick=@149", "tick=@153"});
}

BOOST_AUTO_TEST_CASE(an_anchor_is_the_first_due_time) {
  TestDriver stream{around(ticking(10ms, TimeKind::stream, 23))};
  write_at(stream, {0, 22, 23, 30, 33});
  check_lines(output(stream), {"tick=@23", "tick=@33"});

  TestDriver wall{around(ticking(10ms, TimeKind::wall, 0)), {.wall_time = 107}};
  wall.advance(3ms);
  check_lines(output(wall), {"tick=@107", "tick=@110"});
}

BOOST_AUTO_TEST_CASE(a_changed_interval_starts_a_new_schedule) {
  TestDriver driver{around(ticking(100ms, TimeKind::wall))};
  driver.advance(5ms);
  driver.restart(around(ticking(10ms, TimeKind::wall)));
  driver.advance(10ms);
  check_lines(output(driver), {"tick=@15"});
  driver.restart(around(ticking(100ms, TimeKind::wall)));
  driver.advance(99ms);
  driver.advance(1ms);
  check_lines(output(driver), {"tick=@115"});
}

BOOST_AUTO_TEST_CASE(a_punctuator_can_be_scheduled_in_mid_batch_and_cancel_itself) {
  TestDriver driver{around({.at_record = [](TextRecord& record, Context& context) {
    context.forward(record);
    if (record.timestamp != 2) return;
    const auto handle = std::make_shared<millrace::Punctuation>();
    *handle = context.schedule(2ms, TimeKind::stream, [handle, &context](Timestamp now) {
      context.forward("tick", "");
      if (now == 4) handle->cancel();
    });
  }})};
  write_at(driver, {1, 2, 3, 4, 6});
  check_lines(output(driver), {"k=v@1", "k=v@2", "tick=@2", "k=v@3", "k=v@4", "tick=@4", "k=v@6"});
}

BOOST_AUTO_TEST_CASE(timestamps_near_the_maximum_neither_overflow_nor_loop) {
  for (const auto interval : {1ms, 10ms, std::chrono::milliseconds::max()}) {
    TestDriver driver{around(ticking(interval, TimeKind::stream, -end_of_time))};
    write_at(driver, {end_of_time - 1, end_of_time, end_of_time});
    driver.restart();
    write_at(driver, {end_of_time});
    check_lines(output(driver), {"tick=@" + std::to_string(end_of_time - 1)});
  }
  TestDriver driver{
      around({.at_record = [](TextRecord&, Context& context) { context.set_timer(TimeKind::stream, 1h); }})};
  write_at(driver, {end_of_time - 1, end_of_time});
  check_lines(output(driver), {});
}

BOOST_AUTO_TEST_CASE(a_far_future_record_moves_no_timer) {
  TestDriver driver{around(ticking(10ms, TimeKind::stream)), {.guard_against_future = true}};
  write_at(driver, {1, end_of_time - 1, 12});
  check_lines(output(driver), {"tick=@1", "tick=@12"});
}

// A timer's output comes after all that its record caused, even a record that never reached the processor.
BOOST_AUTO_TEST_CASE(timer_output_has_its_place_at_a_merge) {
  Topology topology{"test"};
  const TextStream input = topology.stream<Text, Text>("in");
  const TextStream ticks =
      input.filter([](const Text&) { return false; }).process<Text, Text>(ticking(10ms, TimeKind::stream));
  const Script tocking{.at_init = [](Context& context) {
    context.schedule(20ms, TimeKind::stream, [&context](Timestamp) { context.forward("tock", ""); });
  }};
  const TextStream tocks = input.process<Text, Text>(tocking, "tocking");
  tocks.merge(ticks).merge(input).to("out");
  for (const std::size_t batch : {1, 2, 100}) {
    for (const std::uint64_t schedule : {0, 1, 2}) {
      TestDriver driver{topology, {.batch_records = batch, .schedule_seed = schedule}};
      write_at(driver, {1, 5, 10, 11, 20});
      check_lines(output(driver), {"k=v@1", "tick=@1", "tock=@1", "k=v@5", "k=v@10", "tick=@10", "k=v@11",
                                   "k=v@20", "tick=@20", "tock=@20"});
    }
  }
}

BOOST_AUTO_TEST_CASE(a_timer_set_by_the_second_of_two_that_share_a_store_fires_in_its_place) {
  Topology topology{"test"};
  const auto rows = topology.key_value_store<Text, Text>("rows");
  const Script passing{.at_record = [](TextRecord& record, Context& context) { context.forward(record); }};
  const Script timing{.at_record = [](TextRecord& record, Context& context) {
    if (record.timestamp == 1) context.set_timer(TimeKind::stream, 1ms);
    context.forward(record);
  }};
  topology.stream<Text, Text>("in")
      .process<Text, Text>(passing, rows)
      .process<Text, Text>(timing, "timing", rows)
      .to("out");
  TestDriver driver{topology};
  write_at(driver, {1, 2, 3});
  check_lines(output(driver), {"k=v@1", "k=v@2", "k=timer@2", "k=v@3"});
}

BOOST_AUTO_TEST_CASE(wall_timers_are_replaced_cancelled_and_restored) {
  TestDriver driver{around(alarm_clock(TimeKind::wall))};
  for (const auto& [key, due] :
       {std::pair{"later", "10"}, {"later", "30"}, {"sooner", "40"}, {"sooner", "20"}, {"gone", "5"}}) {
    write(driver, "in", key, due);
  }
  driver.restart(false);
  write(driver, "in", "gone", std::nullopt);
  driver.advance(19ms);
  check_lines(output(driver), {"gone=cancelled@0"});
  driver.restart();
  driver.advance(100ms);
  driver.restart(false);
  write(driver, "in", "later", std::nullopt);
  check_lines(output(driver), {"sooner=timer@20", "later=timer@30", "later=unset@0"});
}

BOOST_AUTO_TEST_CASE(names_and_clocks_tell_a_keys_timers_apart) {
  TestDriver driver{around({.at_record = [](TextRecord&, Context& context) {
    context.set_timer(TimeKind::wall, 2ms, "-a");
    context.set_timer(TimeKind::wall, 1ms, "-b");
    context.set_timer(TimeKind::stream, 0ms, "-a");
  }})};
  write_at(driver, {50});
  driver.advance(2ms);
  check_lines(output(driver), {"k=timer-a@50", "k=timer-b@1", "k=timer-a@2"});
}

BOOST_AUTO_TEST_CASE(a_timer_can_set_itself_again_but_only_later) {
  const auto repeating = [](std::chrono::milliseconds delay) {
    Script script = alarm_clock(TimeKind::wall);
    script.at_timer = [delay](const TextTimer& timer, Context& context) {
      context.forward(timer.key, "");
      context.set_timer(TimeKind::wall, timer.due + delay.count());
    };
    return around(script);
  };
  TestDriver driver{repeating(10ms)};
  write(driver, "in", "k", "10");
  driver.advance(35ms);
  check_lines(output(driver), {"k=@10", "k=@20", "k=@30"});
  driver.restart(repeating(0ms));
  check_error([&] { driver.advance(5ms); }, {"for ever"});
}

BOOST_AUTO_TEST_CASE(process_values_forwards_from_a_timer_with_its_key) {
  Topology topology{"test"};
  topology.stream<std::string, std::string>("in").process_values<std::string>(SilenceAlarm{}).to("out");
  TestDriver driver{topology};
  write(driver, "in", "a", "1");
  write(driver, "in", "b", "1");
  driver.advance(4min);
  write(driver, "in", "b", "2");
  driver.advance(4min);
  check_lines(output(driver), {"a=a is silent@300000"});
}

BOOST_AUTO_TEST_CASE(stream_timers_match_a_model_at_any_batch_size_and_across_restarts) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    std::mt19937 random{seed};
    TestDriver driver{around(alarm_clock(TimeKind::stream)), {.batch_records = 1 + (seed % 4) * 5}};
    std::map<Text, Timestamp> due_times;
    Lines expected;
    for (Timestamp now = 10; now < 150; now += static_cast<Timestamp>(random() % 3)) {
      const Text key(1, static_cast<char>('a' + (random() % 5)));
      if (random() % 4 == 0) {
        enqueue(driver, "in", key, std::nullopt, now);
        expected.push_back(key + (due_times.erase(key) > 0 ? "=cancelled@" : "=unset@") +
                           std::to_string(now));
      } else {
        due_times[key] = now - 2 + static_cast<Timestamp>(random() % 14);
        enqueue(driver, "in", key, std::to_string(due_times[key]), now);
      }
      std::multimap<Timestamp, Text> ringing;
      for (const auto& [each, due] : due_times) {
        if (due <= now) ringing.emplace(due, each);
      }
      for (const auto& [due, each] : ringing) {
        expected.push_back(each + "=timer@" + std::to_string(due));
        due_times.erase(each);
      }
      if (random() % 20 != 0) continue;
      driver.run();
      driver.restart(random() % 2 == 0);
    }
    driver.run();
    check_lines(output(driver), expected);
  }
}

// The task with `b` has read far ahead while the other still has older records to send.
BOOST_AUTO_TEST_CASE(behind_a_repartition_timers_wait_for_the_slowest_sender) {
  Topology topology{"test"};
  const Script script{.at_record = [](TextRecord& record, Context& context) {
    if (record.key == "a") context.set_timer(TimeKind::stream, 5ms);
  }};
  topology.stream<Text, Text>("in")
      .repartition("all", {.partitions = 1})
      .process<Text, Text>(script)
      .to("out");
  BOOST_REQUIRE(millrace::partition_for("a", 3) != millrace::partition_for("b", 3));
  for (std::uint64_t schedule = 0; schedule < 10; ++schedule) {
    TestDriver driver{topology, {.partitions = 3, .batch_records = 2, .schedule_seed = schedule}};
    for (Timestamp time = 0; time < 20; ++time) enqueue(driver, "in", "a", "", time);
    write(driver, "in", "b", "", 1000);
    check_lines(output(driver), {"a=timer@24"});
  }
}

BOOST_AUTO_TEST_SUITE_END()
