// Local copies that fall behind compaction, or that a leader election leaves on a lost branch of the log.
#include <boost/test/unit_test.hpp>

#include "millrace/state/row_format.hpp"
#include "tests/simulation/world/results.hpp"

using namespace std::chrono_literals;
using namespace simulation;
using millrace::Offset;
using millrace::TopicPartition;

namespace {

const TopicPartition seen_changelog{"sim-millrace-seen-changelog", 0};
const TopicPartition prices_partition{GlobalTopic::name, 0};
const TopicPartition input_partition{"in", 0};

struct SinglePartitionWorld : World {
  explicit SinglePartitionWorld(const Job& job) : World(1, {.job = &job, .partitions = 1}) {}

  Offset get_end(const TopicPartition& partition) {
    return ledger.log->ends({&partition, 1}, millrace::End::written).front();
  }

  void compact(const TopicPartition& partition) {
    ledger.histories[partition].compact(*ledger.log, partition, get_end(partition));
  }

  /// Returns the disk of a node that has left cleanly.
  DiskImage stop_node(Node& node) {
    DiskImage image;
    on_end = [&](const Node& ended) { image = ended.disk->image(); };
    node.member.send(&millrace::detail::Member::leave);
    run(2s);
    on_end = nullptr;
    BOOST_REQUIRE(!image.writes.empty());
    return image;
  }

  /// Writes a row of the store `seen` behind its task's back, under a key that the task never uses.
  void write_changelog(const std::string& key, bool is_tombstone) {
    millrace::RecordBuffer rows;
    millrace::detail::EpochWriter out{rows, wall_time(), 1000, "seen"};
    is_tombstone ? out.remove(key) : out.put(key, {"row"});
    millrace::RecordView record;
    millrace::RecordCursor{rows.bytes()}.next(record);
    append(seen_changelog, record);
  }

  static bool has_changelog_row(Node& node, const std::string& key) {
    std::string row;
    for (const auto& info : node.disk->shards()) {
      if (info.name == seen_changelog.topic)
        return node.disk->shard(info.name, 0, info.changelog_id)->get(key, row);
    }
    return false;
  }

  static auto count_wipes(const Node& node) {
    return std::ranges::count_if(node.disk->image().writes, [](const auto& write) { return !write.changes; });
  }

  [[nodiscard]] const millrace::wire::TaskEntry& get_input_task() const {
    return ledger.decided.tasks.at("in/0");
  }
};

struct GlobalTableWorld : SinglePartitionWorld {
  GlobalTableWorld() : SinglePartitionWorld(jobs::global_join) {
    append(prices_partition, {"1", "stale", 1});
  }

  void delete_price() {
    append(prices_partition, {"1", std::nullopt, 2});
    append(prices_partition, {"other", "row", 3});
  }

  void check_price_is_deleted() {
    write({"in", 1, 7});
    run(3s);
    BOOST_TEST(global_topic->find_difference() == "");
    BOOST_TEST(results_of(*this)["priced, key 1"] == std::vector<std::string>{"7+none@0"}, trace.story());
    BOOST_TEST(trace.flaw == "");
  }
};

struct ChangelogWorld : SinglePartitionWorld {
  ChangelogWorld() : SinglePartitionWorld(jobs::idle_windows) {}

