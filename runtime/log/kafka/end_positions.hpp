#pragma once

#include <span>
#include <vector>

#include "millrace/runtime/log/kafka/client.hpp"

namespace millrace::detail {

/// Implements `Log::get_end_positions` with one ListOffsets request to each leader.
std::vector<LogPosition> request_end_positions(const KafkaClient& client,
                                               std::span<const TopicPartition> partitions);

}  // namespace millrace::detail
