#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/record_buffer.hpp"
#include "millrace/runtime/log/log_error.hpp"
#include "millrace/runtime/log/log_record.hpp"
#include "millrace/runtime/log/topic_info.hpp"

namespace millrace {

struct TopicPartition {
  std::string topic;
  std::int32_t partition = 0;

  auto operator<=>(const TopicPartition&) const = default;
};

/// Counts a partition's leader elections.
using LeaderEpoch = std::int32_t;

inline constexpr LeaderEpoch no_leader_epoch = -1;

/// An offset, with the epoch of a leader whose log reached it. The epoch reveals a later truncation.
struct LogPosition {
  Offset offset = 0;
  LeaderEpoch leader_epoch = no_leader_epoch;
};

/// Which end `Log::ends` reports.
enum class End : std::uint8_t {
  stable,   ///< Where the first open transaction begins: all before it can be read now.
  written,  ///< Past open transactions too: a restore is complete only here.
};

/// Reads one partition's committed records in order. Used by one thread at a time. No call waits for the
/// network, the destructor included.
class Reader {
 public:
  virtual ~Reader() = default;

  /// The next records, valid until the next call; none if none has arrived. It stops at `max_records`, or at
  /// the first record that reaches `max_bytes`. Throws SetupError, naming the gap, if the position is no
  /// longer in the topic. That is a TruncationError if records before the position were lost.
  virtual std::span<const LogRecord> poll(std::size_t max_records, std::size_t max_bytes) = 0;

  /// Every record before this offset has been returned. It steps over markers and aborted or compacted
  /// records, so polling a quiet partition brings it to the stable end.
  [[nodiscard]] virtual Offset position() const = 0;

  /// The epoch with which to resume at `offset`, which must not exceed `position()`.
  [[nodiscard]] virtual LeaderEpoch get_leader_epoch(Offset /*offset*/) const { return no_leader_epoch; }

  /// True until the leader has confirmed the position at which the reader was resumed. Polling ends it.
  [[nodiscard]] virtual bool is_validating() const { return false; }
};

struct Append {
  TopicPartition to;
  const RecordBuffer* records = nullptr;
  /// Asks `commit` to fill in `end`. Only for a partition that has no other writer.
  bool wants_end = false;
  /// Past every record that the transaction wrote to this partition, and before any later record.
  Offset end = 0;
  /// The records have no headers, and may get the present time for theirs. Kafka takes such records faster.
  bool is_bare = false;
};

/// Commits transactions under one id. Used by one thread at a time.
class Writer {
 public:
  virtual ~Writer() = default;

  /// Writes all the records or none, in the order given, and blocks until it knows which. If it throws, the
  /// outcome is unknown and the writer is spent: fence its id, then read the log.
  virtual void commit(std::span<Append> appends) = 0;

  /// As `commit`, but calls `validate` before any record can become visible. If that throws, none does.
  virtual void commit_validated(std::span<Append> appends, const std::function<void()>& validate) {
    validate();
    commit(appends);
  }
};

struct PartitionOffset {
  TopicPartition partition;
  Offset offset = 0;
};

struct ConsumerGroup {
  bool has_members = false;
  /// Empty while it has members.
  std::vector<PartitionOffset> offsets{};
  /// The log does not list the group, so only `Log::has_members` can determine its membership.
  bool is_membership_unknown = false;
};

/// Ordered, partitioned topics with transactions: Kafka or the embedded log. Safe to call from any thread.
/// Calls may block, but for a bounded time. It must outlive its readers and writers.
class Log {
 public:
  virtual ~Log() = default;

  /// Which log this is, for people. It holds no secret.
  [[nodiscard]] virtual std::string description() const = 0;

  virtual std::vector<std::string> topic_names() = 0;

  /// One entry for each name, empty if there is no such topic.
  virtual std::vector<std::optional<TopicInfo>> describe(std::span<const std::string> names) = 0;

  std::optional<TopicInfo> find_topic(const std::string& name) { return describe({&name, 1}).front(); }

