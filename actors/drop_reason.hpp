#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace millrace {

/// Why an operator left a record out, as Kafka Streams' rules require. Every such record is counted.
enum class DropReason : std::uint8_t {
  null_key,
  null_value,
  /// Its window had closed, or it was older than a store's retention.
  late,
  /// A timestamp extractor returned a negative time.
  negative_timestamp,
  /// It failed, and went to the dead-letter topic.
  dead_letter,
};

inline constexpr std::array<std::string_view, 5> drop_reason_names{"null key", "null value", "late",
                                                                   "negative timestamp", "dead letter"};

constexpr std::string_view name_of(DropReason reason) {
  return drop_reason_names.at(static_cast<std::size_t>(reason));
}

}  // namespace millrace
