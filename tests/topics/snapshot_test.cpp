// A start reads only the end of a long positions topic.
#include "millrace/runtime/task/positions.hpp"
#include "tests/topics/fixture.hpp"

using namespace millrace;
using namespace rig;
using detail::PositionBook;

namespace {

struct SnapshotFixture : TopicFixture {
  void append_positions(const TopicPartition& input, Offset first, Offset last) {
    RecordBuffer records;
    for (Offset offset = first; offset <= last; ++offset) {
      stored::Position position;
      position.mutable_log()->set_offset(offset);
      detail::append_position(records, input, position, 1);
    }
    commit(records);
  }

  void commit(const RecordBuffer& records) {
    Append append{positions_partition, &records};
    log->open_writer(id + "-positions")->commit({&append, 1});
  }

  [[nodiscard]] PositionBook read_positions() const {
    PositionBook book{*log, positions_partition.topic};
    book.catch_up();
    return book;
  }

  TopicPartition positions_partition{topic("millrace-positions"), 0};
  static constexpr Offset long_length = 2 * detail::position_snapshot_interval + 100;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(snapshots, SnapshotFixture)

BOOST_AUTO_TEST_CASE(a_reader_needs_no_record_before_the_snapshots_offset) {
  log->create(std::array{TopicSpec{positions_partition.topic, 1, Cleanup::trim}});
  append_positions({"idle", 0}, 7, 7);
  append_positions({"busy", 0}, 1, long_length);
  const detail::PositionSnapshot snapshot = read_positions().make_snapshot();
  // This update is older than the snapshot's record, but newer than its content.
  append_positions({"busy", 0}, long_length + 1, long_length + 1);
  const std::string value = detail::encode_position_snapshot(snapshot);
  RecordBuffer records;
  records.append({detail::position_snapshot_key, value, 1});
  commit(records);
  log->trim(std::array{PartitionOffset{positions_partition, snapshot.offset}});

  const PositionBook book = read_positions();
  BOOST_REQUIRE(book.find({"idle", 0}) != nullptr);
  BOOST_TEST(book.find({"idle", 0})->log().offset() == 7);
  BOOST_TEST(book.find({"busy", 0})->log().offset() == long_length + 1);

  stored::Position as_position;
  BOOST_TEST(as_position.ParseFromString(value), "a node without snapshots must be able to parse it");
  BOOST_TEST(as_position.version() == 1U);
}

BOOST_AUTO_TEST_CASE(a_node_writes_a_snapshot_and_resumes_from_it) {
  auto node = start(tally(id), "a");
  append_positions({"removed", 0}, 1, long_length);
  produce("in", numbered(0, 10));
  node->wait_until_idle();
  BOOST_REQUIRE(eventually([&] {
    return detail::find_recent_position_snapshot(*log, positions_partition, End::stable).has_value();
  }));
  node.reset();

  produce("in", numbered(10, 20));
  node = start(tally(id), "a");
  node->wait_until_idle();
  BOOST_TEST(total(*node) == 20);
  BOOST_TEST((read("out") == sorted(numbered(0, 20))));
}

BOOST_AUTO_TEST_SUITE_END()
