#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "millrace/runtime/task/services.hpp"
#include "millrace/runtime/task/tombstone_deadline.hpp"

namespace millrace::detail {

/// The local copy of a global table may differ from its topic, and must be loaded from the start.
class ReloadRequired : public Error {
 public:
  using Error::Error;
};

/// A global table's topic at one time.
struct GlobalTopicSnapshot {
  /// Throws SetupError if the topic does not exist. Blocks.
  static GlobalTopicSnapshot fetch(const Environment& environment, const std::string& topic);

  Micros requested_at{0};
  TopicInfo topic;
  std::vector<Offset> starts{};
  std::vector<Offset> ends{};
};

/// Reads a global table's topic into the node's shard.
class GlobalTableCopy {
 public:
  /// Resumes the shard if it may, and `must_wipe` is false. `services` and `spec` must outlive it. `wake` is
  /// as for `Log::open_reader`.
  GlobalTableCopy(const Services& services, const GlobalSpec& spec, GlobalTopicSnapshot snapshot,
                  bool must_wipe, std::function<void()> wake);

  /// Writes one poll of each partition. False if nothing had arrived. Throws ReloadRequired. After
  /// Unavailable it may be called again.
  bool read_batch();

  /// Throws ReloadRequired if records that the copy holds have left the topic.
  void observe(GlobalTopicSnapshot snapshot);

  /// It has reached the ends that the topic had when it was opened.
  [[nodiscard]] bool is_loaded() const { return is_loaded_; }
  [[nodiscard]] std::int64_t get_lag() const;
  [[nodiscard]] const std::shared_ptr<GlobalRows>& get_rows() const { return rows_; }
  [[nodiscard]] const GlobalTopicSnapshot& get_snapshot() const { return snapshot_; }
  /// Of the records and tombstones with an unreadable key, since it was opened.
  [[nodiscard]] std::uint64_t get_unreadable_count() const { return unreadable_count_; }

 private:
  struct Partition {
    TopicPartition name;
    /// All before it is in the shard.
    LogPosition position{};
    /// The partition's start when it was loaded.
    Offset start = 0;
    Offset target = 0;
    TombstoneDeadline deadline{};
    std::unique_ptr<Reader> reader{};
  };

  bool resume_partitions();
  void start_partitions();
  bool read_partition(Partition& partition);
  void write_records(const Partition& partition, std::span<const LogRecord> records, LogPosition end);
  [[nodiscard]] Timestamp get_date() const;
  void publish_position(const Partition& partition) const;

  const Services& services_;
  const GlobalSpec& spec_;
  const Scheduler& clock_;
  GlobalTopicSnapshot snapshot_;
  std::function<void()> wake_;
  std::shared_ptr<GlobalRows> rows_;
  std::vector<Partition> partitions_;
  Micros next_expiry_;
  std::uint64_t unreadable_count_ = 0;
  bool is_loaded_ = false;
};

/// From the topic's bytes to the stored ones. Empty if the table's keys, or values, have one form.
Converter make_global_converter(const Environment& environment, const GlobalSpec& spec, bool is_key);

}  // namespace millrace::detail
