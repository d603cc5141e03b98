// RocksDB on a disk that fails.
#include <rocksdb/db.h>

#include <atomic>
#include <fstream>
#include <thread>
#include <tuple>

#include "millrace/proto/errors.hpp"
#include "tests/state/file_limit.hpp"
#include "tests/state/rows.hpp"

namespace millrace::detail {
namespace {

namespace fs = std::filesystem;

void garble(const fs::path& file, std::size_t at) { std::fstream{file}.seekp(at) << "garbled"; }

struct Faults : TemporaryFolder {
  [[nodiscard]] std::vector<fs::path> files() const {
    std::vector<fs::path> found;
    for (const auto& entry : fs::recursive_directory_iterator{path}) {
      if (entry.is_regular_file()) found.push_back(entry);
    }
    std::ranges::sort(found);
    return found;
  }

  [[nodiscard]] std::vector<fs::path> tables() const {
    std::vector<fs::path> found = files();
    std::erase_if(found, [](const fs::path& file) { return file.extension() != ".sst"; });
    return found;
  }

  void open() {
    backend.reset();
    backend = open_rocksdb_backend(path, 0);
    backend->watch(watcher);
  }

  [[nodiscard]] std::shared_ptr<Shard> shard(const char* name = "s") const {
    return backend->shard(name, 0, "id");
  }

