#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "millrace/actors/actor.hpp"
#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {

/// Kafka's default `delete.retention.ms`, and the embedded log's fixed value.
inline constexpr std::int64_t default_delete_retention_ms = 86'400'000;

inline std::int64_t get_delete_retention_ms(const TopicInfo& topic) {
  return topic.delete_retention_ms.value_or(default_delete_retention_ms);
}

/// Decides whether the reader of a compacted partition may have missed a tombstone. That takes two things:
/// the reader is more than `delete.retention.ms` behind, and it passes offsets that hold no record. All times
/// are on the steady clock.
class TombstoneDeadline {
 public:
  TombstoneDeadline() = default;

  /// The local copy, which ends at `position`, was empty or had every record of the partition at
  /// `complete_at`.
  TombstoneDeadline(Offset position, Micros complete_at, std::int64_t retention_ms)
      : position_(position), complete_at_(complete_at), retention_ms_(retention_ms) {}

  /// For how long before `now` the copy may have lacked a record.
  [[nodiscard]] std::int64_t get_lag_ms(Micros now) const {
    return (now - complete_at_) / std::chrono::milliseconds{1};
  }
  [[nodiscard]] std::int64_t get_retention_ms() const { return retention_ms_; }
  void set_retention_ms(std::int64_t retention_ms) { retention_ms_ = retention_ms; }

  /// The partition ended at `end` or before it at `requested_at`.
  void observe_end(Offset end, Micros requested_at);

  /// A poll has returned `record_count` records and reached `position`. False if the copy must be discarded.
  [[nodiscard]] bool advance(Offset position, std::size_t record_count, Micros now);

 private:
  struct ObservedEnd {
    Offset offset = 0;
    Micros requested_at{0};
  };

  Offset position_ = 0;
  Micros complete_at_{0};
  std::int64_t retention_ms_ = default_delete_retention_ms;
  /// The oldest that the reader has not reached, so that one with a constant lag still reaches it.
  std::optional<ObservedEnd> pending_end_;
};

}  // namespace millrace::detail
