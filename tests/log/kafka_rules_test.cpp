// The Kafka log's choices that need no broker.
#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <list>

#include "millrace/runtime/log/kafka/errors.hpp"
#include "millrace/runtime/log/kafka/pacer.hpp"
#include "millrace/runtime/log/kafka/topic_settings.hpp"

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t prefetch_limit = std::size_t{128} << 20;

/// Readers with endless backlogs, whose queues are as full as librdkafka lets them get.
struct Backlogs {
  struct Backlog {
    Backlog(PrefetchBudget& budget, std::size_t record_bytes, std::size_t sent_bytes)
        : pacer(budget, {}), record_bytes(record_bytes), sent_bytes(sent_bytes) {}

    [[nodiscard]] RecordCount queue() const {
      const auto [fetch, most] = limits_of(pacer.pace());
      const std::size_t records = std::min(most.records, most.bytes / record_bytes) + (fetch / sent_bytes);
      return {records, records * record_bytes};
    }

    FetchPacer pacer;
    std::size_t record_bytes;
    std::size_t sent_bytes;
  };

  void add(int count, std::size_t record_bytes, std::size_t sent_bytes) {
    for (int i = 0; i < count; ++i) readers.emplace_back(budget, record_bytes, sent_bytes);
  }

  /// Returns the most memory that the queues took.
  std::size_t fetch(int rounds) {
    std::size_t peak = 0;
    for (int round = 0; round < rounds; ++round) {
      for (Backlog& reader : readers) reader.pacer.on_arrival(reader.queue(), true, now += 1ms);
      std::size_t sum = 0;
      for (const Backlog& reader : readers) sum += reader.queue().bytes + (reader.queue().records * 400);
      peak = std::max(peak, sum);
    }
    return peak;
  }

  [[nodiscard]] auto count(Pace pace) const {
    return std::ranges::count(readers, pace, [](const Backlog& reader) { return reader.pacer.pace(); });
  }

  PrefetchBudget budget{prefetch_limit};
  std::list<Backlog> readers;
  FetchPacer::Time now;
};

BOOST_AUTO_TEST_SUITE(kafka_rules)

BOOST_FIXTURE_TEST_CASE(ordinary_backlogs_reach_the_fastest_pace, Backlogs) {
  add(12, 100, 110);
  fetch(3);
  BOOST_TEST(count(Pace::fast) == 12);
}

BOOST_AUTO_TEST_CASE(tiny_compressed_records_stay_within_the_budget) {
  for (const int readers : {1, 4, 16, 48}) {
    Backlogs backlogs;
    backlogs.add(readers, 20, 3);
    BOOST_TEST(backlogs.fetch(200) <= prefetch_limit, readers << " readers");
  }
}

BOOST_AUTO_TEST_CASE(a_fetch_that_one_batch_left_part_empty_is_no_reason_to_take_the_whole_budget) {
  PrefetchBudget budget{std::size_t{32} << 20};
  FetchPacer pacer{budget, {}};
  for (int fetch = 0; fetch < 3; ++fetch) pacer.on_arrival({10'000, 40'000}, true, {});
  BOOST_CHECK(pacer.pace() != Pace::fast);
}

BOOST_FIXTURE_TEST_CASE(readers_that_come_later_get_their_share, Backlogs) {
  add(20, 100, 110);
  fetch(5);
  add(44, 100, 110);
  fetch(5);
  BOOST_TEST(count(Pace::slow) == 0);
  BOOST_TEST(fetch(200) <= prefetch_limit);
}

BOOST_FIXTURE_TEST_CASE(a_backlog_that_turns_dense_is_slowed_down, Backlogs) {
  add(4, 100, 110);
  fetch(3);
  for (Backlog& reader : readers) reader.sent_bytes = 3;
  fetch(1);
  BOOST_TEST(fetch(200) <= prefetch_limit);
}

BOOST_AUTO_TEST_CASE(new_topics_are_as_safe_as_kafkas_own) {
  Properties stock{{"default.replication.factor", "1"},
                   {"min.insync.replicas", "1"},
                   {"offsets.topic.replication.factor", "3"},
                   {"transaction.state.log.min.isr", "2"}};
  BOOST_TEST(safe_replication(-1, stock, 5).factor == 3);
  BOOST_TEST(safe_replication(-1, stock, 5).settings.at("min.insync.replicas") == "2");
  BOOST_TEST(safe_replication(-1, stock, 2).factor == 2);
  BOOST_TEST(safe_replication(-1, stock, 2).settings.empty());
  BOOST_TEST(safe_replication(1, stock, 5).factor == 1);
  BOOST_TEST(safe_replication(1, stock, 5).settings.empty());
  BOOST_TEST(safe_replication(-1, {}, 5).factor == -1);
  stock["default.replication.factor"] = "4";
  stock["unclean.leader.election.enable"] = "true";
  BOOST_TEST(safe_replication(-1, stock, 5).factor == -1);
  BOOST_TEST(safe_replication(-1, stock, 5).settings.at("unclean.leader.election.enable") == "false");
}

BOOST_AUTO_TEST_CASE(a_changelog_keeps_deletes_for_a_day_whatever_the_broker_does) {
  BOOST_TEST(required_settings({"changelog", 1, Cleanup::compact}).at("delete.retention.ms") == "86400000");
}

BOOST_AUTO_TEST_CASE(a_login_that_is_cut_off_was_not_refused) {
  const auto is_refusal = [](std::string_view text) {
    return is_setup_error(connection_error(RD_KAFKA_RESP_ERR__AUTHENTICATION, text));
  };
  BOOST_TEST(is_refusal("SASL authentication error: Authentication failed: Invalid username or password"));
  BOOST_TEST(!is_refusal("SASL PLAIN mechanism handshake failed: Local: Broker transport failure"));
  BOOST_TEST(!is_refusal("SASL authentication error: SaslAuthenticateRequest failed: Local: Timed out"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::detail
