#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "millrace/proto/any_serde.hpp"

namespace millrace::detail {

struct KeyObservation {
  /// Equal for equal keys, whatever their bytes in topics.
  std::string_view identity;
  std::string_view topic_bytes;
  std::string_view topic;
  std::int32_t partition = 0;
  std::int32_t partition_count = 0;
};

/// Detects that input topics are not co-partitioned, without assuming any one partitioner. All of a node's
/// tasks that read those topics share it. Thread-safe.
class KeySample {
 public:
  /// Returns the serde for `KeyObservation::identity`: the first that was passed for this key type.
  AnySerde get_identity_serde(const AnySerde& key_serde);

  /// Adds a key. If it conflicts with earlier ones, returns the end of the sentence "the key is in partition
  /// P of the topic T, ...", and returns that again when the record is retried.
  std::optional<std::string> add_key(const KeyObservation& key);

  /// The number of well-known partitioners.
  static constexpr std::size_t partitioner_count = 3;

 private:
  /// Which well-known partitioners explain the partitions of one topic's keys.
  struct TopicProfile {
    [[nodiscard]] bool follows(std::size_t partitioner) const;
    [[nodiscard]] bool contradicts(std::size_t partitioner) const;

    /// The hashes of the first distinct keys.
    std::unordered_set<std::size_t> keys;
    /// Among `keys`, by partitioner.
    std::array<std::size_t, partitioner_count> mismatch_counts{};
    /// Among all keys, by partitioner.
    std::array<bool, partitioner_count> has_mismatch{};
  };
  using Profiles = std::map<std::string, TopicProfile, std::less<>>;

  struct RecentKey {
    std::size_t identity_hash = 0;
    std::size_t bytes_hash = 0;
    /// Null in an unused slot.
    const Profiles::value_type* topic = nullptr;
    std::int32_t partition = 0;
  };

  std::optional<std::string> compare_with_recent_key(const RecentKey& key);
  std::optional<std::string> compare_partitioners(const KeyObservation& key, std::size_t identity_hash,
                                                  TopicProfile& profile);

  std::mutex mutex_;
  std::vector<AnySerde> identity_serdes_;
  Profiles profiles_;
  /// A direct-mapped cache, indexed by `identity_hash`.
  std::vector<RecentKey> recent_keys_;
};

}  // namespace millrace::detail
