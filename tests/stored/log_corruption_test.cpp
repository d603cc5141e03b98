// Corruption of the embedded log's file raises an error, and never changes what a reader returns.
#include <fmt/format.h>

#include <array>
#include <fstream>

#include "millrace/runtime/log/embedded/sqlite.hpp"
#include "millrace/runtime/log/embedded_log.hpp"
#include "millrace/runtime/log/read_to_end.hpp"
#include "tests/cluster/checks.hpp"
#include "tests/stored/files.hpp"

using namespace millrace;
using namespace rig;

namespace {

void commit_records(Log& log, const TopicPartition& partition, const Pairs& pairs) {
  RecordBuffer records;
  for (const auto& [key, value] : pairs) records.append({key, value, 1000});
  Append append{partition, &records};
  log.open_writer("writer")->commit({&append, 1});
}

/// Enough updates of one key to start a compaction pass in a topic with `keep_small`.
Pairs make_superseded_updates() {
  Pairs updates(80, {"hot", std::string(1000, 'x')});
  updates.emplace_back("hot", "last");
  return updates;
}

/// A closed log. The topic 'events' has three batches of ten records in partition 1.
struct CorruptionFixture : Rig {
  CorruptionFixture() {
    const auto sample = open_embedded_log(file);
    sample->create(std::array{TopicSpec{"events", 2}, TopicSpec{"rows", 1, Cleanup::compact, true},
                              TopicSpec{"queue", 1, Cleanup::trim}});
    for (int first = 0; first < 30; first += 10) {
      commit_records(*sample, {"events", 1}, numbered(first, first + 10));
      commit_records(*sample, {"queue", 0}, numbered(first, first + 2));
    }
    commit_records(*sample, {"rows", 0}, numbered(0, 15));
    commit_records(*sample, {"rows", 0}, make_superseded_updates());
    commit_records(*sample, {"rows", 0}, numbered(15, 17));
    sample->trim(std::array{PartitionOffset{{"queue", 0}, 3}});
    sample->publish_offsets("group", std::array{PartitionOffset{{"events", 1}, 7}});
  }

  void run_sql(const std::string& script) const { detail::Sqlite{file}.run_script(script); }

  /// Everything that the Log interface reports, as text.
  [[nodiscard]] std::string dump_log() const {
    const auto sample = open_embedded_log(file);
    std::string text = fmt::format("{}\n", fmt::join(sample->topic_names(), " "));
    for (const char* name : {"events", "rows", "queue"}) {
      const TopicInfo info = sample->find_topic(name).value_or(TopicInfo{});
      text += fmt::format("{} {} {}\n", info.id, info.partitions, static_cast<int>(info.cleanup));
      for (std::int32_t partition = 0; partition < info.partitions; ++partition) {
        const Offset end_offset = read_to_end(*sample, {name, partition}, 0, [&](const LogRecord& record) {
          text += fmt::format("{} {} {} {} {}\n", record.offset, record.key.value_or("null"),
                              record.value.value_or("null"), record.timestamp, record.headers);
        });
        text += fmt::format("end {}\n", end_offset);
      }
    }
    for (const auto& [partition, offset] : sample->find_group("group").offsets)
      text += fmt::format("{} {} {}\n", partition.topic, partition.partition, offset);
    return text;
  }

  [[nodiscard]] std::string get_read_error() const {
    return error_of([&] { static_cast<void>(dump_log()); });
  }

  /// Flips `bits_per_byte` bits, one at a time, in each byte that is not free space.
  void check_bit_flips(std::size_t bits_per_byte) const {
    run_sql("VACUUM");
    const std::string expected = dump_log();
    const std::string original = contents(file);
    int flip_count = 0;
    int error_count = 0;
    int silent_change_count = 0;
    for (std::size_t index = 0; index < original.size(); ++index) {
      const std::string_view neighbors = std::string_view{original}.substr(index < 2 ? 0 : index - 2, 5);
      if (neighbors.find_first_not_of('\0') == std::string_view::npos) continue;
      for (std::size_t bit = index; bit < index + bits_per_byte; ++bit, ++flip_count) {
        std::string flipped = original;
        flipped[index] = static_cast<char>(flipped[index] ^ (1 << (bit % 8)));
        for (const char* suffix : {"-wal", "-shm"}) std::filesystem::remove(file.string() + suffix);
        std::ofstream{file, std::ios::in | std::ios::out} << flipped;
        try {
          if (dump_log() == expected) continue;
          ++silent_change_count;
          BOOST_TEST_MESSAGE("silent change at byte " << index << ", bit " << bit % 8);
        } catch (const Error&) {
          ++error_count;
        }
      }
    }
    BOOST_TEST_MESSAGE(flip_count << " flips, " << error_count << " errors");
    BOOST_TEST(error_count > 500);
    BOOST_TEST(silent_change_count == 0);
  }

