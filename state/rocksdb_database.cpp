#include "millrace/state/rocksdb_database.hpp"

#include <fmt/core.h>
#include <rocksdb/cache.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/listener.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>
#include <rocksdb/write_buffer_manager.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "millrace/proto/errors.hpp"
#include "millrace/state/rocksdb_footer.hpp"
#include "millrace/state/row_format.hpp"

namespace millrace::detail {
namespace {

constexpr std::size_t mebibyte = 1 << 20;

// Puts each timeline in the Bloom filters, beside whole keys.
class TimelinePrefix final : public rocksdb::SliceTransform {
 public:
  const char* Name() const override { return "millrace.TimelinePrefix"; }
  bool InDomain(const rocksdb::Slice& key) const override { return is_timeline_row_key(key.ToStringView()); }
  rocksdb::Slice Transform(const rocksdb::Slice& key) const override {
    return {key.data(), key.size() - position_size};
  }
};

class ForwardingLogger final : public rocksdb::Logger {
 public:
  explicit ForwardingLogger(RocksLog log) : log_(std::move(log)) {}

  using Logger::Logv;
  void Logv(rocksdb::InfoLogLevel level, const char* format, va_list arguments) override {
    if (!log_ || level < rocksdb::WARN_LEVEL || level == rocksdb::HEADER_LEVEL) return;
    std::array<char, 1024> line{};
    std::vsnprintf(line.data(), line.size(), format, arguments);
    log_(level > rocksdb::WARN_LEVEL, line.data());
  }
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}

 private:
  RocksLog log_;
};

int half_of_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<int>(std::min<rlim_t>(limit.rlim_cur / 2, 1 << 20));
}

rocksdb::Options make_options(std::size_t memory_bytes) {
  memory_bytes = std::max(memory_bytes, 4 * mebibyte);
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(memory_bytes, /*num_shard_bits=*/2);
  table.cache_index_and_filter_blocks = true;
  // Once the state outgrows the cache, a miss reads a page of a file's index or filter, and not all of it.
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.partition_filters = true;
  table.pin_l0_filter_and_index_blocks_in_cache = true;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  // A later RocksDB must not write what an earlier one would take for damage.
  table.format_version = 5;
  table.checksum = rocksdb::kXXH3;
  table.block_size = 8192;

  rocksdb::Options options;
  options.create_if_missing = true;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.prefix_extractor = std::make_shared<TimelinePrefix>();
  options.compression = rocksdb::kNoCompression;

  options.write_buffer_manager =
      std::make_shared<rocksdb::WriteBufferManager>(memory_bytes / 2, table.block_cache);
  options.write_buffer_size = std::min(memory_bytes / 4, 64 * mebibyte);
  options.memtable_prefix_bloom_size_ratio = 0.02;
  options.memtable_whole_key_filtering = true;
  // Only the serial path remembers its place between the ascending keys of a batch.
  options.allow_concurrent_memtable_write = false;

  // Universal compaction would write less, but before RocksDB 9 it can put an ingested file behind older
  // rows.
  options.compaction_style = rocksdb::kCompactionStyleLevel;
  // Most files on level 0 hold one shard, and a read skips the others', so it can have many.
  options.level0_file_num_compaction_trigger = 24;
  options.level0_slowdown_writes_trigger = 96;
  options.level0_stop_writes_trigger = 128;
  options.max_bytes_for_level_base = 512 * mebibyte;
  options.level_compaction_dynamic_level_bytes = true;

  options.max_open_files = half_of_file_limit();
  options.allow_fallocate = false;
  options.max_manifest_file_size = 16 * mebibyte;
  options.max_file_opening_threads = 1;
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

bool is_damage(const rocksdb::Status& status) {
  if (!status.IsIOError()) return status.IsCorruption() || status.IsNotFound();
  // RocksDB keeps only the text of the error that a bad sector gives.
  return status.IsPathNotFound() || status.ToString().ends_with(std::strerror(EIO));
}

}  // namespace

// Hears of the faults of flushes and compactions, which no call may be waiting for.
class RocksDatabase::Listener final : public rocksdb::EventListener {
 public:
  explicit Listener(const RocksDatabase& database) : database_(database) {}

  void OnBackgroundError(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status* status) override {
    database_.note(*status);
    // After a milder one, writers could wait for a compaction that never comes.
    *status = rocksdb::Status{*status, rocksdb::Status::Severity::kFatalError};
  }

  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*status*/,
                            bool* recovers_alone) override {
    *recovers_alone = false;
  }

 private:
  const RocksDatabase& database_;
};

RocksDatabase::RocksDatabase(const Opening& opening, const DiskFault& earlier)
    : folder_(opening.folder), options_(make_options(opening.memory_bytes)), failed_(opening.failed) {
  // Without one, RocksDB logs to a file, and Debian's build aborts when that file's disk is full.
  options_.info_log = std::make_shared<ForwardingLogger>(opening.log);
  options_.listeners.push_back(std::make_shared<Listener>(*this));
  if (earlier.is_damage) folder_.discard_database();
  rocksdb::Status status =
      folder_.has_lost_its_version() ? rocksdb::Status::Corruption("state-format holds no version") : open();
  if (is_damage(status)) {
    damage_report_ = describe(status).what;
    folder_.discard_database();
    fault_.reset();
    status = open();
  }
  if (status.IsNoSpace()) throw Unavailable{describe(status).what};
  if (!status.ok()) throw SetupError{describe(status).what};
}

rocksdb::Status RocksDatabase::open() {
  if (const auto file = find_garbled_footer(folder_.database()))
    return rocksdb::Status::Corruption("garbled footer", file->string());
  if (!folder_.prepare()) return rocksdb::Status::NoSpace();
  rocksdb::DB* db = nullptr;
  rocksdb::Status status = rocksdb::DB::Open(options_, folder_.database(), &db);
  db_.reset(db);
  return status;
}

std::optional<DiskFault> RocksDatabase::fault() const {
  const std::scoped_lock lock{mutex_};
  return fault_;
}

void RocksDatabase::check_sound() const {
  if (const auto found = fault()) throw Unavailable{found->what};
}

// The watcher is told under the lock, so it knows before anyone who meets the fault can report it.
void RocksDatabase::note(const rocksdb::Status& status) const {
  const std::scoped_lock lock{mutex_};
  const bool is_first = !fault_;
  if (is_first || is_damage(status)) fault_ = describe(status);
  if (is_first) failed_(fault_->what);
}

DiskFault RocksDatabase::describe(const rocksdb::Status& status) const {
  const char* const consequence =
      is_damage(status)    ? "is damaged, and will be rebuilt from the changelogs"
      : status.IsNoSpace() ? "can't be written, since its disk is full; nothing is lost, and its tasks run "
                             "elsewhere or wait for room"
                           : "can't be read or written";
  return {fmt::format("the state in {} {} ({})", folder_.path().string(), consequence, status.ToString()),
          is_damage(status)};
}

}  // namespace millrace::detail