  Node& start_owner() {
    Node& owner = add_node();
    write({"in", 1});
    run(3s);
    return owner;
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(global_table_retention, GlobalTableWorld)

BOOST_AUTO_TEST_CASE(a_tombstone_compacted_while_the_node_is_down_deletes_its_row) {
  Node& node = add_node();
  run(2s);
  DiskImage image = stop_node(node);
  delete_price();
  run(5s);
  compact(prices_partition);
  add_node("m1", std::move(image));
  check_price_is_deleted();
}

BOOST_AUTO_TEST_CASE(a_tombstone_compacted_while_the_node_runs_deletes_its_row) {
  Node& node = add_node();
  run(2s);
  node.stalled_topic = GlobalTopic::name;
  delete_price();
  run(5s);
  compact(prices_partition);
  node.stalled_topic.clear();
  run(2s);
  check_price_is_deleted();
}

BOOST_AUTO_TEST_CASE(a_retention_that_is_lowered_while_the_node_runs_is_used) {
  ledger.delete_retentions_ms.clear();
  Node& node = add_node();
  run(2s);
  ledger.delete_retentions_ms[GlobalTopic::name] = 3000;
  node.stalled_topic = GlobalTopic::name;
  delete_price();
  run(15s);
  compact(prices_partition);
  node.stalled_topic.clear();
  run(2s);
  check_price_is_deleted();
}

BOOST_AUTO_TEST_CASE(a_copy_that_keeps_up_is_never_reloaded) {
  const Node& node = add_node();
  run(1min);
  delete_price();
  append(prices_partition, {"other", "newer", 4});
  ledger.histories[prices_partition].compact(*ledger.log, prices_partition, 0);
  check_price_is_deleted();
  BOOST_TEST(count_wipes(node) == 0);
}

BOOST_AUTO_TEST_CASE(a_recent_copy_is_resumed) {
  ledger.delete_retentions_ms.clear();
  Node& first = add_node();
  run(2s);
  DiskImage image = stop_node(first);
  delete_price();
  const Node& second = add_node("m1", std::move(image));
  check_price_is_deleted();
  BOOST_TEST(count_wipes(second) == 0);
}

BOOST_AUTO_TEST_CASE(a_key_in_two_partitions_has_its_newer_row_in_any_order) {
  World world{1, {.job = &jobs::global_join, .partitions = 2}};
  world.add_node();
  for (const auto& [partition, timestamp] : {std::pair{0, 20}, {1, 10}, {0, 5}, {1, 5}, {0, 30}}) {
    world.append({GlobalTopic::name, partition},
                 {"key", std::to_string((100 * partition) + timestamp), timestamp});
    world.run(1s);
    BOOST_TEST(world.global_topic->find_difference() == "");
  }
  world.add_node();
  world.run(2s);
  BOOST_TEST(world.global_topic->find_difference() == "");
  world.append({GlobalTopic::name, 1}, {"key", std::nullopt, 40});
  world.run(1s);
  world.append({GlobalTopic::name, 0}, {"key", "older than the tombstone", 35});
  world.run(1s);
  BOOST_TEST(world.global_topic->find_difference() == "");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(changelog_retention, ChangelogWorld)

BOOST_AUTO_TEST_CASE(a_stored_shard_is_trusted_only_within_its_changelogs_retention) {
  ledger.delete_retentions_ms[seen_changelog.topic] = 3000;
  DiskImage image = stop_node(start_owner());
  write_changelog("ghost", false);
  Node& second = add_node("m1", std::move(image));
  run(2s);
  BOOST_REQUIRE(has_changelog_row(second, "ghost"));
  image = stop_node(second);
  write_changelog("ghost", true);
  write_changelog("other", false);
  run(5s);
  compact(seen_changelog);
  Node& third = add_node("m1", std::move(image));
  run(2s);
  BOOST_TEST(has_changelog_row(third, "other"));
  BOOST_TEST(!has_changelog_row(third, "ghost"));
}

BOOST_AUTO_TEST_CASE(a_standby_that_falls_behind_compaction_is_rebuilt) {
  ledger.delete_retentions_ms[seen_changelog.topic] = 3000;
  start_owner();
  Node& standby = add_node();
  write_changelog("ghost", false);
  run(5s);
  BOOST_REQUIRE(has_changelog_row(standby, "ghost"));
  standby.stalled_topic = seen_changelog.topic;
  write_changelog("ghost", true);
  write_changelog("other", false);
  run(5s);
  compact(seen_changelog);
  standby.stalled_topic.clear();
  run(3s);
  BOOST_TEST(has_changelog_row(standby, "other"));
  BOOST_TEST(!has_changelog_row(standby, "ghost"));
}

BOOST_AUTO_TEST_CASE(a_restore_that_outlasts_the_retention_starts_again) {
  ledger.delete_retentions_ms[seen_changelog.topic] = 3000;
  stop_node(start_owner());
  write_changelog("ghost", false);
  // The restore reads up to here, and then waits.
  ledger.hold(seen_changelog, 6s);
  write_changelog("ghost", true);
  write_changelog("other", false);
  Node& node = add_node();
  run(5s);
  compact(seen_changelog);
  run(5s);
  BOOST_TEST(has_changelog_row(node, "other"));
  BOOST_TEST(!has_changelog_row(node, "ghost"));
  BOOST_TEST(disorder() == "");
}

BOOST_AUTO_TEST_CASE(an_old_shard_that_lacks_only_its_commit_marker_is_resumed) {
  for (const bool has_markers : {true, false}) {
    ChangelogWorld world;
    world.ledger.has_commit_markers = has_markers;
    DiskImage image = world.stop_node(world.start_owner());
    world.write_changelog("marker", true);
    world.compact(seen_changelog);
    world.wall_origin += 13h / 1ms;
    const Node& node = world.add_node("m1", std::move(image));
    world.run(2s);
    BOOST_TEST(count_wipes(node) == (has_markers ? 0 : 1));
    BOOST_TEST(world.disorder() == "");
  }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(truncation, ChangelogWorld)

BOOST_AUTO_TEST_CASE(a_truncated_input_halts_its_task_at_once_and_after_each_restart) {
  Node& node = start_owner();
  ledger.histories[input_partition].elect_leader(0);
  write({"in", 2});
  run(1s);
  BOOST_TEST(get_input_task().halted());
  BOOST_TEST(get_input_task().failures() == 1U);
  BOOST_TEST(get_input_task().failure().what().contains("reset sim --keep-state --input in/0 --to-offset"));
  stop_node(node);
  add_node();
  run(5s);
  BOOST_TEST(get_input_task().grant() == 2U);
  BOOST_TEST(get_input_task().halted());
  BOOST_TEST(!ledger.copied.contains("2"));
}

BOOST_AUTO_TEST_CASE(a_shard_is_rebuilt_after_an_unclean_election_but_not_after_a_clean_one) {
  for (const Offset lost_count : {0, 1}) {
    ChangelogWorld world;
    DiskImage image = world.stop_node(world.start_owner());
    world.ledger.histories[seen_changelog].elect_leader(world.get_end(seen_changelog) - lost_count);
    const Node& node = world.add_node("m1", std::move(image));
    world.run(2s);
    BOOST_TEST(count_wipes(node) == lost_count);
    BOOST_TEST(world.trace.story().contains("truncated") == (lost_count > 0));
    BOOST_TEST(world.disorder() == "");
  }
}

BOOST_AUTO_TEST_CASE(a_shard_written_after_a_clean_election_is_resumed) {
  Node& owner = start_owner();
  ledger.histories[seen_changelog].elect_leader(get_end(seen_changelog));
  run(3s);
  write({"in", 2});
  run(1s);
  const Node& node = add_node("m1", stop_node(owner));
  run(2s);
  BOOST_TEST(count_wipes(node) == 0);
  BOOST_TEST(disorder() == "");
}

BOOST_AUTO_TEST_CASE(a_standby_is_rebuilt) {
  start_owner();
  const Node& standby = add_node();
  run(5s);
  ledger.histories[seen_changelog].elect_leader(0);
  write({"in", 2});
  run(3s);
  BOOST_TEST(count_wipes(standby) == 1);
  BOOST_TEST(disorder() == "");
}

BOOST_FIXTURE_TEST_CASE(a_global_table_is_reloaded, GlobalTableWorld) {
  const Node& node = add_node();
  run(2s);
  ledger.histories[prices_partition].elect_leader(1);
  delete_price();
  run(1s);
  check_price_is_deleted();
  BOOST_TEST(count_wipes(node) == 1);
}

BOOST_AUTO_TEST_SUITE_END()
