#include <google/protobuf/wrappers.pb.h>

#include <chrono>
#include <cstdint>
#include <memory>

#include "tests/engine/text.hpp"

using namespace millrace;
using namespace std::chrono_literals;

namespace {

/// It claims to be copyable.
using Boxes = std::vector<std::unique_ptr<int>>;

struct BoxesSerde {
  static void write(const Boxes& boxes, std::string& out) { out.append(boxes.size(), '#'); }
  static Boxes read(std::string_view bytes) { return Boxes(bytes.size()); }
};

struct TimerInClose {
  using Context = ProcessorContext<Text, Text>;

  void process(const Record<Text, Text>& /*record*/, Context& given) {
    context = &given;
    given.set_timer(TimeKind::wall, 1ms);
  }

  static void on_timer(const KeyTimer<Text>& /*timer*/, Context& /*context*/) { throw Error("out of order"); }

  void close() const {
    if (context == nullptr) return;
    check_error([&] { context->set_timer(TimeKind::wall, Timestamp{0}); }, {"no such key"});
  }

  Context* context = nullptr;
};

Topology holding(const Topics& topics) {
  Topology topology{"test"};
  topology.stream<Text, Text>(topics)
      .to_table()
      .suppress(UntilTimeLimit{.limit = 10ms}, "held")
      .to([](const Text& /*key*/, const Text& /*value*/, const RecordInfo& info) {
        return "from-" + Text{info.topic};
      });
  return topology;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(edges)

BOOST_AUTO_TEST_CASE(a_message_with_no_bytes_deletes_no_row) {
  using Message = google::protobuf::StringValue;
  Topology topology{"test"};
  topology.stream<Text, Message>("in").repartition().to_table().materialize("rows").to("out");
  TestDriver driver{topology};
  driver.write<Text, Message>("in", {"k", Message{}});
  check_lines(lines_of(driver, "out"), {"k="});
  driver.restart(false);
  BOOST_TEST((driver.store<Text, Message>("rows").get("k").has_value()));
}

BOOST_AUTO_TEST_CASE(a_row_may_be_an_empty_vector) {
  Topology topology{"test"};
  topology.table<Text, Bytes>("in").materialize("rows").to("out");
  TestDriver driver{topology};
  write(driver, "in", "k", "");
  check_lines(lines_of(driver, "out"), {"k="});
}

BOOST_AUTO_TEST_CASE(an_aggregate_may_be_a_container_of_what_can_only_be_moved) {
  Topology topology{"test"};
  topology.stream<Text, Text>("in")
      .group_by_key()
      .aggregate([] { return Boxes{}; }, [](const Text& /*value*/, Boxes& boxes) { boxes.emplace_back(); },
                 "boxes", {.value_serde = BoxesSerde{}})
      .to("out", {});
  TestDriver driver{topology};
  for (int i = 0; i < 2; ++i) write(driver, "in", "k", "v");
  check_lines(lines_of(driver, "out"), {"k=#", "k=##"});
}

BOOST_AUTO_TEST_CASE(updates_are_not_coalesced_ahead_of_a_stream_join) {
  Topology topology{"test"};
  const auto counts = topology.stream<Text, Text>("in").group_by_key().count().to_stream();
  counts
      .join(topology.stream<Text, Text>("other"),
            [](std::int64_t count, const Text& other) { return other + std::to_string(count); },
            {.before = 10ms, .grace = 0ms})
      .to("out");
  TestDriver driver{topology};
  enqueue(driver, "other", "k", "x", 0);
  for (const int time : {1, 2}) enqueue(driver, "in", "k", "v", time);
  driver.run();
  check_lines(lines_of(driver, "out"), {"k=x1", "k=x2"});
}

BOOST_AUTO_TEST_CASE(updates_are_not_coalesced_ahead_of_a_suppress) {
  Topology topology{"test"};
  topology.stream<Text, Text>("in").group_by_key().count().suppress(UntilTimeLimit{.limit = 10ms}).to("out");
  TestDriver driver{topology};
  for (const int time : {0, 8, 10, 11}) enqueue(driver, "in", "k", "v", time);
  driver.run();
  check_lines(lines_of<std::int64_t>(driver, "out"), {"k=3"});
}

BOOST_AUTO_TEST_CASE(a_held_record_outlasts_the_input_that_it_came_from) {
  TestDriver driver{holding({"a", "b"})};
  write(driver, "b", "k", "held", 0);
  driver.restart(holding("a"));
  write(driver, "a", "j", "later", 10);
  check_lines(lines_of(driver, "from-"), {"k=held"});
}

BOOST_AUTO_TEST_CASE(a_held_record_keeps_its_topic_when_the_inputs_change_places) {
  TestDriver driver{holding({"b", "c"})};
  write(driver, "b", "k", "held", 0);
  driver.restart(holding({"a", "b", "c"}));
  write(driver, "a", "j", "later", 10);
  check_lines(lines_of(driver, "from-b"), {"k=held"});
}

BOOST_AUTO_TEST_CASE(a_new_version_may_put_more_operators_in_an_actor) {
  const auto merging = [](const Lines& others) {
    Topology topology{"test"};
    auto all = topology.stream<Text, Text>("a");
    for (const Text& other : others) all = all.merge(topology.stream<Text, Text>(other));
    all.to("out");
    return topology;
  };
  TestDriver driver{merging({})};
  driver.restart(merging({"b", "c"}));
  write(driver, "c", "k", "v");
  check_lines(lines_of(driver, "out"), {"k=v"});
}

BOOST_AUTO_TEST_CASE(the_driver_puts_a_windowed_key_where_a_sink_does) {
  Topology topology{"test"};
  topology.stream<Windowed<Text>, Text>("in").to("out");
  TestDriver driver{topology, {.partitions = 4}};
  for (Timestamp start = 0; start < 8; ++start)
    driver.write<Windowed<Text>, Text>("in", {Windowed<Text>{"k", start, 10}, "v"});
  for (const char* topic : {"in", "out"})
    BOOST_TEST((driver.read<Windowed<Text>, Text>(topic, {}, partition_for("k", 4)).size()) == 8U);
}

BOOST_AUTO_TEST_CASE(a_timer_that_threw_is_forgotten_by_the_time_of_close) {
  Topology topology{"test"};
  topology.stream<Text, Text>("in").process<Text, Text>(TimerInClose{});
  TestDriver driver{topology};
  write(driver, "in", "k", "v");
  check_error([&] { driver.advance(1ms); }, {"out of order"});
}

BOOST_AUTO_TEST_SUITE_END()