  /// Those of the topics that exist, with at least their names, ids and partition counts. It reads no
  /// settings.
  virtual std::vector<TopicInfo> describe_partitions(std::span<const std::string> names) {
    return describe_authorized(names);
  }

  /// Those of the topics that exist, and whose settings this account may read.
  virtual std::vector<TopicInfo> describe_authorized(std::span<const std::string> names) {
    std::vector<TopicInfo> topics;
    for (const std::optional<TopicInfo>& topic : describe(names)) {
      if (topic) topics.push_back(*topic);
    }
    return topics;
  }

  /// Throws SetupError if one of these internal topics exists, and the loss of a broker could lose its
  /// records.
  virtual void check_replication(std::span<const std::string> /*names*/) {}

  /// Returns once the topics can be described, read and written. One that exists is left as it is.
  virtual void create(std::span<const TopicSpec> topics) = 0;

  virtual void remove(std::span<const std::string> names) = 0;

  /// Where each partition starts.
  virtual std::vector<Offset> starts(std::span<const TopicPartition> partitions) = 0;

  /// Where each partition ends. It includes every transaction that this Log's writers have committed.
  virtual std::vector<Offset> ends(std::span<const TopicPartition> partitions, End end) = 0;

  /// Each partition's first record with this timestamp or a later one, or else its stable end.
  virtual std::vector<Offset> offsets_at(std::span<const TopicPartition> partitions, Timestamp time) = 0;

  /// Once a poll has returned nothing, `wake` is called when another may return records or move the
  /// position. It is called from any thread, must be quick, and is never called after the reader is gone.
  /// A partition may have several readers at once.
  virtual std::unique_ptr<Reader> open_reader(const TopicPartition& partition, Offset from,
                                              std::function<void()> wake) = 0;

  /// As `open_reader`, but a poll throws TruncationError if the partition was truncated before `from`.
  virtual std::unique_ptr<Reader> resume_reader(const TopicPartition& partition, LogPosition from,
                                                std::function<void()> wake) {
    return open_reader(partition, from.offset, std::move(wake));
  }

  /// Each partition's written end and current leader epoch. It tries once, and gives `no_leader_epoch` for a
  /// partition whose leader does not respond. The result is empty if this log has no leader epochs.
  virtual std::vector<LogPosition> get_end_positions(std::span<const TopicPartition> /*partitions*/) {
    return {};
  }

  /// Whether each commit ends with a transaction marker, which takes one offset after `Append::end`.
  [[nodiscard]] virtual bool has_commit_markers() const { return false; }

  /// Fences every earlier writer with this id, as `fence` does.
  virtual std::unique_ptr<Writer> open_writer(const std::string& id) = 0;

  /// On return, the writers opened with this id have no transaction in doubt, and can commit no other.
  virtual void fence(const std::string& id) = 0;

  /// Deletes the records before each offset.
  virtual void trim(std::span<const PartitionOffset> before) = 0;

  /// Publishes a consumer group's offsets, for tools that show lag. Millrace never resumes from them.
  virtual void publish_offsets(const std::string& group, std::span<const PartitionOffset> offsets) = 0;

  /// A group that does not exist has neither members nor offsets. Throws if it may not be described. It
  /// writes nothing.
  virtual ConsumerGroup find_group(const std::string& group) = 0;

  /// Where `find_group` reports an unknown membership, this probes it by committing the same offsets again.
  virtual bool has_members(const std::string& group) { return find_group(group).has_members; }

  /// Returns the time since the end of the last delay that a broker's quota imposed on this Log's writers:
  /// 0 during such a delay, and nothing if there has been none. It does not block.
  [[nodiscard]] virtual std::optional<std::chrono::milliseconds> get_time_since_throttle() const {
    return std::nullopt;
  }

  /// For closing: calls that wait for the network, now or later, soon throw LogError.
  virtual void interrupt() {}
};

}  // namespace millrace
