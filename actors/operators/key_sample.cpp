#include "millrace/actors/operators/key_sample.hpp"

#include <fmt/core.h>

#include <boost/crc.hpp>
#include <cstdlib>

#include "millrace/proto/bytes.hpp"

namespace millrace::detail {
namespace {

constexpr std::size_t recent_key_slot_count = 1 << 14;
constexpr std::size_t max_profile_key_count = 256;
// An unrelated partitioner matches this many distinct keys with a probability of at most 2^-40.
constexpr std::size_t min_matching_key_count = 40;
constexpr std::size_t min_mismatching_key_count = 8;

std::int32_t partition_by_crc32(std::string_view key, std::int32_t partition_count) {
  boost::crc_32_type crc;
  crc.process_bytes(key.data(), key.size());
  return static_cast<std::int32_t>(crc.checksum() % static_cast<std::uint32_t>(partition_count));
}

std::int32_t partition_by_fnv1a(std::string_view key, std::int32_t partition_count) {
  std::uint32_t hash = 0x811c9dc5;
  for (const char byte : key) hash = (hash ^ static_cast<std::uint8_t>(byte)) * 0x01000193;
  return std::abs(static_cast<std::int32_t>(hash) % partition_count);
}

struct KnownPartitioner {
  std::string_view name;
  std::int32_t (*get_partition)(std::string_view key, std::int32_t partition_count);
};

// The defaults of Java's client, librdkafka and Sarama.
constexpr std::array<KnownPartitioner, KeySample::partitioner_count> known_partitioners{
    {{"murmur2", partition_for}, {"CRC-32", partition_by_crc32}, {"FNV-1a", partition_by_fnv1a}}};

}  // namespace

bool KeySample::TopicProfile::follows(std::size_t partitioner) const {
  return keys.size() >= min_matching_key_count && !has_mismatch[partitioner];
}

// A custom partitioner may send a few keys to special partitions and hash the rest, so a few prove nothing.
bool KeySample::TopicProfile::contradicts(std::size_t partitioner) const {
  return keys.size() >= min_matching_key_count && mismatch_counts[partitioner] >= min_mismatching_key_count &&
         mismatch_counts[partitioner] >= keys.size() / 3;
}

AnySerde KeySample::get_identity_serde(const AnySerde& key_serde) {
  const std::scoped_lock lock{mutex_};
  for (const AnySerde& serde : identity_serdes_) {
    if (serde.has_value_type(key_serde.get_value_type())) return serde;
  }
  return identity_serdes_.emplace_back(key_serde);
}

std::optional<std::string> KeySample::add_key(const KeyObservation& key) {
  const std::hash<std::string_view> hash;
  const std::scoped_lock lock{mutex_};
  auto topic = profiles_.find(key.topic);
  if (topic == profiles_.end()) topic = profiles_.try_emplace(std::string{key.topic}).first;
  const RecentKey hashed{hash(key.identity), hash(key.topic_bytes), &*topic, key.partition};
  if (auto conflict = compare_with_recent_key(hashed)) return conflict;
  return compare_partitioners(key, hashed.identity_hash, topic->second);
}

std::optional<std::string> KeySample::compare_with_recent_key(const RecentKey& key) {
  recent_keys_.resize(recent_key_slot_count);
  RecentKey& recent = recent_keys_[key.identity_hash % recent_key_slot_count];
  if (recent.topic != nullptr && recent.identity_hash == key.identity_hash) {
    const auto& [recent_topic, recent_profile] = *recent.topic;
    if (recent.partition != key.partition)
      return fmt::format("but in partition {} of the topic '{}'", recent.partition, recent_topic);
    for (std::size_t index = 0; index < partitioner_count && recent.bytes_hash != key.bytes_hash; ++index) {
      if (!recent_profile.follows(index) || !key.topic->second.follows(index)) continue;
      return fmt::format(
          "and in partition {} of the topic '{}' only by chance: it has other bytes there, and the "
          "producers choose partitions by a hash of the bytes",
          recent.partition, recent_topic);
    }
  }
  recent = key;
  return std::nullopt;
}

std::optional<std::string> KeySample::compare_partitioners(const KeyObservation& key,
                                                           std::size_t identity_hash, TopicProfile& profile) {
  const bool is_new =
      profile.keys.size() < max_profile_key_count && profile.keys.insert(identity_hash).second;
  std::optional<std::string> conflict;
  for (std::size_t index = 0; index < partitioner_count; ++index) {
    const KnownPartitioner& partitioner = known_partitioners[index];
    const std::int32_t expected = partitioner.get_partition(key.topic_bytes, key.partition_count);
    if (expected == key.partition) continue;
    profile.has_mismatch[index] = true;
    if (is_new) ++profile.mismatch_counts[index];
    if (!profile.contradicts(index)) continue;
    for (const auto& [other_topic, other_profile] : profiles_) {
      if (!other_profile.follows(index)) continue;
      conflict = fmt::format("but the {} partitioner of the topic '{}' would put it in partition {}",
                             partitioner.name, other_topic, expected);
    }
  }
  return conflict;
}

}  // namespace millrace::detail
