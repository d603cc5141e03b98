#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "millrace/proto/record_buffer.hpp"

namespace millrace::detail {

struct Output {
  std::string topic;
  std::int32_t partition = 0;
  RecordBuffer records;
};

struct Destination {
  std::int32_t partitions = 0;
  std::size_t max_record_bytes = 0;
  bool needs_keys = false;
  /// How far past the wall clock a timestamp may be.
  std::optional<std::int64_t> most_ahead_ms{};
  /// How far before the wall clock a timestamp may be when it reaches the broker.
  std::optional<std::int64_t> max_timestamp_age_ms{};
};

/// Throws, naming the topic, if there is none.
using DestinationFinder = std::function<Destination(const std::string& topic)>;

/// The serialised output of an actor's sinks in the open epoch. It refuses what the log would, so that one
/// task's record can't abort the transaction that it shares with others.
class Outbox {
 public:
  class Topic {
   public:
    Topic(Outbox& outbox, std::string name, Destination destination);

    [[nodiscard]] std::int32_t partitions() const { return destination_.partitions; }
    [[nodiscard]] std::size_t max_record_bytes() const { return destination_.max_record_bytes; }

    /// Where Java's producer would put the key, less the suffix that a window adds to it. A record without a
    /// key stays beside its task.
    [[nodiscard]] std::int32_t partition_of(NullableBytes key, std::size_t suffix, std::int32_t task) const {
      if (!key) return task % partitions();
      return partition_for(key->substr(0, key->size() - suffix), partitions());
    }

    /// 0 for a negative timestamp, and the wall time for one that is too old or too far ahead for the topic.
    [[nodiscard]] Timestamp acceptable(Timestamp timestamp) const;

    /// Throws Error if the topic takes no record of this size.
    void check_size(std::size_t size) const;
    /// Throws what `append` would.
    void check(std::int32_t partition, const RecordView& record) const;
    void append(std::int32_t partition, const RecordView& record);

   private:
    friend class Outbox;

    void update_timestamp_bounds() const;
    void invalidate_timestamp_bounds();
    [[nodiscard]] bool accepts_timestamp(Timestamp timestamp) const;
    [[noreturn]] void throw_invalid_timestamp(Timestamp timestamp) const;

    Outbox& outbox_;
    std::string name_;
    Destination destination_;
    std::vector<RecordBuffer> buffers_;
    /// The accepted timestamps, as of the last reading of the wall clock in this epoch.
    mutable Timestamp earliest_timestamp_ = std::numeric_limits<Timestamp>::min();
    mutable Timestamp latest_timestamp_ = std::numeric_limits<Timestamp>::max();
  };

  explicit Outbox(DestinationFinder find) : find_(std::move(find)) {}

  /// The reference lives as long as the outbox.
  Topic& topic(const std::string& name);
  /// The same topic for dead letters, which may use its `letter_room`.
  Topic& letter_topic(const std::string& name);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  void move_to(std::vector<Output>& outputs);

 private:
  DestinationFinder find_;
  std::map<std::string, Topic> topics_;
  std::map<std::string, Topic> letter_topics_;
  std::vector<Output> full_;
  std::size_t bytes_ = 0;
};

}  // namespace millrace::detail
