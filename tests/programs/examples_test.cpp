#include <boost/mpl/list.hpp>
#include <boost/test/unit_test.hpp>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <millrace/runtime/log/kafka_log.hpp>
#include <random>

#include "examples/clicks_per_region.hpp"
#include "examples/lower_case.hpp"
#include "examples/word_count.hpp"

struct Embedded {
  static std::string broker() { return {}; }
};

struct Kafka {
  static std::string broker() {
    const char* address = std::getenv("MILLRACE_TEST_BROKER");
    BOOST_TEST_REQUIRE((address != nullptr), "MILLRACE_TEST_BROKER must hold a broker's address");
    return address;
  }
};

namespace {

using Text = std::string;
using TextRecord = millrace::Record<Text, Text>;
using Logs = boost::mpl::list<Embedded, Kafka>;

/// A new application on one log. The examples' topics have fixed names, so it removes them afterwards.
struct Place {
  Place(const Text& broker, std::vector<Text> used) : topics(std::move(used)) {
    settings.application_id = "examples-" + std::to_string(std::random_device{}());
    settings.data_dir = std::filesystem::temp_directory_path() / settings.application_id;
    settings.bootstrap_servers = broker;
    settings.create_topics = true;
    settings.log_level = millrace::Severity::warning;
  }

  ~Place() {
    BOOST_CHECK_NO_THROW(std::filesystem::remove_all(settings.data_dir));
    if (settings.bootstrap_servers.empty()) return;
    millrace::KafkaOptions options;
    options.bootstrap_servers = settings.bootstrap_servers;
    BOOST_CHECK_NO_THROW(millrace::open_kafka_log(options)->remove(topics));
  }

  std::vector<Text> topics;
  millrace::Settings settings;
};

template <class V>
void follow_table(millrace::Node& node, const Text& topic, std::map<Text, V>& rows) {
  node.subscribe<Text, V>(
      topic, [&rows](const millrace::Record<Text, V>& record) { rows[*record.key] = *record.value; });
}

/// Writes to the topic while the example is not running.
void write_from_outside(millrace::Settings settings, const Text& topic,
                        const std::vector<TextRecord>& records) {
  millrace::Topology topology{"writer"};
  topology.stream<Text, Text>(topic);
  settings.application_id += "-writer";
  millrace::Node writer{topology, settings};
  writer.start();
  writer.write_all(topic, records);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(examples)

BOOST_AUTO_TEST_CASE_TEMPLATE(lower_case_reads_all_that_follows_its_first_start, Log, Logs) {
  const Place place{Log::broker(), {"text", "lower-case-text"}};
  write_from_outside(place.settings, "text", {{"k", "Before"}});
  millrace::Node{lower_case_topology(), place.settings}.start();
  const millrace::Headers headers{{"trace", "7"}};
  write_from_outside(place.settings, "text",
                     {{"k", "ABCdef", 1}, {"k", "Hello World", 2, headers}, {"k", "abcDEF", 3}});

  std::vector<TextRecord> output;
  millrace::Node node{lower_case_topology(), place.settings};
  node.subscribe<Text, Text>(
      "lower-case-text", [&](TextRecord record) { output.push_back(std::move(record)); },
      millrace::From::beginning);
  node.start();
  node.wait_until_idle();
  BOOST_CHECK((output == std::vector<TextRecord>{{"k", "hello world", 2, headers}, {"k", "abcdef", 3}}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(word_count_counts_words, Log, Logs) {
  const Place place{Log::broker(), {"lines", "word-counts"}};
  std::map<Text, Text> counts;
  millrace::Node node{word_count_topology(), place.settings};
  follow_table(node, "word-counts", counts);
  node.start();
  node.write<Text, Text>("lines", {.value = "Hello Kafka Streams"});
  node.write<Text, Text>("lines", {.value = "hello, world"});
  node.wait_until_idle();
  BOOST_CHECK(
      (counts == std::map<Text, Text>{{"hello", "2"}, {"kafka", "1"}, {"streams", "1"}, {"world", "1"}}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(clicks_are_summed_by_region, Log, Logs) {
  const Place place{Log::broker(), {"user-regions", "user-clicks", "region-clicks"}};
  const std::vector<std::tuple<Text, Text, std::int64_t>> users{
      {"u1", "americas", 9},  {"u2", "americas", 15},  {"u3", "europe", 10},   {"u4", "americas", 7},
      {"u5", "americas", 20}, {"u6", "americas", 18},  {"u7", "americas", 10}, {"u8", "americas", 5},
      {"u9", "europe", 21},   {"u10", "americas", 10}, {"u11", "europe", 12},  {"u12", "europe", 10}};
  std::map<Text, std::int64_t> totals;
  millrace::Node node{clicks_per_region_topology(), place.settings};
  follow_table(node, "region-clicks", totals);
  node.start();
  for (const auto& [user, region, clicks] : users) node.write<Text, Text>("user-regions", {user, region});
  node.write<Text, Text>("user-regions", {"u7", "asia"});
  for (const auto& [user, region, clicks] : users)
    node.write<Text, std::int64_t>("user-clicks", {user, clicks});
  node.wait_until_idle();
  BOOST_CHECK((totals == std::map<Text, std::int64_t>{{"americas", 84}, {"europe", 53}, {"asia", 10}}));

  node.write<Text, std::int64_t>("user-clicks", {"stranger", 3});
  node.wait_until_idle();
  BOOST_TEST(totals["UNKNOWN"] == 3);
}

BOOST_AUTO_TEST_SUITE_END()
