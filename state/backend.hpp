#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/proto/record_buffer.hpp"

namespace millrace::detail {

/// Walks rows in one direction. It must not outlive its shard, and may see later writes, though never
/// part-way through a timeline.
class ShardCursor {
 public:
  virtual ~ShardCursor() = default;

  [[nodiscard]] virtual bool valid() const = 0;
  /// The views last until `next`.
  [[nodiscard]] virtual std::string_view key() const = 0;
  [[nodiscard]] virtual std::string_view value() const = 0;
  virtual void next() = 0;
};

struct ShardInfo {
  std::string name{};
  std::int32_t partition = 0;
  std::string changelog_id{};
  Offset offset = 0;
};

/// A null value deletes the row.
struct RowChange {
  std::string_view key;
  NullableBytes value;
};

/// The committed bytes of one store partition. Thread-safe. Throws Unavailable if the disk fails.
class Shard {
 public:
  virtual ~Shard() = default;

  /// False if there is no such row.
  virtual bool get(std::string_view key, std::string& value) const = 0;
  /// The rows in [from, until). An empty `until` is no bound.
  [[nodiscard]] virtual std::unique_ptr<ShardCursor> scan(std::string_view from, std::string_view until,
                                                          bool reverse) const = 0;
  /// The rows of one timeline, given its `timeline_prefix`. Cheaper than `scan` if there are none.
  [[nodiscard]] virtual std::unique_ptr<ShardCursor> scan_timeline(std::string_view prefix) const;
  [[nodiscard]] bool empty() const { return !scan({}, {}, false)->valid(); }
  /// Throws if the disk has failed, even if whoever met the failure has caught it.
  virtual void check() const {}

  /// The changelog is wholly written below this offset. 0 if the shard is new.
  [[nodiscard]] Offset offset() const { return offset_; }
  [[nodiscard]] ShardInfo info() const;

  /// Applies changelog records, of which later ones win, and sets the offset, all at once. Throws
  /// FormatError, having written nothing, for a record with no key or in a newer format.
  void write(std::span<const RecordBuffer* const> changes, Offset end);
  /// Removes every row and sets the offset to 0. No Store may be open on the shard.
  void wipe();

 protected:
  explicit Shard(ShardInfo info) : info_(std::move(info)), offset_(info_.offset) {}

 private:
  friend class Backend;

  /// The keys are distinct and ascending.
  virtual void apply(std::span<const RowChange> changes, const ShardInfo& info) = 0;
  virtual void remove_all() = 0;
  void follow(std::string_view changelog_id);

  std::mutex write_mutex_;
  mutable std::mutex info_mutex_;
  ShardInfo info_;
  std::atomic<Offset> offset_;
};

/// Holds all the shards of a node. Thread-safe. The folder is released once it and its shards are destroyed.
///
/// A failure of the disk ends the use of all shards. Once everyone has let go of theirs, `shard` opens the
/// folder again, emptied if it was damaged. Until that succeeds, it throws Unavailable.
class Backend {
 public:
  /// Told of a failure, from any thread. It must be quick, and must not call the backend.
  using Watcher = std::function<void(const std::string& what)>;

  virtual ~Backend() = default;

  /// Made if it is new, and wiped if it was filled from a changelog with another id.
  std::shared_ptr<Shard> shard(std::string_view name, std::int32_t partition, std::string_view changelog_id);
  /// Throws what `shard` would for the disk's sake.
  void check();
  /// The shards whose offset is above 0, by name and partition.
  [[nodiscard]] std::vector<ShardInfo> shards() const;
  /// Wipes the shard, if there is one.
  void drop(std::string_view name, std::int32_t partition);

  /// Makes all writes so far survive a crash.
  virtual void flush() = 0;
  /// Why the database was discarded when it was opened, for the caller to log. Empty if it was sound.
  [[nodiscard]] virtual std::string damage_report() const { return {}; }
  /// Replaces the earlier watcher.
  virtual void watch(const std::weak_ptr<const Watcher>& /*watcher*/) {}

 protected:
  /// Both only from a constructor or `recover`.
  void adopt(std::shared_ptr<Shard> shard);
  void forget_shards() { shards_.clear(); }

 private:
  virtual std::shared_ptr<Shard> make_shard(ShardInfo info) = 0;
  /// Called before a shard is looked up, under the same lock as `make_shard`.
  virtual void recover() {}

  mutable std::mutex mutex_;
  std::map<std::pair<std::string, std::int32_t>, std::shared_ptr<Shard>> shards_;
};

/// One RocksDB in `folder`, which is made if need be. `memory_bytes` covers its block cache and write
/// buffers. Throws SetupError if the folder is in use or can't be written, and FormatError if its format is
/// newer. On a full disk it starts as after a failure.
std::shared_ptr<Backend> open_rocksdb_backend(const std::string& folder, std::size_t memory_bytes);

std::shared_ptr<Backend> open_memory_backend();

}  // namespace millrace::detail
