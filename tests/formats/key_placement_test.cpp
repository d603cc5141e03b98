#include <boost/crc.hpp>
#include <millrace/millrace.hpp>
#include <millrace/proto/schema_registry.hpp>
#include <millrace/runtime/testing/test_driver.hpp>

#include "tests/formats/expect.hpp"
#include "tests/formats/temporary_directory.hpp"
#include "tests/formats/versions.hpp"

using namespace millrace;

namespace key_placement_test {

using Text = std::string;

struct Payload {
  std::int64_t id = 0;
};
BOOST_DESCRIBE_STRUCT(Payload, (), (id))

struct ConnectKey {
  Payload payload;
};
BOOST_DESCRIBE_STRUCT(ConnectKey, (), (payload))

struct Branded {
  Text owner;
  std::int64_t cents = 0;
  std::optional<Text> brand;
};
BOOST_DESCRIBE_STRUCT(Branded, (), (owner, cents, brand))

constexpr std::int64_t row_count = 20;
constexpr JoinWindows join_windows{.after = std::chrono::hours{1}, .grace = std::chrono::hours{1}};

struct Concatenate {
  Text operator()(const Text& left, const Text& right) const { return left + "+" + right; }
};

ConnectKey parse_key(const Text& id) { return {{std::stoll(id)}}; }

/// Enqueues the ids from 0 to `count - 1` as Kafka Connect's JSON converter writes them. Each value is the
/// id.
void enqueue_connect_rows(TestDriver& driver, const Text& topic, const Text& schema_name,
                          std::int64_t count = row_count) {
  for (std::int64_t id = 0; id < count; ++id) {
    const Text key = R"({"schema":{"type":"struct","name":")" + schema_name + R"("},"payload":{"id":)" +
                     std::to_string(id) + "}}";
    driver.enqueue<Text, Text>(topic, {key, std::to_string(id)});
  }
}

/// Enqueues `prefix` plus each number from 0 to `count - 1`, as both key and value.
void enqueue_plain_rows(TestDriver& driver, const Text& topic, std::int64_t count = row_count,
                        const Text& prefix = "") {
  for (std::int64_t id = 0; id < count; ++id)
    driver.enqueue<Text, Text>(topic, {prefix + std::to_string(id), prefix + std::to_string(id)});
}

/// librdkafka's default partitioner.
std::vector<std::int32_t> partition_by_crc32(const std::optional<Text>& key,
                                             const std::optional<Text>& /*value*/, std::int32_t count) {
  boost::crc_32_type crc;
  crc.process_bytes(key->data(), key->size());
  return {static_cast<std::int32_t>(crc.checksum() % static_cast<std::uint32_t>(count))};
}

std::vector<std::int32_t> partition_by_last_byte(const std::optional<Text>& key,
                                                 const std::optional<Text>& /*value*/, std::int32_t count) {
  return {key->back() % count};
}

/// Copies the topic `raw-TOPIC` to `topic` with `partitioner`.
void add_producer(Topology& topology, const Text& topic, const Partitioner<Text, Text>& partitioner) {
  topology.stream<Text, Text>("raw-" + topic).to(topic, {.partitioner = partitioner});
}

Topology make_foreign_key_join() {
  Topology topology{"orders"};
  topology.table<ConnectKey, Text>("orders")
      .foreign_key_join(topology.table<ConnectKey, Text>("customers"), parse_key, Concatenate{})
      .materialize("joined");
  return topology;
}

Topology make_plain_table_join(const Partitioner<Text, Text>& left, const Partitioner<Text, Text>& right) {
  Topology topology{"tables"};
  add_producer(topology, "left", left);
  add_producer(topology, "right", right);
  topology.table<Text, Text>("left")
      .join(topology.table<Text, Text>("right"), Concatenate{})
      .materialize("joined");
  return topology;
}

template <class K>
std::int64_t count_joined_rows(TestDriver& driver) {
  return std::ssize(driver.store<K, Text>("joined").all());
}

void expect_placement_error(TestDriver& driver, const Text& text) {
  expect_error<Error>(text, [&] { driver.run(); });
}

BOOST_AUTO_TEST_SUITE(key_placement)

BOOST_AUTO_TEST_CASE(a_foreign_key_join_colocates_connect_keys) {
  for (const bool left_first : {false, true}) {
    TestDriver driver{make_foreign_key_join(), {.partitions = 4}};
    enqueue_connect_rows(driver, "orders", "orders.Key");
    if (left_first) driver.run();
    enqueue_connect_rows(driver, "customers", "customers.Key");
    driver.run();
    BOOST_TEST(count_joined_rows<ConnectKey>(driver) == row_count);
    const auto joined = driver.store<ConnectKey, Text>("joined");
    for (std::int64_t id = 0; id < row_count; ++id)
      BOOST_TEST(joined.get({{id}}).value_or("") == std::to_string(id) + "+" + std::to_string(id));

    driver.restart(false);
    driver.write<Text, Text>("customers", {R"({"schema":{}, "payload":{"id":3}})", std::nullopt});
    BOOST_TEST(count_joined_rows<ConnectKey>(driver) == row_count - 1);
  }
}

BOOST_AUTO_TEST_CASE(operators_behind_a_repartition_colocate_connect_keys) {
  Topology topology{"mixed"};
  const auto rekeyed = topology.stream<Text, Text>("ids").select_key(parse_key);
  const auto rekeyed_table = rekeyed.to_table();
  const auto events = topology.stream<ConnectKey, Text>("events");
  topology.table<ConnectKey, Text>("rows").join(rekeyed_table, Concatenate{}).to("table-table");
  events.join(rekeyed_table, Concatenate{}).to("stream-table");
  rekeyed.join(events, Concatenate{}, join_windows).to("stream-stream");
  const auto append = [](const Text& value, const Text& text) { return text + value + ";"; };
  events.group_by_key().cogroup(append).cogroup(rekeyed.group_by_key(), append).aggregate(Text{}, "joined");

  TestDriver driver{topology, {.partitions = 4}};
  enqueue_plain_rows(driver, "ids");
  driver.run();
  enqueue_connect_rows(driver, "events", "events.Key");
  enqueue_connect_rows(driver, "rows", "rows.Key");
  driver.run();
  for (const char* topic : {"table-table", "stream-table", "stream-stream"})
    BOOST_TEST(std::ssize(driver.read<Text, Text>(topic)) == row_count, topic);
  BOOST_TEST(count_joined_rows<ConnectKey>(driver) == row_count);
}

BOOST_AUTO_TEST_CASE(a_rekeyed_stream_finds_the_connect_keys_of_its_table) {
  Topology topology{"lookup"};
  topology.stream<Text, Text>("ids")
      .select_key(parse_key)
      .join(topology.table<ConnectKey, Text>("customers"), Concatenate{})
      .to("out");
  for (const std::uint64_t seed : {0U, 1U, 2U}) {
    TestDriver driver{topology, {.partitions = 4, .batch_records = 2, .schedule_seed = seed}};
    enqueue_connect_rows(driver, "customers", "customers.Key");
    enqueue_plain_rows(driver, "ids");
    driver.run();
    BOOST_TEST(std::ssize(driver.read<Text, Text>("out")) == row_count);
  }
}

BOOST_AUTO_TEST_CASE(a_key_that_cannot_be_moved_stops_the_task_and_names_both_partitions) {
  Topology topology{"merge"};
  topology.stream<Text, Text>("ids")
      .select_key(parse_key)
      .repartition()
      .merge(topology.stream<ConnectKey, Text>("customers"))
      .group_by_key()
      .count();
  TestDriver driver{topology, {.partitions = 4, .dead_letter_topic = "dead-letters"}};
  const Text canonical = R"({"payload":{"id":7}})";
  Text padded = canonical;
  while (partition_for(padded, 4) == partition_for(canonical, 4)) padded += ' ';
  driver.enqueue<Text, Text>("customers", {padded, "ann"});
  expect_placement_error(driver, "the key " + canonical + " is in partition " +
                                     std::to_string(partition_for(padded, 4)) +
                                     " of the topic 'customers', but a repartition sends it to partition " +
                                     std::to_string(partition_for(canonical, 4)));
}

BOOST_AUTO_TEST_CASE(plain_keys_get_no_extra_topic_and_a_foreign_partitioner_stops_the_task) {
  Topology topology{"plain"};
  add_producer(topology, "right", partition_by_crc32);
  topology.table<Text, Text>("left")
      .foreign_key_join(
          topology.table<Text, Text>("right"), [](const Text& id) { return id; }, Concatenate{})
      .to("out");
  TestDriver driver{topology, {.partitions = 4}};
  BOOST_TEST(std::ranges::count_if(driver.topics(),
                                   [](const Text& name) { return name.ends_with("-repartition"); }) == 2);
  enqueue_plain_rows(driver, "raw-right");
  expect_placement_error(driver, "of the topic 'right', but a repartition sends it to partition");
}

BOOST_AUTO_TEST_CASE(inputs_with_the_same_foreign_partitioner_join) {
  for (const auto partitioner : {partition_by_crc32, partition_by_last_byte}) {
    TestDriver driver{make_plain_table_join(partitioner, partitioner), {.partitions = 4}};
    enqueue_plain_rows(driver, "raw-left", 300);
    enqueue_plain_rows(driver, "raw-right", 300);
    driver.run();
    BOOST_TEST(count_joined_rows<Text>(driver) == 300);
    for (std::int64_t id = 0; id < row_count; ++id)
      BOOST_TEST((driver.store<Text, Text>("joined").get(std::to_string(id)).has_value()));
  }
}

BOOST_AUTO_TEST_CASE(inputs_with_different_partitioners_stop_the_task) {
  TestDriver driver{make_plain_table_join({}, partition_by_last_byte), {.partitions = 4}};
  const Text key = partition_for("a0", 4) == 0 ? "a1" : "a0";
  BOOST_TEST_REQUIRE(partition_for(key, 4) != key.back() % 4);
  driver.write<Text, Text>("raw-left", {key, "x"});
  driver.enqueue<Text, Text>("raw-right", {key, "y"});
  expect_placement_error(driver, "the key '" + key + "' is in partition " + std::to_string(key.back() % 4) +
                                     " of the topic 'right', but in partition " +
                                     std::to_string(partition_for(key, 4)) + " of the topic 'left'");
}

// A node sees disjoint keys on the two topics if other nodes run the other partitions.
BOOST_AUTO_TEST_CASE(different_partitioners_are_detected_without_a_common_key) {
  TestDriver driver{make_plain_table_join(partition_by_crc32, {}), {.partitions = 4}};
  enqueue_plain_rows(driver, "raw-left", 100, "left-");
  enqueue_plain_rows(driver, "raw-right", 100, "right-");
  expect_placement_error(driver, "would put it in partition");
}

BOOST_AUTO_TEST_CASE(topics_with_different_key_bytes_stop_the_task) {
  for (const Text kind : {"stream-table", "stream-stream", "table-table", "merge", "one topic"}) {
    BOOST_TEST_CONTEXT(kind) {
      Topology topology{"bytes"};
      const auto left = topology.stream<ConnectKey, Text>("left");
      const auto right = topology.stream<ConnectKey, Text>("right");
      if (kind == "stream-table") left.join(right.to_table(), Concatenate{}).to("out");
      if (kind == "stream-stream") left.join(right, Concatenate{}, join_windows).to("out");
      if (kind == "table-table") left.to_table().join(right.to_table(), Concatenate{}).to("out");
      if (kind == "merge") left.merge(right).group_by_key().reduce(Concatenate{});
      if (kind == "one topic") left.group_by_key().reduce(Concatenate{});
      TestDriver driver{topology, {.partitions = 4}};
      enqueue_connect_rows(driver, "left", "first.Key");
      enqueue_connect_rows(driver, kind == "one topic" ? "left" : "right", "second.Key");
      expect_placement_error(driver, R"(the key {"payload":{"id":)");
    }
  }
}

// The node never sees a key in two partitions if other nodes run the other partitions.
BOOST_AUTO_TEST_CASE(different_key_bytes_are_detected_within_one_partition) {
  Topology topology{"bytes"};
  topology.table<ConnectKey, Text>("left")
      .join(topology.table<ConnectKey, Text>("right"), Concatenate{})
      .to("out");
  TestDriver driver{topology, {.partitions = 4}};
  for (std::int64_t id = 0; id < 2000; ++id) {
    const Text left = R"({"payload": {"id":)" + std::to_string(id) + "}}";
    const Text right = left + " ";
    if (partition_for(left, 4) == 0) driver.enqueue<Text, Text>("left", {left, "x", id});
    if (partition_for(right, 4) == 0) driver.enqueue<Text, Text>("right", {right, "y", id});
  }
  expect_placement_error(driver, "it has other bytes there");
}

BOOST_AUTO_TEST_CASE(a_merge_with_a_repartition_verifies_the_topic) {
  Topology topology{"merged"};
  add_producer(topology, "foreign", partition_by_crc32);
  topology.stream<Text, Text>("ids")
      .repartition("by-key")
      .merge(topology.stream<Text, Text>("foreign"))
      .group_by_key()
      .count();
  TestDriver driver{topology, {.partitions = 4}};
  enqueue_plain_rows(driver, "raw-foreign");
  expect_placement_error(driver, "of the topic 'foreign', but a repartition sends it to partition");
}

BOOST_AUTO_TEST_CASE(topics_with_the_same_foreign_key_bytes_join_in_place) {
  Topology topology{"same"};
  topology.table<ConnectKey, Text>("left")
      .join(topology.table<ConnectKey, Text>("right"), Concatenate{})
      .materialize("joined");
  TestDriver driver{topology, {.partitions = 4}};
  enqueue_connect_rows(driver, "left", "Key", 100);
  enqueue_connect_rows(driver, "right", "Key", 100);
  driver.run();
  BOOST_TEST(count_joined_rows<ConnectKey>(driver) == 100);
  for (std::int64_t id = 0; id < row_count; ++id)
    BOOST_TEST((driver.store<ConnectKey, Text>("joined").get({{id}}).has_value()));
  BOOST_TEST(!topology.describe().contains("repartition"));
}

BOOST_AUTO_TEST_CASE(a_new_key_schema_version_does_not_move_keys_after_a_restart) {
  Topology topology{"visits"};
  topology.stream<Text, Text>("visitors")
      .select_key([](const Text& name) { return First{name, 7}; })
      .join(topology.table<First, Text>("cities", {.key_serde = RegistryAvroSerde<First>{}}), Concatenate{})
      .to_table()
      .materialize("joined");
  for (const bool is_registered_at_start : {true, false}) {
    const TemporaryDirectory directory{"key-schema"};
    const Settings settings{.data_dir = directory.path, .partitions = 4, .log_level = Severity::error};
    const Serde<Grown> producer = RegistryAvroSerde<Grown>{};
    {
      Node node{topology, settings};
      if (is_registered_at_start) written(producer.on_topic(node.topic_use("cities").for_key()), Grown{});
      node.start();
      for (std::int64_t id = 0; id < row_count; ++id)
        node.write<Grown, Text>("cities", {Grown{"EUR", 7, std::to_string(id)}, "Oslo"}, {producer});
      node.wait_until_idle();
      written(RegistryAvroSerde<Branded>{}.on_topic(node.topic_use("cities").for_key()), Branded{});
    }
    Node node{topology, settings};
    node.start();
    for (std::int64_t id = 0; id < row_count; ++id)
      node.write<Text, Text>("visitors", {"k", std::to_string(id)});
    node.wait_until_idle();
    BOOST_TEST(std::ssize(node.store<First, Text>("joined").all()) == row_count);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace key_placement_test
