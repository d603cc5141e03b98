// A node whose state folder is damaged or stale.
#include "millrace/proto/system_time.hpp"
#include "millrace/runtime/task/shard_age.hpp"
#include "millrace/state/row_format.hpp"
#include "tests/cluster/checks.hpp"
#include "tests/stored/files.hpp"

using namespace millrace;
using namespace millrace::detail;
using namespace rig;
using std::string;

namespace {

namespace fs = std::filesystem;

constexpr int keys = 1000;
constexpr Timestamp hour = 3'600'000;

struct Recovery : Rig {
  Recovery() {
    create("in", 1);
    run_round();
  }

  void feed() {
    Pairs records;
    for (int key = 0; key < keys; ++key) records.emplace_back(string(60, 'k') + std::to_string(key), "v");
    produce("in", records);
    ++rounds;
  }

  /// Counts each key once more.
  void run_round(const std::function<void()>& once_started = [] {}) {
    Settings chosen = settings();
    chosen.dead_letter_topic = topic("letters");
    Node node{tally(id), chosen};
    node.start();
    once_started();
    feed();
    node.wait_until_idle();
    const auto counts = node.store<string, std::int64_t>("tallies").all();
    BOOST_TEST(counts.size() == std::size_t{keys});
    BOOST_TEST(std::ranges::all_of(counts, [&](const auto& row) { return row.second == rounds; }));
    BOOST_TEST(read("out").size() == static_cast<std::size_t>(rounds * keys));
    BOOST_TEST(read("letters").empty());
  }

  /// Changes the one shard, while no node runs.
  void change_shard(const std::function<void(Shard&)>& change) const {
    const auto backend = open_rocksdb_backend(state, 0);
    const ShardInfo info = backend->shards().at(0);
    change(*backend->shard(info.name, info.partition, info.changelog_id));
  }

  void put_back_after_a_round() {
    fs::copy(state, folder / "copy", fs::copy_options::recursive);
    run_round();
    fs::remove_all(state);
    fs::rename(folder / "copy", state);
  }

  fs::path state = folder / "a" / id;
  int rounds = 0;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(recovery, Recovery)

BOOST_AUTO_TEST_CASE(damage_that_a_record_meets_is_repaired_and_not_blamed_on_it) {
  for (const auto& [file, bytes] : files_in(state)) {
    if (file.extension() == ".sst") std::fstream{file}.seekp(bytes.size() / 2) << "garbled";
  }
  run_round([&] { BOOST_TEST(said("damaged") == 0U); });
  BOOST_TEST(said("is damaged, and will be rebuilt") == 1U);
}

BOOST_AUTO_TEST_CASE(a_folder_of_nothing_but_garbage_is_rebuilt) {
  for (const auto& [file, bytes] : files_in(state)) std::ofstream{file} << string(bytes.size(), '?');
  run_round();
  BOOST_TEST(said("is damaged, and will be rebuilt") == 1U);
}

BOOST_AUTO_TEST_CASE(an_old_copy_catches_up) {
  put_back_after_a_round();
  run_round();
}

BOOST_AUTO_TEST_CASE(a_copy_older_than_the_tombstones_is_rebuilt) {
  put_back_after_a_round();
  // A row whose tombstone has been cleaned away is one of which the changelog says nothing.
  change_shard([](Shard& shard) {
    RecordBuffer ghost;
    EpochWriter{ghost, 0, 100, "tallies"}.put({"\0ghost", 6}, {string(8, '\0'), 0});
    write_dated(shard, {&ghost}, shard.offset(), system_time() - (25 * hour));
  });
  run_round();
}

BOOST_AUTO_TEST_CASE(a_shard_that_is_written_but_stays_behind_grows_old) {
  change_shard([](Shard& shard) {
    const Timestamp began = system_time();
    for (const Timestamp now : {began + (10 * hour), began + (20 * hour)}) {
      RecordBuffer old;
      EpochWriter{old, began, 100, "tallies"}.remove("key");
      write_dated(shard, {&old}, shard.offset() + 1, get_batch_date(old, now));
      BOOST_TEST(may_have_missed_deletes(shard, now) == (now > began + (12 * hour)));
    }
    BOOST_TEST(may_have_missed_deletes(shard, began - (20 * hour)));
  });
}

BOOST_AUTO_TEST_SUITE_END()
