// Restores and restarts that other stream processors got wrong.
#include <atomic>
#include <future>

#include "millrace/runtime/task/follower.hpp"
#include "millrace/state/row_format.hpp"
#include "tests/cluster/checks.hpp"

using namespace millrace;
using namespace millrace::detail;
using namespace rig;
using std::string;

namespace {

/// One task's changelog, which can be trimmed as retention would, and a local store for it.
struct Restorable : Rig {
  Restorable() {
    create("in", 1);
    auto layout = lay_out(std::make_shared<const Plan>(make_plan(tally(id).graph(), false)), id, *log, 1);
    changelog = {layout.changelog_topic("tallies"), 0};
    environment.log = log.get();
    environment.layout = std::make_shared<const Layout>(layout);
    environment.schedulers = {&scheduler, &scheduler, &scheduler};
    environment.disk = open_memory_backend();
    environment.diagnostics = settings().diagnostics;
    environment.board = std::make_shared<TaskBoard>();
    make_changelog();
  }

  void make_changelog() {
    log->create(std::array{TopicSpec{changelog.topic, 1, Cleanup::trim}});
    auto layout = std::make_shared<Layout>(*environment.layout);
    layout->topics[changelog.topic] = log->find_topic(changelog.topic).value();
    environment.layout = layout;
  }

  /// Commits rows of the key "k", of which an empty one deletes it.
  void commit(const std::vector<string>& values, const string& key = "k") {
    RecordBuffer rows;
    EpochWriter out{rows, scheduler.wall_time(), 1000, "tallies"};
    for (const string& value : values) value.empty() ? out.remove(key) : out.put(key, {value, 1});
    Append append{changelog, &rows};
    log->open_writer(id)->commit({&append, 1});
    BOOST_REQUIRE(eventually(
        [&] { return log->ends({&changelog, 1}, End::stable) == log->ends({&changelog, 1}, End::written); }));
  }

  Changelog open() const { return open_changelogs(environment, {task()}).at(0).at(0); }
  [[nodiscard]] TaskId task() const { return environment.layout->tasks().at(0); }

  std::future<std::optional<TaskFailure>> begin(const Changelog& opened) {
    const auto done = std::make_shared<std::promise<std::optional<TaskFailure>>>();
    scheduler.spawn<Follower>(environment, task(), std::vector{opened}, std::size_t{0},
                              [done](const auto& failure) { done->set_value(failure); });
    return done->get_future();
  }

  static string value_after(std::future<std::optional<TaskFailure>> restore, const Changelog& opened) {
    BOOST_REQUIRE(restore.wait_for(std::chrono::seconds{20}) == std::future_status::ready);
    BOOST_REQUIRE(!restore.get());
    string row;
    return opened.shard->get("k", row) ? string{*decode_row(row).bytes} : "none";
  }

  string restored(const Changelog& opened) { return value_after(begin(opened), opened); }

  TopicPartition changelog;
  Environment environment;
  Scheduler scheduler{Scheduler::Threads{1, "restore"}};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(restore, Restorable)

BOOST_AUTO_TEST_CASE(a_changelog_emptied_by_retention_is_restored_at_once) {
  commit({"1", "2"});
  log->trim(std::array{PartitionOffset{changelog, open().target}});
  const Changelog opened = open();
  BOOST_TEST((opened.start == opened.target && opened.start > 0));
  BOOST_TEST(restored(opened) == "none");
}

BOOST_AUTO_TEST_CASE(a_batch_may_span_the_target) {
  commit({"1", "2", "3"});
  Changelog opened = open();
  opened.target = 2;
  BOOST_TEST(restored(opened) == "3");
  BOOST_TEST(opened.shard->offset() >= 3);
}

BOOST_AUTO_TEST_CASE(a_store_at_the_end_replays_nothing) {
  commit({"1"});
  restored(open());
  // A replay would undo this.
  RecordBuffer mark;
  EpochWriter{mark, 1, 1000, "tallies"}.put("k", {"local", 1});
  const auto shard = open().shard;
  shard->write(std::array<const RecordBuffer*, 1>{&mark}, shard->offset());
  BOOST_TEST(restored(open()) == "local");
}

BOOST_AUTO_TEST_CASE(a_restore_of_many_batches_keeps_every_row) {
  const std::vector<string> filler(500, string(900, 'x'));
  commit({"first"}, "early");
  commit(filler);
  commit({"last"});
  const Changelog opened = open();
  BOOST_TEST(restored(opened) == "last");
  string row;
  BOOST_TEST(opened.shard->get("early", row));
  BOOST_TEST(opened.shard->offset() == opened.target);
}

// On Kafka a marker ends every transaction, so no record ever stands just before the end.
BOOST_AUTO_TEST_CASE(a_restore_ends_where_no_record_does) {
  commit({"1", "", "2"});
  const Changelog opened = open();
  BOOST_TEST(opened.target == (broker.empty() ? 3 : 4));
  BOOST_TEST(restored(opened) == "2");
}

// An open transaction puts the written end past all that can be read.
BOOST_AUTO_TEST_CASE(a_restore_waits_for_rows_that_cannot_be_read_yet) {
  commit({"1"});
  Changelog opened = open();
  ++opened.target;
  auto restore = begin(opened);
  BOOST_TEST((restore.wait_for(std::chrono::milliseconds{300}) == std::future_status::timeout));
  commit({"2"});
  const auto value = value_after(std::move(restore), opened);
  BOOST_TEST(value == "2");
}

BOOST_AUTO_TEST_CASE(state_from_a_topic_that_was_made_again_is_never_served) {
  commit({"1", "2", "stale"});
  BOOST_TEST(restored(open()) == "stale");
  log->remove({&changelog.topic, 1});
  make_changelog();
  commit({"1", "2", "3", "4", "5"}, "other");
  BOOST_TEST(restored(open()) == "none");
}

BOOST_FIXTURE_TEST_CASE(a_position_before_the_topics_start_is_named, Rig) {
  create("in", 1);
  produce("in", numbered(0, 5));
  {
    Node node{tally(id), settings()};
    node.start();
    node.wait_until_idle();
  }
  produce("in", numbered(5, 20));
  log->trim(std::array{PartitionOffset{{topic("in"), 0}, 15}});
  Node node{tally(id), settings()};
  node.start();
  BOOST_TEST(
      mentions(error_of([&] { node.wait_until_idle(); }), {topic("in"), broker.empty() ? "5" : "6", "15"}));
  BOOST_TEST(read("out").size() == 5U);
}

BOOST_AUTO_TEST_SUITE_END()
