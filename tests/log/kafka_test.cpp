#include <arpa/inet.h>
#include <librdkafka/rdkafka.h>
#include <malloc.h>
#include <unistd.h>

#include <thread>

#include "millrace/proto/record_limits.hpp"
#include "millrace/runtime/log/kafka/client.hpp"
#include "tests/log/fixture.hpp"

namespace millrace::log_test {
namespace {

using namespace std::chrono_literals;

BOOST_AUTO_TEST_SUITE(kafka)

BOOST_AUTO_TEST_CASE(an_unreachable_broker_is_named_without_a_flood) {
  // A port that is bound but not listening refuses connections, and nobody else can take it.
  const int port = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in bound{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof bound;
  BOOST_REQUIRE(bind(port, reinterpret_cast<sockaddr*>(&bound), size) == 0);
  getsockname(port, reinterpret_cast<sockaddr*>(&bound), &size);
  const std::string address = "127.0.0.1:" + std::to_string(ntohs(bound.sin_port));

  std::atomic<int> lines = 0;
  const KafkaOptions options{.bootstrap_servers = address,
                             .diagnostics = [&](Severity, std::string_view) { ++lines; }};
  const auto names_both = [&](const LogError& error) {
    return mentions(address)(error) && mentions("refused")(error);
  };
  BOOST_CHECK_EXCEPTION(open_kafka_log(options), LogError, names_both);
  BOOST_TEST(lines.load() >= 1);
  BOOST_TEST(lines.load() <= 3);
  close(port);
}

BOOST_AUTO_TEST_CASE(bad_properties_are_named) {
  for (const char* name :
       {"no.such.property", "acks", "auto.offset.reset", "isolation.level", "transactional.id",
        "producer.acks", "topic.cleanup.policy", "topic.delete.retention.ms"}) {
    const KafkaOptions options{.bootstrap_servers = broker(), .properties = {{name, "1"}}};
    BOOST_CHECK_EXCEPTION(open_kafka_log(options), SetupError, mentions(name));
  }
  BOOST_CHECK_NO_THROW(open_kafka_log({.bootstrap_servers = broker(), .properties = {{"acks", "all"}}}));
}

BOOST_AUTO_TEST_CASE(a_prefix_limits_a_property_to_one_kind_of_client) {
  using enum detail::ClientRole;
  detail::KafkaContext context{
      {.bootstrap_servers = broker(),
       .properties = {
           {"retry.backoff.ms", "1"}, {"consumer.retry.backoff.ms", "2"}, {"admin.retry.backoff.ms", "3"}}}};
  for (const auto& [role, value] : {std::pair{producer, 1}, {consumer, 2}, {admin, 3}})
    BOOST_TEST(detail::KafkaClient(context, role, {}).number_property("retry.backoff.ms") == value);
}

BOOST_AUTO_TEST_CASE(new_topics_get_the_users_settings) {
  LogFixture replicated{open_kafka_log({.bootstrap_servers = broker(), .replication_factor = 99})};
  BOOST_CHECK_EXCEPTION(replicated.make_topic(), SetupError, mentions("99"));
  LogFixture compressed{
      open_kafka_log({.bootstrap_servers = broker(), .properties = {{"topic.compression.type", "origami"}}})};
  BOOST_CHECK_EXCEPTION(compressed.make_topic(), SetupError, mentions("origami"));
}

BOOST_FIXTURE_TEST_CASE(an_open_transaction_hides_later_records_until_it_is_fenced, OnKafka) {
  const auto topic = make_topic();
  const auto writer = log->open_writer(unique_name());
  commit(*writer, topic, {"before"});
  const Offset stable = end(topic);

  detail::KafkaContext context{{.bootstrap_servers = broker()}};
  const detail::KafkaClient other{context, detail::ClientRole::producer, {{"transactional.id", topic.topic}}};
  BOOST_REQUIRE(!rd_kafka_init_transactions(other.get(), 30'000));
  BOOST_REQUIRE(!rd_kafka_begin_transaction(other.get()));
  std::string open = "open";
  BOOST_REQUIRE(rd_kafka_produce(other.topic(topic.topic).get(), 0, RD_KAFKA_MSG_F_COPY, open.data(),
                                 open.size(), nullptr, 0, nullptr) == 0);
  BOOST_REQUIRE(!rd_kafka_flush(other.get(), 30'000));

  const Offset written = commit(*writer, topic, {"after"});
  BOOST_TEST(end(topic) == stable);
  BOOST_TEST(end(topic, End::written) >= written);
  Follower follower{*log, topic, 0};
  BOOST_CHECK(follower.read_until(stable) == Strings{"before"});
  BOOST_TEST(follower.reader->poll(10, 1000).empty());

  const std::jthread fencer{[&] { log->fence(topic.topic); }};
  BOOST_CHECK(values(topic) == (Strings{"before", "after"}));
  BOOST_CHECK(follower.read_until(written) == Strings{"after"});
}

BOOST_FIXTURE_TEST_CASE(a_reader_loses_nothing_between_quiet_and_busy_spells, OnKafka) {
  const auto topic = make_topic();
  const auto writer = log->open_writer(unique_name());
  Follower follower{*log, topic, 0};
  Strings burst;
  for (int i = 0; i < 120'000; ++i)
    burst.push_back(std::to_string(i));  // more than the producer's queue holds
  for (int spell = 0; spell < 2; ++spell) {
    std::this_thread::sleep_for(1100ms);
    BOOST_TEST(follower.reader->poll(10, 1000).empty());
    BOOST_CHECK(follower.read_until(commit(*writer, topic, buffer_of(burst))) == burst);
    BOOST_TEST(follower.reader->poll(10, 1000).empty());
  }
}

BOOST_AUTO_TEST_CASE(every_record_within_a_topics_limit_is_taken) {
  std::mt19937 random{1};
  const auto noise = [&](std::size_t size) {
    std::string bytes(size, 0);
    for (char& byte : bytes) byte = static_cast<char>(random());
    return bytes;
  };
  // The broker compresses each batch, which makes noise longer.
  for (const auto& [name, value] : {std::pair{"topic.compression.type", "snappy"},
                                    {"topic.compression.type", "gzip"},
                                    {"producer.message.max.bytes", "20000"}}) {
    LogFixture f{open_kafka_log({.bootstrap_servers = broker(),
                                 .properties = {{"topic.max.message.bytes", "100000"}, {name, value}}})};
    const auto topic = f.make_topic();
    const std::size_t limit = detail::with_letter_room(f.describe(topic.topic)->max_record_bytes);
    BOOST_TEST(limit > 19'000U);
    // Kafka's encoding of these is the longest beside ours.
    std::string headers;
    while (headers.size() + 130 <= limit) append_header(headers, std::string(64, 'n'), noise(64));
    RecordBuffer records = buffer_of(Strings(2000, std::string(100, '.')));
    records.append({.value = noise(limit), .timestamp = 1});
    records.append({.value = noise(limit - headers.size()), .timestamp = 1, .headers = headers});
    commit(*f.log->open_writer(unique_name()), topic, records);
    BOOST_TEST(f.values(topic).size() == records.count());
  }
}

BOOST_AUTO_TEST_CASE(a_backlog_of_tiny_compressed_records_is_read_within_the_memory_given) {
  constexpr std::size_t memory = std::size_t{32} << 20;
  LogFixture f{open_kafka_log(
      {.bootstrap_servers = broker(), .properties = {{"compression.type", "zstd"}}, .memory_bytes = memory})};
  const auto topic = f.make_topic();
  const RecordBuffer records = buffer_of(Strings(400'000, "tiny"));
  commit(*f.log->open_writer(unique_name()), topic, records);

  const auto allocated = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::size_t before = allocated();
  std::size_t peak = 0;
  std::size_t count = 0;
  read_to_end(*f.log, topic, 0, [&](const LogRecord&) {
    if (++count % 20'000 == 0) peak = std::max(peak, allocated());
  });
  BOOST_TEST(count == records.count());
  BOOST_TEST(peak <= before + memory);
}

BOOST_AUTO_TEST_CASE(without_transactions_the_journal_fences_and_fits_its_topic) {
  const std::string application = unique_name();
  LogFixture f{open_kafka_log({.bootstrap_servers = broker(),
                               .properties = {{"topic.max.message.bytes", "100000"}},
                               .transactions = false,
                               .application = application})};
  f.topics.push_back(application + "-millrace-journal");
  const auto changelog = f.make_topic(Cleanup::compact);
  const Strings rows(10, std::string(60'000, '.'));
  const auto writer = f.log->open_writer("id");
  commit(*writer, changelog, buffer_of(rows));
  f.log->fence("id");
  BOOST_CHECK_THROW(commit(*writer, changelog, {"zombie"}), FencedError);
  BOOST_CHECK(f.values(changelog) == rows);
}

BOOST_AUTO_TEST_CASE(a_batch_that_unpacks_too_far_names_the_setting) {
  LogFixture f{open_kafka_log({.bootstrap_servers = broker(),
                               .properties = {{"compression.type", "zstd"},
                                              {"topic.max.message.bytes", "4000000"},
                                              {"consumer.receive.message.max.bytes", "2000000"}},
                               .memory_bytes = 1 << 20})};
  const auto topic = f.make_topic();
  commit(*f.log->open_writer(unique_name()), topic, {std::string(3'000'000, 'x')});
  BOOST_CHECK_EXCEPTION(f.values(topic), SetupError, mentions("receive.message.max.bytes"));
}

BOOST_FIXTURE_TEST_CASE(timestamp_zero_becomes_one_and_not_the_present, OnKafka) {
  const auto topic = make_topic();
  RecordBuffer records;
  records.append({.value = "v", .timestamp = 0});
  commit(*log->open_writer(unique_name()), topic, records);
  Timestamp read = no_time;
  read_to_end(*log, topic, 0, [&](const LogRecord& record) { read = record.timestamp; });
  BOOST_TEST(read == 1);
}

BOOST_FIXTURE_TEST_CASE(an_interrupted_log_begins_no_commit, OnKafka) {
  const auto topic = make_topic();
  const std::unique_ptr<Log> closing = open_kafka_log({.bootstrap_servers = broker()});
  const auto writer = closing->open_writer(unique_name());
  commit(*writer, topic, {"before"});
  closing->interrupt();
  BOOST_CHECK_EXCEPTION(commit(*writer, topic, {"after"}), LogError, mentions("being closed"));
  BOOST_CHECK(values(topic) == Strings{"before"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::log_test
