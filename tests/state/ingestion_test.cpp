// RocksDB before 7.10 can misorder level 0 when files are ingested beside memtable writes.
#include <map>
#include <thread>

#include "tests/state/rows.hpp"

namespace millrace::detail {
namespace {

/// A shard, and the rows that it should have.
struct ModelledShard {
  /// Writes batches on both sides of the size from which they are ingested, over the same keys.
  void write_batches(Backend& backend, int batch_count) {
    constexpr int key_count = 9000;
    for (int batch = 0; batch < batch_count; ++batch) {
      const bool is_ingested = dice.one_in(4);
      const int row_count = is_ingested ? 8300 : 1 + dice.below(300);
      const int first_key = dice.below(key_count);
      const std::string value = std::to_string(++offset);
      Changes changes;
      for (int row = 0; row < row_count; ++row) {
        changes.emplace_back(std::to_string((first_key + row) % key_count),
                             dice.one_in(5) ? std::nullopt : std::optional{value});
      }
      write(*shard, changes, offset);
      for (const auto& [key, written] : changes)
        written ? void(model[key] = *written) : void(model.erase(key));
      if (dice.one_in(8)) backend.flush();
      if (read(*shard, changes.front().first) != changes.front().second.value_or("absent"))
        ++stale_read_count;
    }
  }

  [[nodiscard]] bool matches_model() const {
    std::map<std::string, std::string> rows;
    for (const auto cursor = shard->scan({}, {}, false); cursor->valid(); cursor->next())
      rows.emplace(cursor->key(), *decode_row(cursor->value()).bytes);
    return rows == model && shard->offset() == offset;
  }

  Dice dice;
  std::shared_ptr<Shard> shard{};
  std::map<std::string, std::string> model{};
  Offset offset = 0;
  int stale_read_count = 0;
};

BOOST_FIXTURE_TEST_CASE(files_ingested_beside_memtable_writes_keep_their_order, TemporaryFolder) {
  std::array<ModelledShard, 3> shards{{{Dice{1}}, {Dice{2}}, {Dice{3}}}};
  for (int round = 0; round < 3; ++round) {
    const auto backend = open_rocksdb_backend(path, 0);
    std::vector<std::jthread> writers;
    for (std::int32_t partition = 0; ModelledShard& each : shards) {
      each.shard = backend->shard("store", partition++, "id");
      BOOST_TEST(each.matches_model());
      writers.emplace_back([&] { each.write_batches(*backend, 30); });
    }
    writers.clear();
    for (ModelledShard& each : shards) {
      BOOST_TEST(each.matches_model());
      BOOST_TEST(each.stale_read_count == 0);
      each.shard.reset();
    }
  }
}

}  // namespace
}  // namespace millrace::detail