  std::filesystem::path file = folder / "sample.sqlite";
  std::string events_id = "(SELECT id FROM partitions WHERE topic = 'events' AND number = 1)";
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(log_corruption, CorruptionFixture)

BOOST_AUTO_TEST_CASE(a_bit_flip_in_any_byte_is_detected_or_harmless) { check_bit_flips(1); }

BOOST_AUTO_TEST_CASE(every_bit_flip_is_detected_or_harmless, *boost::unit_test::disabled()) {
  check_bit_flips(8);
}

BOOST_AUTO_TEST_CASE(the_error_names_the_location_and_other_batches_stay_readable) {
  std::string bytes = contents(file);
  for (std::size_t index = 0; (index = bytes.find("v19", index)) != std::string::npos;) bytes[index] = 'w';
  std::ofstream{file} << bytes;

  const auto sample = open_embedded_log(file);
  int record_count = 0;
  const auto count_from = [&](Offset from) {
    read_to_end(*sample, {"events", 1}, from, [&](const LogRecord&) { ++record_count; });
  };
  BOOST_TEST(mentions(error_of([&] { count_from(0); }),
                      {"corrupt", "topic 'events', partition 1", "offset 10", "resume at offset 20"}));
  BOOST_TEST(record_count == 10);
  count_from(20);
  BOOST_TEST(record_count == 20);
}

BOOST_AUTO_TEST_CASE(a_missing_batch_is_detected) {
  for (const int first_offset : {20, 10, 0}) {
    run_sql(fmt::format("DELETE FROM batches WHERE partition_id = {} AND first_offset = {}", events_id,
                        first_offset));
    BOOST_TEST(mentions(get_read_error(),
                        {"corrupt", "topic 'events', partition 1", fmt::format("offset {}", first_offset)}));
  }
}

BOOST_AUTO_TEST_CASE(a_missing_batch_is_not_mistaken_for_compaction) {
  run_sql("DELETE FROM batches WHERE length(gaps) > 0");
  BOOST_TEST(mentions(get_read_error(), {"corrupt", "topic 'rows', partition 0", "offset 0"}));
}

BOOST_AUTO_TEST_CASE(compaction_does_not_rewrite_a_corrupt_batch) {
  run_sql(
      "UPDATE batches SET records = CAST(replace(records, 'v16', 'w16') AS BLOB) WHERE first_offset > 30");
  const auto compact = [&] {
    commit_records(*open_embedded_log(file), {"rows", 0}, make_superseded_updates());
  };
  BOOST_TEST(mentions(error_of(compact), {"corrupt", "topic 'rows', partition 0"}));
  BOOST_TEST(mentions(get_read_error(), {"corrupt", "topic 'rows', partition 0"}));
}

BOOST_AUTO_TEST_CASE(a_corrupt_topic_can_be_deleted_and_created_again) {
  run_sql("UPDATE partitions SET end_offset = 14 WHERE id = " + events_id);
  BOOST_TEST(mentions(get_read_error(), {"corrupt", "topic 'events', partition 1"}));
  open_embedded_log(file)->remove(std::array{std::string{"events"}});
  open_embedded_log(file)->create(std::array{TopicSpec{"events", 2}});
  BOOST_TEST(get_read_error().empty());
}

BOOST_AUTO_TEST_CASE(a_node_halts_instead_of_writing_corrupt_output_or_a_dead_letter) {
  create("in", 1);
  produce("in", {{"k", "first"}});
  produce("in", {{"k", "second"}});
  detail::Sqlite{folder / "log.sqlite"}.run(
      "UPDATE batches SET records = CAST(replace(records, 'second', 'secone') AS BLOB) WHERE first_offset = "
      "1");
  Settings with_dead_letters = settings();
  with_dead_letters.dead_letter_topic = topic("letters");
  Node node{tally(id), with_dead_letters};
  node.start();
  BOOST_TEST(mentions(error_of([&] { node.wait_until_idle(); }),
                      {"corrupt", "topic '" + topic("in") + "', partition 0", "offset 1"}));
  BOOST_TEST(std::ranges::count(read("out"), Pair{"k", "secone"}) == 0);
  BOOST_TEST(read("letters").empty());
}

BOOST_AUTO_TEST_SUITE_END()
