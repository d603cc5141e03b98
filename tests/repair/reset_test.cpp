#include <csignal>
#include <future>

#include "millrace/app/defaults.hpp"
#include "millrace/app/repair/alone.hpp"
#include "millrace/app/repair/reset.hpp"
#include "tests/repair/desk.hpp"

namespace {

using namespace millrace;
using namespace rig;

constexpr Timestamp new_year = 1'767'225'600'000;  // 2026-01-01

/// One partition, whose ten records are a second apart.
struct Counted : Desk {
  Counted() {
    const TopicSpec input{topic("in"), 1, Cleanup::trim};
    log->create({&input, 1});
    std::vector<RecordView> records(10);
    for (Timestamp time = new_year; RecordView& record : records)
      record = {"k", "v", std::exchange(time, time + 1000)};
    append(topic("in"), 0, records);
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(resets, Counted)

BOOST_AUTO_TEST_CASE(a_dry_run_tells_what_the_reset_then_does) {
  BOOST_TEST(run(tally(id, {.by_value = true})) == 10);
  const Result dry = order("reset", {"--to-time", "2026-01-01T00:00:06.5Z", "--dry-run", "--json"});
  BOOST_TEST(dry.at("/changed") == "false");
  BOOST_TEST(dry.at("/positions/0/to") == "7");
  BOOST_TEST(
      mentions(dry.at("/deleted"), {"-positions", "the store 'tallies'", "the repartition 'by-value'"}));
  BOOST_TEST(exists("millrace-tallies-changelog"));

  const Result real = order("reset", {"--to-time", "2026-01-01T01:00:06.5+01:00", "--json"});
  BOOST_TEST(real.at("/positions") == dry.at("/positions"));
  BOOST_TEST(real.at("/deleted") == dry.at("/deleted"));
  BOOST_TEST(!exists("millrace-tallies-changelog"));
  BOOST_TEST(!exists("millrace-by-value-repartition"));
  const auto published = log->find_group(id).offsets;
  BOOST_TEST(std::ranges::count_if(published, [&](const PartitionOffset& each) {
               return each.partition.topic == topic("in") && each.offset == 7;
             }) == 1);
  BOOST_TEST(run(tally(id, {.by_value = true}), "by-value") == 3);
}

BOOST_AUTO_TEST_CASE(kept_state_counts_again_and_bad_targets_change_nothing) {
  run(tally(id));
  BOOST_TEST(order("reset", {"--to-offset", "6", "--keep-state"}).code == 0);
  const Result outside = order("reset", {"--to-offset", "99"});
  BOOST_TEST(outside.code == 2);
  BOOST_TEST(mentions(outside.err, {"99", topic("in"), "from 0 to"}));
  BOOST_TEST(mentions(order("reset", {"--to-start", "--input", "typo"}).err, {"'typo'", topic("in")}));
  BOOST_TEST(mentions(order("reset", {"--to-time", "1767225600"}).err, {"seconds"}));
  BOOST_TEST(order("reset", {"--to-start", "--to-end"}).code == 2);
  BOOST_TEST(launch("tally", "a", {"--reset", "--dry-run"})->wait() == 2);
  BOOST_TEST(run(tally(id)) == 14);
}

BOOST_AUTO_TEST_CASE(a_table_is_read_from_its_start) {
  create("other", 1);
  append(topic("other"), 0, {{"k", "north", new_year - 1000}});
  const Variant joining{.reads_table = true, .joins = true};
  run(tally(id, joining));
  BOOST_TEST(order("reset", {"--to-time", std::to_string(new_year + 8000)}).code == 0);
  BOOST_TEST(run(tally(id, joining)) == 2);
  BOOST_TEST(read("joined").size() == 12U);
}

BOOST_AUTO_TEST_CASE(it_refuses_a_running_application_and_outlives_a_dead_one) {
  const auto node = launch("tally", "a");
  BOOST_REQUIRE(eventually([&] { return exists("out") && read("out").size() == 10; }));
  const Result refused = order("reset", {"--to-start"});
  BOOST_TEST(refused.code == 2);
  BOOST_TEST(mentions(refused.err, {"runs, on a"}));
  BOOST_TEST(exists("millrace-tallies-changelog"));
  node->signal(SIGKILL);
  node->wait();
  BOOST_TEST(order("reset", {"--to-offset", "9"}).code == 0);
  BOOST_TEST(run(tally(id)) == 1);
}

BOOST_AUTO_TEST_CASE(a_node_that_starts_during_a_repair_waits_for_it) {
  run(tally(id));
  produce("in", {{"k", "new"}});
  Node node{tally(id), settings("late")};
  std::future<void> started;
  std::size_t written_meanwhile = 0;
  detail::repair_alone(
      detail::completed(settings("b"), id), [&](const wire::Manifest& stored, Log&, Writer&) {
        started = std::async(std::launch::async, [&] { node.start(); });
        // It has asked to join once its reports are in the log.
        const TopicPartition reports{topic("millrace-control"), 1};
        const Offset before = log->ends({&reports, 1}, End::stable).front();
        eventually([&] { return log->ends({&reports, 1}, End::stable).front() >= before + 3; });
        written_meanwhile = read("out").size() - 10;
        return stored;
      });
  started.get();
  BOOST_TEST(written_meanwhile == 0U);
  node.wait_until_idle();
  BOOST_TEST(total(node) == 11);
}

BOOST_AUTO_TEST_SUITE_END()
