#include "millrace/state/rocksdb_shard.hpp"

#include <rocksdb/experimental.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/write_batch.h>

#include "millrace/proto/prefetch.hpp"
#include "millrace/state/row_format.hpp"

namespace millrace::detail {
namespace {

// From either size on, a write is cheaper as a file of its own than through the memtable.
constexpr std::size_t rows_worth_a_file = 8192;
constexpr std::size_t bytes_worth_a_file = 4 << 20;
constexpr std::string_view after_head{"\0", 1};

std::string key_in(Slot slot, std::string_view key = {}) {
  std::string full;
  append_big_endian(full, slot);
  return full.append(key);
}

// A shard's head is the row under its bare slot, so that it is written and wiped together with the data.
std::string encode_head(const ShardInfo& info) {
  std::string head;
  append_big_endian(head, info.offset);
  append_big_endian(head, info.partition);
  append_nullable(head, info.changelog_id);
  return head.append(info.name);
}

ShardInfo decode_head(std::string_view head) {
  ByteReader reader{head};
  ShardInfo info;
  info.offset = reader.big_endian<Offset>();
  info.partition = reader.big_endian<std::int32_t>();
  info.changelog_id = reader.nullable().value_or("");
  info.name = reader.rest();
  return info;
}

// Before RocksDB 8.5.3, an iterator that heeds range deletes can lose a read's error, and skip rows in
// silence. Only retired slots are deleted by range, so no read needs to.
rocksdb::ReadOptions reading() {
  rocksdb::ReadOptions options;
  options.ignore_range_deletions = true;
  return options;
}

rocksdb::WriteOptions without_log() {
  rocksdb::WriteOptions options;
  options.disableWAL = true;
  return options;
}

class RocksCursor final : public ShardCursor {
 public:
  enum class Walk { forward, reverse, one_timeline };

  RocksCursor(const RocksDatabase& database, std::string from, std::string until, Walk walk)
      : database_(database),
        from_(std::move(from)),
        until_(std::move(until)),
        reverse_(walk == Walk::reverse) {
    rocksdb::ReadOptions options = reading();
    options.iterate_lower_bound = &lower_;
    options.iterate_upper_bound = &upper_;
    options.total_order_seek = walk != Walk::one_timeline;
    options.prefix_same_as_start = walk == Walk::one_timeline;
    iterator_.reset(database.db().NewIterator(options));
    if (from_ >= until_) return;
    reverse_ ? iterator_->SeekToLast() : iterator_->Seek(from_);
    check_end();
  }

  bool valid() const override { return iterator_->Valid(); }
  std::string_view key() const override { return iterator_->key().ToStringView().substr(sizeof(Slot)); }
  std::string_view value() const override { return iterator_->value().ToStringView(); }
  void next() override {
    reverse_ ? iterator_->Prev() : iterator_->Next();
    check_end();
  }

 private:
  void check_end() const {
    if (!iterator_->Valid()) database_.check(iterator_->status());
  }

  const RocksDatabase& database_;
  std::string from_;
  std::string until_;
  rocksdb::Slice lower_{from_};
  rocksdb::Slice upper_{until_};
  bool reverse_;
  std::unique_ptr<rocksdb::Iterator> iterator_;
};

class RocksShard final : public Shard {
 public:
  RocksShard(std::shared_ptr<RocksDatabase> database, Slot slot, ShardInfo info)
      : Shard(std::move(info)), database_(std::move(database)), slot_(slot) {}

  bool get(std::string_view key, std::string& value) const override {
    if (key.empty()) return false;
    const rocksdb::Status status = database_->db().Get(reading(), key_in(slot_, key), &value);
    if (!status.IsNotFound()) database_->check(status);
    return status.ok();
  }

  std::unique_ptr<ShardCursor> scan(std::string_view from, std::string_view until,
                                    bool reverse) const override {
    const auto slot = slot_.load();
    return std::make_unique<RocksCursor>(*database_, key_in(slot, std::max(from, after_head)),
                                         until.empty() ? key_in(slot + 1) : key_in(slot, until),
                                         reverse ? RocksCursor::Walk::reverse : RocksCursor::Walk::forward);
  }

