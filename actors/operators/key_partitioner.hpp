#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "millrace/actors/operator.hpp"
#include "millrace/proto/bytes.hpp"

namespace millrace::detail {

/// Computes the partition to which repartition topics send a key, under the operator's `KeyPlacement`.
class KeyPartitioner {
 public:
  explicit KeyPartitioner(const OperatorContext& context);

  /// The last `window_bytes` of `stored_key` are a window, which does not affect the partition.
  std::int32_t get_partition(std::string_view stored_key, std::size_t window_bytes) {
    stored_key.remove_suffix(window_bytes);
    return partition_for(to_topic_form_ ? convert_key(stored_key) : stored_key, partition_count_);
  }

 private:
  std::string_view convert_key(std::string_view stored_key);

  std::int32_t partition_count_;
  /// Empty if the stored bytes are hashed.
  Converter to_topic_form_;
  std::size_t topic_window_bytes_ = 0;
  std::string stored_key_;
  std::string topic_key_;
};

}  // namespace millrace::detail
