#include <sqlite3.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <sstream>
#include <thread>

#include "millrace/runtime/log/embedded/sqlite.hpp"
#include "tests/log/fixture.hpp"

namespace millrace::log_test {
namespace {

constexpr Timestamp hour = Timestamp{60} * 60 * 1000;

struct WithClock : Folder, LogFixture {
  WithClock() : LogFixture(nullptr) {
    log = open_embedded_log(file, [this] { return now; });
    writer = log->open_writer("writer");
  }

  // With the write-ahead log emptied into it.
  std::uintmax_t file_size() {
    writer.reset();
    log.reset();
    const auto size = std::filesystem::file_size(file);
    log = open_embedded_log(file, [this] { return now; });
    writer = log->open_writer("writer");
    return size;
  }

  Timestamp now = 1000 * hour;
  std::unique_ptr<Writer> writer;
};

std::string contents(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream{file}.rdbuf();
  return text.str();
}

void run_sql(const std::filesystem::path& file, const char* sql) {
  sqlite3* connection = nullptr;
  sqlite3_open(file.c_str(), &connection);
  BOOST_TEST(sqlite3_exec(connection, sql, nullptr, nullptr, nullptr) == SQLITE_OK);
  sqlite3_close(connection);
}

void write_numbers(const std::filesystem::path& file, const std::string& name) {
  const auto log = open_embedded_log(file);
  const TopicSpec spec{"shared"};
  log->create({&spec, 1});
  const auto writer = log->open_writer(name);
  for (int i = 0; i < 50; ++i) commit(*writer, {"shared", 0}, {name + std::to_string(i)});
}

BOOST_AUTO_TEST_SUITE(file)

BOOST_FIXTURE_TEST_CASE(processes_share_a_file, Folder) {
  std::vector<pid_t> children;
  for (const char* name : {"a", "b"}) {
    if (children.emplace_back(fork()) != 0) continue;
    try {
      write_numbers(file, name);
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  const auto log = open_embedded_log(file);
  const TopicSpec spec{"shared"};
  log->create({&spec, 1});
  std::map<char, int> next;
  for (const std::string& value : Follower{*log, {"shared", 0}, 0}.read_until(100)) {
    BOOST_TEST(value.substr(1) == std::to_string(next[value[0]]++));
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    BOOST_TEST(status == 0);
  }
}

BOOST_FIXTURE_TEST_CASE(compaction_bounds_the_file_under_a_reader, WithClock) {
  const auto topic = make_topic(Cleanup::compact);
  std::mt19937 random{1};
  using Table = std::map<std::string, std::string>;
  const auto apply = [](Table& table, const RecordView& record) {
    table.erase(std::string{*record.key});
    if (record.value) table.emplace(*record.key, *record.value);
  };
  Table expected;
  Table followed;
  Table restored;
  Offset position = 0;
  for (int round = 0; round < 100; ++round) {
    RecordBuffer buffer;
    for (int i = 0; i < 500; ++i) {
      const std::string key = std::to_string(random() % (1 + random() % 2000));
      const std::string value = std::to_string(round * 500 + i) + std::string(600, '.');
      const RecordView record{key, random() % 10 == 0 ? std::nullopt : NullableBytes{value}, round};
      buffer.append(record);
      apply(expected, record);
    }
    commit(*writer, topic, buffer);
    if (round % 20 != 19) continue;
    position = read_to_end(*log, topic, position, [&](const LogRecord& record) {
      if (record.value) BOOST_REQUIRE(record.value->starts_with(std::to_string(record.offset) + "."));
      apply(followed, record);
    });
  }
  read_to_end(*log, topic, 0, [&](const LogRecord& record) { apply(restored, record); });
  BOOST_CHECK(followed == expected);
  BOOST_CHECK(restored == expected);
  BOOST_TEST(file_size() < 6'000'000U);  // of 27 MB written
}

BOOST_FIXTURE_TEST_CASE(a_tombstone_lasts_a_day, WithClock) {
  const auto topic = make_topic(Cleanup::compact);
  RecordBuffer deleted;
  deleted.append({"gone", "old"});
  deleted.append({"gone", std::nullopt});
  commit(*writer, topic, deleted);
  const auto first_value_after = [&](Timestamp pause) {
    now += pause;
    commit(*writer, topic, buffer_of(Strings(40, std::string(50'000, '.'))));
    return values(topic).front().substr(0, 4);
  };
  BOOST_TEST(first_value_after(48 * hour) == "null");
  BOOST_TEST(first_value_after(23 * hour) == "null");
  BOOST_TEST(first_value_after(2 * hour) == "....");
}

BOOST_FIXTURE_TEST_CASE(only_retained_topics_expire, WithClock) {
  const auto retained = make_topic(Cleanup::retain);
  const auto kept = make_topic(Cleanup::trim);
  commit(*writer, retained, {"old"});
  commit(*writer, kept, {"old"});
  const PartitionOffset consumed{retained, 1};
  log->publish_offsets("group", {&consumed, 1});
  now += 6 * 24 * hour;
  commit(*writer, retained, {"new"});
  BOOST_TEST(start(retained) == 0);
  now += 25 * hour;
  commit(*writer, kept, {"new"});
  BOOST_CHECK(values(retained) == Strings{"new"});
  BOOST_CHECK(values(kept) == (Strings{"old", "new"}));
}

BOOST_FIXTURE_TEST_CASE(trimming_shrinks_the_file, WithClock) {
  const auto topic = make_topic();
  const Offset end = commit(*writer, topic, buffer_of(Strings(200, std::string(50'000, '.'))));
  BOOST_TEST(file_size() > 10'000'000U);
  trim(topic, end - 1);
  BOOST_TEST(file_size() < 1'000'000U);
  BOOST_TEST(values(topic).size() == 1U);
}

BOOST_FIXTURE_TEST_CASE(newer_and_foreign_files_are_left_untouched, Folder) {
  open_embedded_log(file);
  run_sql(file, "PRAGMA user_version = 3");
  run_sql(path / "other.db", "CREATE TABLE other(x)");
  std::ofstream{path / "text"} << std::string(2000, 't');
  for (const auto& refused : {file, path / "other.db", path / "text"}) {
    const std::string before = contents(refused);
    BOOST_CHECK_EXCEPTION(open_embedded_log(refused), FormatError, mentions(refused.filename()));
    BOOST_CHECK(contents(refused) == before);
  }
}

BOOST_FIXTURE_TEST_CASE(a_file_that_becomes_newer_takes_no_more_writes_and_keeps_its_wal, WithClock) {
  const TopicSpec spec{"topic"};
  log->create({&spec, 1});
  run_sql(file, "PRAGMA user_version = 3");
  BOOST_CHECK_EXCEPTION(commit(*writer, {"topic", 0}, {"late"}), FormatError, mentions("format version 3"));

  // What a crash would leave.
  const std::filesystem::path copy = path / "copy";
  for (const char* ending : {"", "-wal"})
    std::filesystem::copy(file.string() + ending, copy.string() + ending);
  const auto both = [&] { return Strings{contents(copy), contents(copy.string() + "-wal")}; };
  const Strings before = both();
  BOOST_CHECK_EXCEPTION(open_embedded_log(copy), FormatError, mentions("format version 3"));
  BOOST_CHECK(both() == before);
  run_sql(file, "PRAGMA user_version = 2");
}

BOOST_FIXTURE_TEST_CASE(readers_that_overlap_do_not_let_the_wal_grow, WithClock) {
  const auto topic = make_topic();
  const std::jthread readers{[&](const std::stop_token& stop) {
    detail::Sqlite connections[] = {detail::Sqlite{file}, detail::Sqlite{file}};
    for (std::size_t turn = 0; !stop.stop_requested(); ++turn) {
      connections[turn % 2].run_script("BEGIN; SELECT count(*) FROM topics");
      connections[(turn + 1) % 2].roll_back();
      std::this_thread::sleep_for(std::chrono::milliseconds{20});
    }
  }};
  const RecordBuffer megabyte = buffer_of(Strings(4, std::string(250'000, '.')));
  std::uintmax_t largest = 0;
  for (int round = 0; round < 150; ++round) {
    commit(*writer, topic, megabyte);
    largest = std::max(largest, std::filesystem::file_size(file.string() + "-wal"));
  }
  BOOST_TEST(largest < 140'000'000U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::log_test
