#include <librdkafka/rdkafka.h>

#include <array>
#include <random>

#include "millrace/proto/record_limits.hpp"
#include "millrace/proto/system_time.hpp"
#include "tests/limits/halts.hpp"

using namespace millrace;
using namespace rig;
using namespace std::chrono_literals;
using std::string;
using Line = Record<string, string>;

namespace {

/// Bytes that no compression shortens.
string noise(std::size_t size) {
  std::mt19937 random{1};
  string block(std::min<std::size_t>(size, 100'003), '\0');
  for (char& byte : block) byte = static_cast<char>(random());
  string all;
  while (all.size() < size) all += block;
  return all.substr(0, size);
}

struct Sized : Rig {
  Sized() { create("in", 1); }

  [[nodiscard]] std::size_t limit_of(const string& name) const {
    return log->find_topic(topic(name)).value().max_record_bytes;
  }

  Settings with_letters() {
    Settings chosen = settings();
    chosen.dead_letter_topic = topic("dead");
    return chosen;
  }

  /// Turns each number into a value of that size.
  [[nodiscard]] Stream<string, string> inflated(Topology& topology) const {
    return topology.stream<string, string>(topic("in")).map_values([](const string& size) {
      return string(std::stoul(size), 'x');
    });
  }

  [[nodiscard]] std::vector<std::size_t> sizes_in(const string& name) const {
    std::vector<std::size_t> sizes;
    scan(name, [&](const LogRecord& record) { sizes.push_back(record.payload_size()); });
    return sizes;
  }

  [[nodiscard]] string letter_headers() const {
    string all;
    scan("dead", [&](const LogRecord& record) { all += record.headers; });
    return all;
  }

  /// On Kafka only.
  void configure(const string& name, const char* setting, const string& value) const {
    rd_kafka_conf_t* conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "bootstrap.servers", broker.c_str(), nullptr, 0);
    const std::shared_ptr<rd_kafka_t> admin{rd_kafka_new(RD_KAFKA_PRODUCER, conf, nullptr, 0),
                                            rd_kafka_destroy};
    const std::shared_ptr<rd_kafka_queue_t> results{rd_kafka_queue_new(admin.get()), rd_kafka_queue_destroy};
    auto* asked = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic(name).c_str());
    rd_kafka_ConfigResource_add_incremental_config(asked, setting, RD_KAFKA_ALTER_CONFIG_OP_TYPE_SET,
                                                   value.c_str());
    rd_kafka_IncrementalAlterConfigs(admin.get(), &asked, 1, nullptr, results.get());
    rd_kafka_ConfigResource_destroy(asked);
    rd_kafka_event_destroy(rd_kafka_queue_poll(results.get(), 30'000));
  }

  void set_limit(const string& name, int bytes) const {
    const std::size_t before = limit_of(name);
    configure(name, "max.message.bytes", std::to_string(bytes));
    BOOST_REQUIRE(eventually([&] { return limit_of(name) != before; }));
  }
};

using Sizes = std::vector<std::size_t>;

string last_of(const string& /*before*/, const string& value) { return value; }

}  // namespace

BOOST_FIXTURE_TEST_SUITE(records, Sized)

BOOST_AUTO_TEST_CASE(one_at_the_limit_passes_a_repartition_every_store_and_the_dead_letter_topic) {
  Topology topology{id};
  const auto moved = topology.stream<string, string>(topic("in")).repartition("moved");
  const auto latest = moved.group_by_key().reduce(last_of, "latest");
  latest.to(topic("out"));
  moved.group_by_key().windowed_by(TumblingWindows{.size = 1h, .grace = 1h}).reduce(last_of, "windows");
  const auto are_equal = [](const string& left, const string& right) {
    return string{left == right ? "yes" : "no"};
  };
  moved.join(moved, are_equal, {.before = 1h, .after = 1h, .grace = 0ms}, "buffers").to(topic("joined"));
  latest.join(latest, are_equal, "pairs").to(topic("paired"));
  moved.foreach ([](const string& /*value*/) { throw Error{string(5000, '!')}; });

  const string value = noise(limit_of("in") - 1);
  for (const char* name : {"at-first", "restored"}) {
    Settings chosen = with_letters();
    chosen.state_dir = folder / name;
    Node node{topology, chosen};
    node.start();
    if (sizes_in("in").empty()) {
      BOOST_TEST(mentions(error_of([&] { node.write(topic("in"), Line{"k2", value}); }),
                          {"too large", std::to_string(limit_of("in"))}));
      node.write(topic("in"), Line{"k", value});
    }
    BOOST_REQUIRE_EQUAL(halt_of(node), "");
    BOOST_CHECK((node.store<string, string>("latest").get("k") == value));
    BOOST_CHECK((node.window_store<string, string>("windows").fetch("k").at(0).second == value));
  }
  BOOST_CHECK((read("out") == Pairs{{"k", value}}));
  BOOST_CHECK((read("dead") == Pairs{{"k", value}}));
  BOOST_TEST((read("joined") == Pairs{{"k", "yes"}}));
  BOOST_TEST((read("paired").back() == Pair{"k", "yes"}));
}

BOOST_AUTO_TEST_CASE(an_output_past_the_limit_halts_its_task_and_then_becomes_a_letter) {
  Topology topology{id};
  inflated(topology).to(topic("out"));
  create("out", 1);
  const std::size_t limit = limit_of("out");
  produce("in", {{"k", std::to_string(limit - 1)}, {"k", std::to_string(limit)}, {"k", "4"}});
  BOOST_TEST(mentions(halt_of(*start(topology, "a")), {"offset 1", "too large", std::to_string(limit)}));
  BOOST_TEST(sizes_in("out") == Sizes{limit});

  Node node{topology, with_letters()};
  node.start();
  BOOST_TEST(eventually([&] { return sizes_in("out") == Sizes{limit, 5}; }));
  BOOST_TEST((read("dead") == Pairs{{"k", std::to_string(limit)}}));
  BOOST_TEST(said("writer is lost") == 0U);
}

BOOST_AUTO_TEST_CASE(a_pack_or_a_row_past_its_own_topics_limit_is_a_bad_record) {
  Topology topology{id};
  inflated(topology).repartition("moved").group_by_key().reduce(
      [](const string& all, const string& more) { return all + more; }, "grown");
  Node node{topology, with_letters()};
  node.start();
  const std::size_t nearly = limit_of("millrace-grown-changelog") - 100;
  BOOST_TEST(nearly > 7U << 20);
  produce("in",
          {{"k", std::to_string(nearly + 100)}, {"k", std::to_string(nearly)}, {"k", "100"}, {"k", "1"}});
  BOOST_REQUIRE_EQUAL(halt_of(node), "");
  BOOST_TEST((node.store<string, string>("grown").get("k").value().size() == nearly + 1));
  BOOST_TEST(read("dead").size() == 2U);
  BOOST_TEST(mentions(letter_headers(),
                      {"too large for topic '" + topic("millrace-moved"), "its changelog takes at most"}));
  BOOST_TEST(said("writer is lost") == 0U);
}

BOOST_AUTO_TEST_CASE(one_without_a_key_is_bad_for_a_compacted_topic) {
  log->create(std::array{TopicSpec{topic("out"), 1, Cleanup::compact}});
  Topology topology{id};
  topology.stream<string, string>(topic("in")).to(topic("out"));
  Node node{topology, with_letters()};
  node.start();
  node.write_all(topic("in"), std::vector{Line{std::nullopt, "keyless"}, Line{"k", "v"}});
  BOOST_REQUIRE_EQUAL(halt_of(node), "");
  BOOST_TEST((read("out") == Pairs{{"k", "v"}}));
  BOOST_TEST(mentions(letter_headers(), {"need keys"}));
}

BOOST_AUTO_TEST_CASE(headers_are_limited_to_those_that_can_be_read_back) {
  Topology topology{id};
  topology.stream<string, string>(topic("in")).to(topic("out"));
  const auto node = start(topology, "a");
  const auto write_with = [&](std::size_t count) {
    string headers;
    for (std::size_t i = 0; i < count; ++i) append_header(headers, "h", "");
    RecordBuffer records;
    records.append({.key = "k", .value = "v", .headers = headers});
    return error_of([&] { node->write_bytes(topic("in"), records); });
  };
  BOOST_TEST(mentions(write_with(detail::most_record_headers + 1), {"limit of 100000 headers"}));
  BOOST_TEST(write_with(detail::most_record_headers) == "");
  BOOST_REQUIRE_EQUAL(halt_of(*node), "");
  BOOST_TEST(sizes_in("out") == Sizes{2 + (3 * detail::most_record_headers)});
}

BOOST_AUTO_TEST_SUITE_END()

// Only Kafka's limits can be changed.
BOOST_FIXTURE_TEST_SUITE(changed_limits, Sized, *boost::unit_test::disabled())

BOOST_AUTO_TEST_CASE(a_limit_that_is_lowered_while_running_makes_bad_records) {
  for (const Guarantee guarantee : {Guarantee::exactly_once, Guarantee::at_least_once}) {
    const string run = guarantee == Guarantee::exactly_once ? "exact" : "journalled";
    create(run, 1);
    create(run + "-out", 1);
    Topology topology{id + "-" + run};
    topology.stream<string, string>(topic(run)).to(topic(run + "-out"));
    Settings chosen = settings(run);
    chosen.dead_letter_topic = topic(run + "-dead");
    chosen.guarantee = guarantee;
    Node node{topology, chosen};
    node.start();
    set_limit(run + "-out", 10'000);
    produce(run, {{"k", noise(20'000)}, {"k", "fits"}});
    BOOST_TEST(eventually([&] { return !read(run + "-dead").empty() && !read(run + "-out").empty(); }, 60s));
    BOOST_CHECK((read(run + "-dead") == Pairs{{"k", noise(20'000)}}));
    BOOST_TEST((read(run + "-out").back() == Pair{"k", "fits"}));

    const auto write = [&] {
      return error_of([&] { node.write(topic(run + "-out"), Line{"k", noise(20'000)}); });
    };
    BOOST_TEST(write() != "");
    BOOST_TEST(mentions(write(), {"too large for topic"}));
  }
}

BOOST_AUTO_TEST_CASE(lowered_limits_of_its_own_topics_lose_nothing) {
  Topology topology{id};
  inflated(topology).repartition("moved").group_by_key().reduce(last_of, "latest").to(topic("out"));
  Node node{topology, with_letters()};
  node.start();
  set_limit("millrace-moved-repartition", 50'000);
  set_limit("millrace-latest-changelog", 10'000);
  produce("in", {{"k", "60000"}, {"k", "20000"}, {"k", "4"}});
  BOOST_TEST(eventually([&] { return sizes_in("out") == Sizes{5}; }, 60s));
  BOOST_TEST(read("dead").size() == 2U);
}

BOOST_AUTO_TEST_CASE(a_lowered_limit_of_the_positions_topic_loses_nothing) {
  Topology topology{id};
  inflated(topology).repartition("moved").group_by_key().reduce(last_of, "latest").to(topic("out"));
  Node node{topology, with_letters()};
  node.start();
  produce("in", {{"k", "4"}});
  BOOST_TEST(eventually([&] { return sizes_in("out") == Sizes{5}; }, 60s));

  // No record is to blame for a position, so the node waits for the limit to be raised.
  // Below the 78 bytes of a transaction's marker, the broker could never end the transaction.
  set_limit("millrace-positions", 100);
  produce("in", {{"k", "6"}});
  BOOST_TEST(eventually([&] { return said(topic("millrace-positions") + " [0]") > 0; }, 60s));
  set_limit("millrace-positions", 1'000'000);
  BOOST_TEST(eventually([&] { return sizes_in("out") == Sizes{5, 7}; }, 60s));
}

BOOST_AUTO_TEST_CASE(what_else_a_topics_settings_refuse_is_a_bad_record) {
  create("out", 1);
  configure("out", "cleanup.policy", "compact,delete");
  configure("out", "message.timestamp.after.max.ms", "600000");
  set_limit("out", 10'000);
  Topology topology{id};
  topology.stream<string, string>(topic("in")).to(topic("out"));
  Node node{topology, with_letters()};
  node.start();
  const Timestamp now = detail::system_time();
  node.write_all(topic("in"), std::vector{Line{"k", "far", now + 1'800'000}, Line{std::nullopt, "keyless"},
                                          Line{"k", "near", now + 590'000}});
  BOOST_TEST(eventually([&] { return read("out") == Pairs{{"k", "near"}}; }));
  BOOST_TEST(mentions(letter_headers(), {"too far ahead", "need keys"}));
  BOOST_TEST(said("writer is lost") == 0U);
}

BOOST_AUTO_TEST_CASE(a_letter_is_dated_no_later_than_its_topic_allows) {
  for (const char* name : {"out", "dead"}) {
    create(name, 1);
    configure(name, "message.timestamp.after.max.ms", "600000");
    set_limit(name, 10'000);
  }
  Topology topology{id};
  topology.stream<string, string>(topic("in")).to(topic("out"));
  Node node{topology, with_letters()};
  node.start();
  const Timestamp now = detail::system_time();
  node.write_all(topic("in"), std::vector{Line{"k", "far", now + 1'800'000}, Line{"k", "near", now}});
  BOOST_TEST(eventually([&] { return read("out") == Pairs{{"k", "near"}}; }));
  BOOST_TEST((read("dead") == Pairs{{"k", "far"}}));
}

BOOST_AUTO_TEST_CASE(topics_with_raised_limits_need_no_setting) {
  create("out", 1);
  for (const char* name : {"in", "out"}) set_limit(name, 5'000'000);
  Topology topology{id};
  topology.stream<string, string>(topic("in"))
      .repartition("moved")
      .group_by_key()
      .reduce(last_of, "latest")
      .to(topic("out"));
  const auto node = start(topology, "a");
  node->write(topic("in"), Line{"k", noise(4'900'000)});
  BOOST_REQUIRE_EQUAL(halt_of(*node), "");
  BOOST_TEST(sizes_in("out") == Sizes{4'900'001});
}

BOOST_AUTO_TEST_SUITE_END()