  std::unique_ptr<ShardCursor> scan_timeline(std::string_view prefix) const override {
    const auto slot = slot_.load();
    return std::make_unique<RocksCursor>(*database_, key_in(slot, prefix).append(position_size, '\0'),
                                         key_in(slot, after_prefix(prefix)), RocksCursor::Walk::one_timeline);
  }

  void check() const override { database_->check_sound(); }

 private:
  void apply(std::span<const RowChange> changes, const ShardInfo& info) override {
    check();
    std::size_t bytes = 0;
    for (const RowChange& change : changes) bytes += change.key.size() + size_of(change.value);
    if (changes.size() >= rows_worth_a_file || bytes >= bytes_worth_a_file) return ingest(changes, info);
    rocksdb::WriteBatch batch;
    add_rows(batch, changes, info);
    database_->check(database_->db().Write(without_log(), &batch));
  }

  // Every write holds the head, so RocksDB sees an overlap and flushes the shard's earlier writes first.
  void ingest(std::span<const RowChange> changes, const ShardInfo& info) const {
    const std::string path = database_->folder().incoming() / (std::to_string(slot_.load()) + ".sst");
    rocksdb::SstFileWriter file{rocksdb::EnvOptions{database_->options()}, database_->options(), nullptr,
                                /*invalidate_page_cache=*/false};
    database_->check(file.Open(path));
    add_rows(file, changes, info);
    database_->check(file.Finish());
    rocksdb::IngestExternalFileOptions options;
    options.move_files = true;
    options.write_global_seqno = false;
    database_->check(database_->db().IngestExternalFile({path}, options));
  }

  template <class Writer>
  void add_rows(Writer& writer, std::span<const RowChange> changes, const ShardInfo& info) const {
    std::string key = key_in(slot_);
    database_->check(writer.Put(key, encode_head(info)));
    for (std::size_t index = 0; const RowChange& change : changes) {
      prefetch_start(item_ahead(changes, index++).key.data());
      key.resize(sizeof(Slot));
      key.append(change.key);
      database_->check(change.value ? writer.Put(key, *change.value) : writer.Delete(key));
    }
  }

  // An empty head retires the slot for good. The flush keeps a crash from leaving the shard two slots.
  void remove_all() override {
    check();
    const std::string from = key_in(slot_, after_head);
    const std::string until = key_in(slot_ + 1);
    const rocksdb::Slice lower{from};
    const rocksdb::Slice upper{until};
    rocksdb::WriteBatch batch;
    database_->check(batch.Put(key_in(slot_), {}));
    database_->check(batch.DeleteRange(lower, upper));
    database_->check(database_->db().Write(without_log(), &batch));
    database_->flush();
    database_->check(rocksdb::experimental::SuggestCompactRange(&database_->db(), &lower, &upper));
    slot_ = database_->take_slot();
  }

  std::shared_ptr<RocksDatabase> database_;
  std::atomic<Slot> slot_;
};

}  // namespace

std::vector<std::shared_ptr<Shard>> find_rocksdb_shards(const std::shared_ptr<RocksDatabase>& database) {
  rocksdb::ReadOptions options = reading();
  options.total_order_seek = true;
  const std::unique_ptr<rocksdb::Iterator> heads{database->db().NewIterator(options)};
  std::vector<std::shared_ptr<Shard>> shards;
  Slot next = 0;
  for (heads->SeekToFirst(); heads->Valid(); heads->Seek(key_in(next))) {
    const auto slot = ByteReader{heads->key().ToStringView()}.big_endian<Slot>();
    if (const std::string_view head = heads->value().ToStringView(); !head.empty())
      shards.push_back(std::make_shared<RocksShard>(database, slot, decode_head(head)));
    next = slot + 1;
  }
  database->check(heads->status());
  database->skip_slots_to(next);
  return shards;
}

std::shared_ptr<Shard> make_rocksdb_shard(std::shared_ptr<RocksDatabase> database, ShardInfo info) {
  const Slot slot = database->take_slot();
  return std::make_shared<RocksShard>(std::move(database), slot, std::move(info));
}

}  // namespace millrace::detail
