#include <csignal>
#include <map>
#include <random>
#include <thread>

#include "tests/repair/desk.hpp"

namespace {

using namespace millrace;
using namespace rig;
using namespace std::chrono_literals;
using std::string;
using Counts = std::map<string, std::int64_t>;

struct WordCount : Desk {
  WordCount() {
    for (const char* name : {"in", "out", "other"}) create(name);
  }

  void write_lines() {
    Pairs lines(50);
    for (auto& [key, line] : lines) {
      key = std::to_string(random() % 100);
      for (int place = 0; place < 6; ++place) {
        // Some words are too rare to come again.
        const string word = "w" + std::to_string(random() % (place == 0 ? 100'000 : 300));
        line += (place == 0 ? "" : " ") + word;
        ++expected[word];
      }
    }
    produce("in", lines);
  }

  Result take_over(const Words& flags) {
    Words words{"take-over", id};
    for (const Words& more : {command("words", "a"), flags})
      words.insert(words.end(), more.begin(), more.end());
    return finish(*begin_millrace(words));
  }

  std::vector<Offset> their_ends() {
    std::vector<Offset> all;
    for (const char* suffix : {"-changelog", "-repartition"})
      std::ranges::copy(log->ends(partitions(store + suffix), End::written), std::back_inserter(all));
    return all;
  }

  const string store = "KSTREAM-AGGREGATE-STATE-STORE-0000000003";
  std::mt19937 random{1};
  Counts expected;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(kafka_streams, WordCount)

// Kafka Streams is killed at work, so it leaves open transactions and unread records. Both have the same id.
BOOST_AUTO_TEST_CASE(a_word_count_that_it_began_ends_exact) {
  Process streams{
      {STREAMS_PEER, "streams", "consumer.session.timeout.ms=6000", "consumer.heartbeat.interval.ms=500",
       "transaction.timeout.ms=8000", "statestore.cache.max.bytes=0", "num.stream.threads=1", "word-count",
       "--bootstrap-servers", broker, "--application-id", id, "--state-dir", folder / "streams"},
      folder / "streams"};
  const auto has_counted = [&] {
    BOOST_REQUIRE_MESSAGE(!streams.exit_code(), streams.errors());
    write_lines();
    std::this_thread::sleep_for(100ms);
    return log->ends(partitions("out"), End::stable).front() > 1000;
  };
  BOOST_REQUIRE(eventually(has_counted, 5min));

  BOOST_TEST(mentions(take_over({}).err, {"live members"}));
  BOOST_TEST(mentions(error_of([&] { start(words_and_regions(id), "a"); }), {"live members"}));
  // A node that ran already could not commit there either.
  const PartitionOffset rewound{{topic("in"), 0}, 0};
  BOOST_CHECK_THROW(log->publish_offsets(id, {&rewound, 1}), LogError);

  const Offset counted = log->ends(partitions("out"), End::stable).front();
  BOOST_REQUIRE(eventually(
      [&] {
        write_lines();
        const auto out = partitions("out");
        return log->ends(out, End::stable).front() > counted + 2000 &&
               log->ends(out, End::written) != log->ends(out, End::stable);
      },
      2min));
  streams.signal(SIGKILL);
  streams.wait();
  write_lines();
  BOOST_REQUIRE(eventually([&] { return !log->has_members(id); }, 2min));

  const Result unnamed = take_over({});
  BOOST_TEST(unnamed.code == 2);
  BOOST_TEST(mentions(unnamed.out, {"blocked  store counts", store}));
  const Result taken = take_over({"--carry", "counts=" + store, "--json"});
  BOOST_TEST_MESSAGE(taken.out);
  BOOST_REQUIRE(taken.at("/changed") == "true");

  Counts written;
  scan("out",
       [&](const LogRecord& record) { written[string{*record.key}] = std::stoll(string{*record.value}); });
  BOOST_TEST((written != expected));
  const std::vector<Offset> before = their_ends();
  write_lines();
  const auto node = start(words_and_regions(id), "a");
  node->wait_until_idle();

  Counts stored;
  for (const auto& [word, count] : node->store<string, std::int64_t>("counts").all()) stored[word] = count;
  BOOST_TEST((stored == expected));
  std::size_t repeated = 0;
  scan("counts", [&](const LogRecord& record) {
    const auto count = ByteReader{*record.value}.big_endian<std::int64_t>();
    repeated += std::exchange(written[string{*record.key}], count) >= count ? 1 : 0;
  });
  BOOST_TEST((written == expected));
  BOOST_TEST(repeated == 0U);
  BOOST_TEST(their_ends() == before);
}

BOOST_AUTO_TEST_SUITE_END()
