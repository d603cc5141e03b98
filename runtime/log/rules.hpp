#pragma once

#include <string>
#include <string_view>

#include "millrace/runtime/log/log.hpp"

// The checks and errors that both logs share.
namespace millrace::detail {

/// Such as "topic 'orders', partition 3".
std::string name_of(const TopicPartition& partition);

/// Throws SetupError unless Kafka would accept the name and the partition count.
void check_topic_spec(const TopicSpec& topic);

[[noreturn]] void throw_missing(const TopicPartition& partition);
[[noreturn]] void throw_gap(const TopicPartition& partition, Offset position, Offset start, Offset end);
[[noreturn]] void throw_too_large(const TopicPartition& partition, std::size_t bytes, std::size_t limit);
[[noreturn]] void throw_fenced(std::string_view writer);
[[noreturn]] void throw_spent(std::string_view writer);

}  // namespace millrace::detail
