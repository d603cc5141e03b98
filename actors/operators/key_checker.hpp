#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/actors/operator.hpp"
#include "millrace/actors/operators/key_partitioner.hpp"
#include "millrace/proto/any_serde.hpp"

namespace millrace::detail {

/// Verifies that the keys which a source reads are in the partition where the keyed operators downstream get
/// the same keys from their other inputs.
class KeyChecker {
 public:
  /// `key_serde` writes the stored form.
  KeyChecker(const OperatorContext& context, const AnySerde& key_serde);

  /// `key` points to the key of the context's current record. Throws SetupError if it is in the wrong
  /// partition. Returns after how many keys to call it again, which is at least 1.
  std::uint64_t check_key(const void* key, std::string_view topic_bytes);

 private:
  void check_against_repartition(const void* key, std::string_view topic_bytes);
  void check_against_sample(const void* key, std::string_view topic_bytes);
  std::string_view serialize_key(const AnySerde& serde, const void* key);
  [[nodiscard]] std::string_view get_current_topic() const;
  std::string describe_key(const void* key);
  [[noreturn]] void throw_misplaced_key(const void* key, std::string_view conflict, std::string_view remedy);

  const OperatorContext& context_;
  AnySerde key_serde_;
  std::int32_t partition_;
  std::size_t window_bytes_;
  /// Set if the keys must be where a repartition sends them.
  std::optional<KeyPartitioner> partitioner_;
  AnySerde identity_serde_;
  std::uint64_t sampled_key_count_ = 0;
  std::uint64_t keys_until_sample_ = 1;
  std::string scratch_;
};

}  // namespace millrace::detail
