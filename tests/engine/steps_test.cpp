#include <cstdint>
#include <memory>

#include "tests/engine/text.hpp"

using millrace::DropReason;
using millrace::TestDriver;
using millrace::Topology;

namespace {

struct Boxed {
  std::unique_ptr<Text> text;
};

struct BoxedSerde {
  static void write(const Boxed& value, std::string& out) { out += "<" + *value.text; }
  static Boxed read(std::string_view bytes) { return {std::make_unique<Text>(bytes.substr(1))}; }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(steps)

BOOST_AUTO_TEST_CASE(null_and_empty_stay_apart_with_timestamps_and_headers) {
  Topology topology{"test"};
  topology.stream<Text, Text>("in").repartition("kept").to("keyed");
  topology.stream<Text, Text>("plain").map_values([](Text value) { return value; }).to("out");
  TestDriver driver{topology};
  const std::vector<millrace::Record<Text, Text>> records{{"", "", 0, {{"a", ""}, {"a", std::nullopt}}},
                                                          {"k", std::nullopt, 5, {{"b", "c"}}},
                                                          {std::nullopt, "v", millrace::end_of_time, {}}};
  for (const auto& record : records) {
    driver.write("in", record);
    driver.write("plain", record);
  }
  BOOST_CHECK((driver.read<Text, Text>("out") == records));
  BOOST_CHECK((driver.read<Text, Text>("keyed") == std::vector{records[0], records[1]}));
  BOOST_TEST(driver.dropped(DropReason::null_key) == 1U);
}

BOOST_AUTO_TEST_CASE(only_an_optional_parameter_sees_a_null) {
  Topology topology{"test"};
  const auto in = topology.stream<Text, Text>("in");
  in.map_values([](const MaybeText& key, const MaybeText& value) {
      return key.value_or("?") + value.value_or("?");
    }).to("seen");
  in.map_values([](const auto& key, const auto& value) { return "[" + key + "]" + value; }).to("unseen");
  TestDriver driver{topology};
  write(driver, "in", std::nullopt, "v");
  write(driver, "in", "k", std::nullopt);
  check_lines(lines_of(driver, "seen"), {"null=?v", "k=k?"});
  check_lines(lines_of(driver, "unseen"), {"null=[]v", "k=null"});
}

BOOST_AUTO_TEST_CASE(a_null_that_a_function_cannot_take_is_an_error) {
  Topology topology{"test"};
  topology.stream<Text, Text>("in")
      .filter([](const Text& value) { return value.empty(); })
      .named("is-empty")
      .to("out");
  TestDriver driver{topology};
  write(driver, "in", "k", "v");
  check_error([&] { write(driver, "in", "k", std::nullopt); },
              {"'is-empty'", "topic 'in'", "offset 1", "value is null", "std::optional"});
}

BOOST_AUTO_TEST_CASE(views_are_copied) {
  Topology topology{"test"};
  topology.stream<Text, Text>("in")
      .map_values([](const Text& key, const Text& /*value*/) { return std::string_view{key}; })
      .select_key([](const Text& value) { return std::string_view{value}.substr(1); })
      .flat_map([](const Text& key, const Text& value) {
        return std::vector{std::pair{std::string_view{value}, std::string_view{key}}};
      })
      .to("out");
  TestDriver driver{topology};
  write(driver, "in", "a key that is too long to be held inline", "v");
  write(driver, "in", "ab", "v");
  check_lines(lines_of(driver, "out"),
              {"a key that is too long to be held inline= key that is too long to be held inline", "ab=b"});
}

BOOST_AUTO_TEST_CASE(move_only_values_pass_through_a_repartition_and_a_store) {
  Topology topology{"test"};
  topology.stream<Text, Boxed>("in", {.value_serde = BoxedSerde{}})
      .group_by([](const Boxed& /*value*/) { return "all"; })
      .reduce([](Boxed& so_far, const Boxed& value) { *so_far.text += *value.text; })
      .to("out", {});
  TestDriver driver{topology};
  write(driver, "in", "k", "<a");
  driver.restart(false);
  write(driver, "in", "k", "<b");
  check_lines(lines_of(driver, "out"), {"all=<a", "all=<ab"});
}

BOOST_AUTO_TEST_CASE(move_only_values_cannot_fork) {
  Topology topology{"test"};
  const auto in = topology.stream<Text, Boxed>("in", {.value_serde = BoxedSerde{}});
  in.to("a", {});
  in.to("b", {});
  check_error([&] { return topology.describe(); }, {"only be moved"});
}

BOOST_AUTO_TEST_CASE(new_keys_go_where_java_puts_them) {
  Topology topology{"test"};
  topology.stream<Text, Text>("in").select_key([](const Text& value) { return value; }).to("out");
  TestDriver driver{topology, {.topics = {{"out", 12}}}};
  write(driver, "in", "k", "100:48069");
  BOOST_TEST((driver.read<Text, Text>("out", {}, 9).size()) == 1U);
}

BOOST_AUTO_TEST_CASE(a_sink_can_choose_its_topic_and_partitions) {
  Topology topology{"test"};
  topology.stream<Text, Text>({"a", "b"})
      .to([](const Text& /*key*/, const Text& /*value*/,
             const millrace::RecordInfo& info) { return Text{info.topic} + "-copy"; },
          {.partitioner = [](const auto& /*key*/, const auto& /*value*/, std::int32_t count) {
            return std::vector{0, count - 1};
          }});
  TestDriver driver{topology, {.partitions = 3}};
  write(driver, "b", "k", "v");
  BOOST_TEST((driver.read<Text, Text>("b-copy", {}, 2).size()) == 1U);
  BOOST_TEST((driver.read<Text, Text>("b-copy", {}, 1).size()) == 0U);
  BOOST_TEST((driver.read<Text, Text>("b-copy", {}, 0).size()) == 1U);
  check_lines(lines_of(driver, "a-copy"), {});
}

BOOST_AUTO_TEST_CASE(a_pattern_reads_the_topics_that_match) {
  Topology topology{"test"};
  topology.stream<Text, Text>(millrace::Pattern{"shop-.*"}).to("out");
  TestDriver driver{topology, {.topics = {{"shop-a", 1}, {"shop-b", 2}, {"my-shop-c", 1}}}};
  for (const char* topic : {"shop-a", "shop-b", "my-shop-c"}) write(driver, topic, "k", topic);
  check_lines(lines_of(driver, "out"), {"k=shop-a", "k=shop-b"});
}

BOOST_AUTO_TEST_CASE(an_extractor_sets_the_time_and_a_negative_one_drops) {
  Topology topology{"test"};
  topology
      .stream<Text, Text>("in", {.timestamp = [](const auto& record) { return std::stoll(*record.value); }})
      .to("out");
  TestDriver driver{topology};
  write(driver, "in", "k", "-4");
  write(driver, "in", "k", "70");
  const auto records = driver.read<Text, Text>("out");
  BOOST_TEST_REQUIRE(records.size() == 1U);
  BOOST_TEST(records[0].timestamp == 70);
  BOOST_TEST(driver.dropped(DropReason::negative_timestamp) == 1U);
}

BOOST_AUTO_TEST_CASE(a_topology_can_feed_itself) {
  Topology topology{"test"};
  const auto numbers = topology.stream<Text, std::int32_t>("loop");
  numbers.filter([](int number) { return number > 0; })
      .map_values([](int number) { return number - 1; })
      .to("loop");
  TestDriver driver{topology};
  driver.write<Text, std::int32_t>("loop", {"k", 2});
  check_lines(lines_of<std::int32_t>(driver, "loop"), {"k=2", "k=1", "k=0"});
}

BOOST_AUTO_TEST_CASE(unreadable_bytes_and_oversized_output_name_their_cause) {
  Topology topology{"test"};
  topology.stream<Text, std::int64_t>("in")
      .map_values([](std::int64_t size) { return Text(static_cast<std::size_t>(size), 'x'); })
      .to("out");
  TestDriver unreadable{topology};
  check_error([&] { write(unreadable, "in", "k", "abc"); },
              {"topic 'in'", "partition 0", "offset 0", "value can't be read as int64", "there are 3"});
  TestDriver oversized{topology};
  check_error([&] { oversized.write<Text, std::int64_t>("in", {"k", 2'000'000}); },
              {"offset 0", "too large for topic 'out'"});
}

BOOST_AUTO_TEST_SUITE_END()
