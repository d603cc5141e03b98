#include "millrace/app/repair/replay.hpp"

#include <csignal>
#include <deque>

#include "millrace/runtime/log/read_to_end.hpp"
#include "tests/repair/desk.hpp"

namespace {

using namespace millrace;
using namespace rig;
using std::string;

/// Copies ID-in to ID-out, and counts by value behind a repartition. While it is broken, two branches fail on
/// "early", the step behind the repartition on "late", and the table ID-other on anything.
Topology fragile(const string& id, bool broken) {
  const auto fails_on = [broken](const string& bad) {
    return [broken, bad](const string& /*key*/, const string& value) {
      if (broken && value == bad) throw std::runtime_error{"no " + bad};
    };
  };
  Topology topology{id};
  const auto lines = topology.stream<string, string>(id + "-in");
  lines.peek(fails_on("early")).named("copy").to(id + "-out");
  lines.peek(fails_on("early"))
      .named("before")
      .select_key([](const string&, const string& value) { return value; })
      .repartition("shuffle")
      .peek(fails_on("late"))
      .named("behind")
      .group_by_key()
      .count("tallies");
  topology.table<string, string>(id + "-other").to_stream().peek(fails_on("row")).to(id + "-rows");
  return topology;
}

struct Letters : Desk {
  Letters() {
    sends_letters = true;
    create("in");
    create("other");
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(replays, Letters)

BOOST_AUTO_TEST_CASE(each_record_returns_once_to_where_it_was_read) {
  const string headers = encode_headers({{"trace", "7"}});
  // Not the partition that its key would choose.
  const std::int32_t partition = 1 - partition_for("k", 2);
  const Timestamp time = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds{1};
  append(topic("in"), partition,
         {{"k", "fine", time}, {"k", "early", time + 1, headers}, {"k", "late", time + 2}});
  BOOST_TEST(run(fragile(id, true)) == 1);
  BOOST_TEST(read("letters").size() == 3U);

  BOOST_TEST(mentions(order("replay", {"--dry-run"}).out, {"would be replayed", "no early", "no late"}));
  BOOST_TEST(read("in").size() == 3U);
  BOOST_TEST(order("replay", {"--operator", "behind"}).code == 0);
  BOOST_TEST(read("in").size() == 3U);
  BOOST_TEST(order("replay", {"--append-to", topic("in"), "--allow-duplicates"}).code == 0);
  BOOST_TEST(!contains(order("replay", {"--json"}).out, R"("replayed")"));

  std::size_t copies = 0;
  read_to_end(*log, {topic("in"), partition}, 0, [&](const LogRecord& record) {
    if (record.value == "early" && record.timestamp == time + 1 && record.headers == headers) ++copies;
  });
  BOOST_TEST(copies == 2U);
  BOOST_TEST(run(fragile(id, false)) == 3);
  BOOST_TEST((read("out") == Pairs{{"k", "early"}, {"k", "fine"}, {"k", "late"}}));
}

BOOST_AUTO_TEST_CASE(what_would_do_harm_is_held_back) {
  produce("other", {{"k", "row"}});
  produce("in", {{"k", "early"}});
  run(fragile(id, true));
  produce("letters", {{"k", "a stray record"}});
  const Result all = order("replay", {"--dry-run"});
  BOOST_TEST(all.code == 4);
  BOOST_TEST(mentions(all.out + all.err, {"held: table update", "--tables", "held: not a letter"}));

  // The reset has the input read again, so the letters would now be duplicates.
  BOOST_TEST(mentions(order("reset").out, {"can't be replayed"}));
  BOOST_TEST(run(fragile(id, false)) == 1);
  BOOST_TEST(mentions(order("replay", {"--tables"}).out, {"older than a reset"}));
  BOOST_TEST(read("in").size() == 1U);
  BOOST_TEST(read("other").size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_replay_that_is_cut_short_goes_on_exactly) {
  run(fragile(id, false));
  constexpr int count = 30'000;
  const string value(1000, 'v');
  const Timestamp time = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds{1};
  std::deque<string> bytes;
  std::vector<RecordView> letters;
  for (int number = 0; number < count; ++number) {
    const string& offset = bytes.emplace_back(std::to_string(number));
    const Headers headers{{"millrace.version", "1"},   {"millrace.topic", topic("in")},
                          {"millrace.partition", "0"}, {"millrace.offset", offset},
                          {"millrace.index", "0"},     {"millrace.application", id}};
    letters.push_back({offset, value, time, bytes.emplace_back(encode_headers(headers))});
  }
  append(topic("letters"), 0, letters);

  const TopicPartition input{topic("in"), 0};
  const auto written = [&] { return log->ends({&input, 1}, End::written).front(); };
  const auto give_up = [&](std::int64_t, std::int64_t) {
    if (written() > 0) throw Error{"cut short"};
  };
  BOOST_TEST(error_of([&] {
               detail::replay_letters(*log, id, {.append_to = {topic("in")}, .advance = give_up});
             }) == "cut short");
  const Offset first = written();
  BOOST_TEST(first < count / 2);
  const auto killed = begin("replay", {"--append-to", topic("in")});
  BOOST_REQUIRE(eventually([&] { return written() > first; }));
  killed->signal(SIGKILL);
  killed->wait();
  BOOST_TEST(order("replay", {"--append-to", topic("in")}).code == 0);

  int next = 0;
  int misplaced = 0;
  scan("in", [&](const LogRecord& record) { misplaced += record.key == std::to_string(next++) ? 0 : 1; });
  BOOST_TEST(next == count);
  BOOST_TEST(misplaced == 0);
}

BOOST_AUTO_TEST_SUITE_END()
