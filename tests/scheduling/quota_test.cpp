#include <boost/test/unit_test.hpp>
#include <numeric>
#include <thread>

#include "millrace/millrace.hpp"
#include "tests/cluster/rig/rig.hpp"

using namespace std::chrono_literals;

namespace {

struct QuotaFixture : rig::Rig {
  static constexpr std::size_t bytes_per_second = 500'000;
  static constexpr std::size_t value_bytes = 1000;

  /// Only clients whose `client.id` is the application's id have the quota.
  void set_producer_quota() const {
    rig::Process tool{{MILLRACE_KAFKA_SCRIPT, "tool", "ConfigCommand", "--bootstrap-server", broker,
                       "--alter", "--entity-type", "clients", "--entity-name", id, "--add-config",
                       "producer_byte_rate=" + std::to_string(bytes_per_second)},
                      folder / "quota"};
    BOOST_REQUIRE(rig::eventually([&] { return tool.exit_code().has_value(); }, 2min));
    BOOST_REQUIRE_MESSAGE(tool.exit_code() == 0, tool.errors());
  }

  std::unique_ptr<millrace::Node> start_with_quota(const millrace::Topology& topology,
                                                   const std::string& name) {
    millrace::Settings node_settings = settings(name);
    node_settings.kafka["client.id"] = id;
    node_settings.kafka["compression.type"] = "none";
    auto node = std::make_unique<millrace::Node>(topology, node_settings);
    node->start();
    return node;
  }

  void produce_backlog(int record_count) {
    rig::Pairs records = rig::numbered(0, record_count);
    for (auto& record : records) record.second.resize(value_bytes);
    produce("in", records);
  }

  /// Counts aborted records and transaction markers too.
  [[nodiscard]] std::size_t count_written_records() const {
    const std::vector<millrace::Offset> ends = log->ends(partitions("out"), millrace::End::written);
    return static_cast<std::size_t>(std::reduce(ends.begin(), ends.end()));
  }

  [[nodiscard]] std::size_t count_committed_records() const {
    std::size_t count = 0;
    scan("out", [&](const millrace::LogRecord&) { ++count; });
    return count;
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(quota, QuotaFixture)

BOOST_AUTO_TEST_CASE(a_backlog_commits_at_the_rate_of_the_quota_without_a_rejoin) {
  const char* const requested_seconds = std::getenv("MILLRACE_TEST_QUOTA_SECONDS");
  const std::chrono::seconds duration{requested_seconds != nullptr ? std::stoi(requested_seconds) : 15};
  create("in", 4);
  create("out", 4);
  set_producer_quota();
  millrace::Topology topology{id};
  topology.stream<std::string, std::string>(topic("in")).to(topic("out"));
  const auto first = start_with_quota(topology, "a");
  const auto second = start_with_quota(topology, "b");
  const std::size_t rejoins_before_backlog = said("will join again");

  produce_backlog(100'000);
  std::this_thread::sleep_for(duration);
  const std::size_t committed_count = count_committed_records();
  const std::size_t quota_count = duration.count() * bytes_per_second / value_bytes;
  BOOST_TEST_MESSAGE("committed " << committed_count << " of " << count_written_records()
                                  << " written records; the quota allows " << quota_count);
  BOOST_TEST(rig::eventually([&] { return count_committed_records() > quota_count * 8 / 10; }));
  BOOST_TEST(said("will join again") == rejoins_before_backlog);
}

BOOST_AUTO_TEST_SUITE_END()