  std::atomic<int> alarms = 0;
  std::shared_ptr<const Backend::Watcher> watcher =
      std::make_shared<const Backend::Watcher>([this](const std::string& /*what*/) { ++alarms; });
  std::shared_ptr<Backend> backend;
};

BOOST_FIXTURE_TEST_SUITE(faults, Faults)

BOOST_AUTO_TEST_CASE(whatever_happens_to_a_file_the_rows_match_the_offset) {
  Dice dice{1};
  const auto place = [&](const fs::path& file) {
    return dice.below(static_cast<int>(fs::file_size(file)) + 1);
  };
  const std::function<void(const fs::path&)> harms[] = {
      [](const fs::path& file) { fs::remove(file); }, [](const fs::path& file) { fs::resize_file(file, 0); },
      [&](const fs::path& file) { fs::resize_file(file, place(file)); },
      [&](const fs::path& file) { garble(file, place(file)); },
      // In a table, this makes a block's size in the footer enormous.
      [](const fs::path& file) {
        std::fstream{file}.seekp(-50, std::ios::end) << "\xff\xff\xff\xff\xff\x7f";
      }};
  open();
  for (int offset = 1; offset <= 2; ++offset) {
    write(*shard(), {{"last", std::to_string(offset)}, {std::to_string(offset), "v"}}, offset);
    backend->flush();
  }
  backend.reset();
  const TemporaryFolder sound;
  fs::copy(path, sound.path, fs::copy_options::recursive);

  int rebuilt = 0;
  for (const fs::path& file : files()) {
    for (const auto& harm : harms) {
      BOOST_TEST_INFO_SCOPE(file << ", harm " << &harm - harms);
      backend.reset();
      fs::remove_all(path);
      fs::copy(sound.path, path, fs::copy_options::recursive);
      harm(file);
      open();
      const Offset offset = shard()->offset();
      BOOST_TEST(count_rows(*shard()) == static_cast<std::size_t>(offset == 0 ? 0 : offset + 1));
      BOOST_TEST(read(*shard(), "last") == (offset == 0 ? "absent" : std::to_string(offset)));
      rebuilt += says("is damaged")(Error{backend->damage_report()}) ? 1 : 0;
    }
  }
  BOOST_TEST(rebuilt >= 12);
}

BOOST_AUTO_TEST_CASE(damage_that_a_read_meets_empties_the_state_once_all_have_let_go) {
  open();
  write(*shard(), many("v"), 1);
  backend.reset();
  garble(tables().at(0), fs::file_size(tables().at(0)) / 2);
  open();
  {
    Store store{shard(), std::make_shared<CacheBudget>(0), 1000};
    BOOST_CHECK_EXCEPTION(count_rows(*store.shard()), Unavailable, says("is damaged"));
    BOOST_CHECK_EXCEPTION(store.seal(0), Unavailable, says("is damaged"));
    BOOST_CHECK_EXCEPTION(write(*store.shard(), {{"k", "1"}}, 2), Unavailable, says("is damaged"));
    BOOST_CHECK_EXCEPTION(std::ignore = shard(), Unavailable, says("opened again"));
  }
  BOOST_TEST(alarms == 1);
  BOOST_TEST(shard()->offset() == 0);
  BOOST_TEST(shard()->empty());
}

BOOST_AUTO_TEST_CASE(damage_that_only_a_compaction_meets_is_noticed) {
  open();
  write(*shard(), many("v"), 1);
  backend.reset();
  garble(tables().at(0), fs::file_size(tables().at(0)) / 2);
  open();
  // One file with both shards ties the damaged one to the compaction that a wipe asks for.
  write(*shard(), {{"z", "1"}}, 2);
  write(*shard("other"), {{"k", "1"}}, 1);
  backend->drop("other", 0);
  for (int pauses = 0; alarms == 0 && pauses < 30'000; ++pauses)
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  BOOST_TEST(alarms == 1);
  BOOST_TEST(shard()->offset() == 0);
}

BOOST_AUTO_TEST_CASE(a_scan_does_not_step_over_a_damaged_file) {
  open();
  write(*shard(), many("v"), 1);
  write(*shard(), many("w"), 2);
  backend.reset();
  {
    rocksdb::Options small_files;
    small_files.target_file_size_base = 100'000;
    small_files.compression = rocksdb::kNoCompression;
    rocksdb::DB* opened = nullptr;
    BOOST_REQUIRE(rocksdb::DB::Open(small_files, path + "/rocksdb", &opened).ok());
    BOOST_REQUIRE(std::unique_ptr<rocksdb::DB>{opened}->CompactRange({}, nullptr, nullptr).ok());
  }
  garble(tables().at(1), 0);
  open();
  BOOST_CHECK_EXCEPTION(count_rows(*shard()), Unavailable, says("is damaged"));
}

BOOST_AUTO_TEST_CASE(a_folder_that_is_deleted_in_use_is_made_again) {
  open();
  write(*shard(), {{"k", "1"}}, 1);
  fs::remove_all(path);
  BOOST_CHECK_THROW(backend->flush(), Unavailable);
  write(*shard(), {{"j", "1"}}, 1);
  open();
  BOOST_TEST(read(*shard(), "j") == "1");
  BOOST_TEST(read(*shard(), "k") == "absent");
}

BOOST_AUTO_TEST_CASE(a_flush_without_room_loses_only_what_it_held) {
  open();
  write(*shard(), {{"k", "1"}}, 1);
  backend->flush();
  write(*shard(), {{"k", "2"}}, 2);
  {
    const FileLimit no_room{0};
    BOOST_CHECK_EXCEPTION(backend->flush(), Unavailable, says("File too large"));
    BOOST_CHECK_EXCEPTION(std::ignore = shard(), Unavailable, says("File too large"));
  }
  BOOST_TEST(alarms == 1);
  BOOST_TEST(shard()->offset() == 1);
  BOOST_TEST(read(*shard(), "k") == "1");
  write(*shard(), many("v"), 3);
}

// Debian's RocksDB is built with assertions, so any path that mishandles a failed write ends the process.
BOOST_AUTO_TEST_CASE(a_write_may_fail_part_way) {
  for (const rlim_t limit : {500, 2500}) {
    open();
    write(*shard(), {{"k", std::to_string(shard()->offset() + 1)}}, shard()->offset() + 1);
    try {
      const FileLimit little_room{limit};
      backend->flush();
      for (int round = 0; round < 10; ++round) {
        write(*shard("other"), {{"k", "1"}}, 1);
        backend->drop("other", 0);
      }
      open();
    } catch (const EnvironmentError& error) {
      BOOST_TEST(says("File too large")(error), error.what());
    }
    open();
    const Offset offset = shard()->offset();
    BOOST_TEST(read(*shard(), "k") == (offset == 0 ? "absent" : std::to_string(offset)));
    BOOST_TEST(backend->damage_report() == "");
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::detail
