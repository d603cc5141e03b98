// The embedded log's migration from format version 1, and the stored form of version 2.
#include <fmt/format.h>

#include <array>

#include "millrace/runtime/log/embedded/checksum.hpp"
#include "millrace/runtime/log/embedded/sqlite.hpp"
#include "millrace/runtime/log/embedded/tables.hpp"
#include "millrace/runtime/log/embedded_log.hpp"
#include "millrace/runtime/log/read_to_end.hpp"
#include "tests/cluster/checks.hpp"
#include "tests/stored/archive.hpp"

using namespace millrace;
using namespace rig;

namespace {

std::string format_log_record(const TopicPartition& partition, const LogRecord& record) {
  return fmt::format("{}/{}@{} {} {} {} {}", partition.topic, partition.partition, record.offset,
                     record.timestamp, record.key.value_or("null"), record.value.value_or("null"),
                     record.headers);
}

struct MigrationFixture : Archive {
  MigrationFixture() { unpack(1); }

  /// Reads the tables directly, as version 1 did.
  [[nodiscard]] Texts dump_version_1() const {
    Texts records;
    detail::Sqlite sql{file};
    for (auto row =
             sql.query("SELECT topic, number, start_offset, first_offset, gaps, records FROM partitions "
                       "JOIN batches b ON id = partition_id ORDER BY topic, number, b.end_offset");
         row.next();) {
      const TopicPartition partition{std::string{row.bytes(0)}, static_cast<std::int32_t>(row.number(1))};
      const detail::StoredBatch batch{
          .first = row.number(3), .gaps = std::string{row.bytes(4)}, .records = std::string{row.bytes(5)}};
      LogRecord record;
      for (detail::BatchCursor cursor{batch}; cursor.next(record);) {
        if (record.offset >= row.number(2)) records.push_back(format_log_record(partition, record));
      }
    }
    return records;
  }

  static Texts dump_records(Log& source) {
    Texts records;
    for (const std::string& name : source.topic_names()) {
      for (TopicPartition partition{name, 0}; partition.partition < source.find_topic(name)->partitions;
           ++partition.partition) {
        read_to_end(source, partition, 0, [&](const LogRecord& record) {
          records.push_back(format_log_record(partition, record));
        });
      }
    }
    return records;
  }

  [[nodiscard]] std::int64_t query_number(const char* statement) const {
    return detail::Sqlite{file}.number(statement);
  }

  std::filesystem::path file = data / "log.sqlite";
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(log_migration, MigrationFixture)

BOOST_AUTO_TEST_CASE(records_offsets_and_counters_are_preserved) {
  // What compaction leaves of version 1: no batch at the start, in the middle or at the end of a partition.
  detail::Sqlite{file}.run_script(
      "DELETE FROM batches WHERE rowid IN (SELECT b.rowid FROM batches b JOIN partitions p ON id = "
      "partition_id "
      "WHERE topic = 'shop-millrace-positions' AND (b.rowid % 2 = 0 OR first_offset = 0 OR "
      "b.end_offset = p.end_offset));"
      "REPLACE INTO group_offsets SELECT 'group', id, 2 FROM partitions WHERE topic = 'orders';"
      "UPDATE sqlite_sequence SET seq = 500");
  const Texts expected = dump_version_1();
  BOOST_REQUIRE(expected.size() > 50U);

  BOOST_CHECK(dump_records(*open_embedded_log_read_only(file)) == expected);
  BOOST_TEST(query_number("PRAGMA user_version") == 1);
  BOOST_CHECK(dump_records(log()) == expected);
  BOOST_TEST(query_number("PRAGMA user_version") == 2);
  BOOST_TEST(log().find_group("group").offsets.at(0).offset == 2);

  log().create(std::array{TopicSpec{"new"}});
  append("new", {"key", "value", 0});
  BOOST_TEST(query_number("SELECT id FROM partitions WHERE topic = 'new'") == 501);
  BOOST_TEST(query_number("SELECT epoch FROM writers WHERE id = 'test'") == 501);
}

BOOST_AUTO_TEST_CASE(a_failed_migration_leaves_version_1) {
  // The groups are converted last.
  detail::Sqlite{file}.run_script("ALTER TABLE group_offsets RENAME COLUMN next_offset TO renamed");
  const Texts expected = dump_version_1();
  BOOST_TEST(mentions(error_of([&] { open_embedded_log(file); }), {"next_offset"}));
  BOOST_TEST(query_number("PRAGMA user_version") == 1);
  BOOST_CHECK(dump_version_1() == expected);
}

BOOST_AUTO_TEST_CASE(a_read_only_log_rejects_writes) {
  static_cast<void>(log());
  BOOST_CHECK_THROW(open_embedded_log_read_only(file)->open_writer("writer"), SetupError);
}

BOOST_AUTO_TEST_CASE(the_checksum_is_crc32c) {
  // RFC 3720, appendix B.4: 32 bytes of zeros, and 32 bytes of ones.
  BOOST_TEST(detail::compute_checksum({0, 0, 0}, {""}) == 0x8a9136aa);
  BOOST_TEST(detail::compute_checksum({-1, -1, -1, -1}, {}) == 0x62a8ab43);
}

BOOST_AUTO_TEST_SUITE_END()
