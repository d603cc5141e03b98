#include <fstream>
#include <map>
#include <thread>

#include "tests/state/rows.hpp"

namespace millrace::detail {
namespace {

namespace fs = std::filesystem;

std::map<fs::path, fs::file_time_type> files_in(const std::string& folder) {
  std::map<fs::path, fs::file_time_type> files;
  for (const auto& file : fs::recursive_directory_iterator{folder}) files[file] = file.last_write_time();
  return files;
}

BOOST_FIXTURE_TEST_SUITE(backend, TemporaryFolder)

BOOST_AUTO_TEST_CASE(later_records_win_and_shards_stay_apart) {
  for (const auto& backend : {open_memory_backend(), open_rocksdb_backend(path, 0)}) {
    const auto first = backend->shard("s", 0, "id");
    const auto second = backend->shard("s", 1, "id");
    write(*first, {{"k", "1"}, {"j", "1"}, {"k", {}}, {"j", {}}, {"k", "2"}}, 5);
    BOOST_TEST(read(*first, "k") == "2");
    BOOST_TEST(read(*first, "j") == "absent");
    BOOST_TEST(first->offset() == 5);
    BOOST_TEST(second->empty());
    write(*second, many("v"), 7);
    backend->drop("s", 0);
    BOOST_TEST(first->empty());
    BOOST_TEST(count_rows(*second) == 9000U);
    BOOST_REQUIRE(backend->shards().size() == 1);
    BOOST_TEST(backend->shards()[0].partition == 1);
    BOOST_TEST(backend->shards()[0].offset == 7);
  }
}

BOOST_AUTO_TEST_CASE(state_outlasts_a_close_but_not_its_changelog) {
  write(*open_rocksdb_backend(path, 0)->shard("s", 3, "old"), {{"k", "1"}}, 3);
  write(*open_rocksdb_backend(path, 0)->shard("other", 3, "old"), {{"k", "2"}}, 4);
  BOOST_TEST(read(*open_rocksdb_backend(path, 0)->shard("s", 3, "old"), "k") == "1");
  BOOST_TEST(open_rocksdb_backend(path, 0)->shards().at(1).offset == 3);
  const auto backend = open_rocksdb_backend(path, 0);
  BOOST_TEST(backend->shard("s", 3, "new")->empty());
  BOOST_TEST(backend->shard("s", 3, "new")->offset() == 0);
  BOOST_TEST(read(*backend->shard("other", 3, "old"), "k") == "2");
}

// A copy of the open folder is what a crash would leave.
BOOST_AUTO_TEST_CASE(after_a_crash_the_offset_matches_the_rows) {
  const auto shard = open_rocksdb_backend(path, 64 << 20)->shard("s", 0, "id");
  write(*shard, {{"small", "1"}}, 1);
  write(*shard, many("2"), 2);
  write(*shard, {{"small", "3"}}, 3);
  const TemporaryFolder copy;
  fs::copy(path, copy.path, fs::copy_options::recursive);
  const auto survivor = open_rocksdb_backend(copy.path, 0)->shard("s", 0, "id");
  BOOST_TEST(survivor->offset() == 2);
  BOOST_TEST(read(*survivor, "small") == "1");
  BOOST_TEST(count_rows(*survivor) == 9001U);
}

BOOST_AUTO_TEST_CASE(a_reader_never_sees_rows_behind_the_offset) {
  for (const auto& backend : {open_memory_backend(), open_rocksdb_backend(path, 0)}) {
    const auto shard = backend->shard("s", 0, "id");
    write(*shard, {{"k", "1"}}, 1);
    const std::jthread writer{[&] {
      for (int i = 2; i <= 500; ++i) write(*shard, {{"k", std::to_string(i)}}, i);
    }};
    for (Offset offset = 0; offset < 500;) {
      offset = shard->offset();
      BOOST_REQUIRE(std::stoi(read(*shard, "k")) >= offset);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_folder_in_use_is_refused) {
  auto backend = open_rocksdb_backend(path, 0);
  BOOST_CHECK_EXCEPTION(open_rocksdb_backend(path, 0), SetupError, says(path + " is in use"));
  backend.reset();
  BOOST_CHECK_NO_THROW(open_rocksdb_backend(path, 0));
  BOOST_CHECK_EXCEPTION(open_rocksdb_backend(path + "/state-format/x", 0), SetupError,
                        says("Not a directory"));
}

BOOST_AUTO_TEST_CASE(only_its_owner_may_enter_a_new_folder) {
  open_rocksdb_backend(path + "/new/state/", 0);
  for (const char* made : {"/new", "/new/state"})
    BOOST_CHECK(fs::status(path + made).permissions() == fs::perms::owner_all);
}

BOOST_AUTO_TEST_CASE(a_newer_folder_is_refused_untouched) {
  write(*open_rocksdb_backend(path, 0)->shard("s", 0, "id"), {{"k", "1"}}, 1);
  std::ofstream{path + "/state-format"} << "2\n";
  const auto before = files_in(path);
  BOOST_CHECK_EXCEPTION(open_rocksdb_backend(path, 0), FormatError, says("format version 2"));
  BOOST_CHECK(files_in(path) == before);
}

BOOST_AUTO_TEST_CASE(foreign_records_are_refused) {
  const auto shard = open_memory_backend()->shard("s", 0, "id");
  for (const auto& [key, cause] :
       {std::pair<NullableBytes, std::string>{"k", "format version 2"}, {{}, "no key"}}) {
    RecordBuffer buffer;
    buffer.append({.key = key, .value = "\2 from the future"});
    BOOST_CHECK_EXCEPTION(shard->write(std::array{&std::as_const(buffer)}, 1), FormatError, says(cause));
  }
  BOOST_TEST(shard->offset() == 0);
}

BOOST_AUTO_TEST_CASE(a_wiped_shard_stays_empty_of_its_old_rows) {
  for (int round = 1; round <= 3; ++round) {
    const auto shard = open_rocksdb_backend(path, 0)->shard("s", 0, "id");
    BOOST_TEST(count_rows(*shard) == (round == 3 ? 1U : 0U));
    write(*shard, many("v"), 1);
    shard->wipe();
    BOOST_TEST(shard->empty());
    if (round == 2) write(*shard, {{"k", "1"}}, 1);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::detail
