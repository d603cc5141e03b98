#include "millrace/runtime/log/rules.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "millrace/runtime/log/record_too_large_error.hpp"

namespace millrace::detail {

std::string name_of(const TopicPartition& partition) {
  return fmt::format("topic '{}', partition {}", partition.topic, partition.partition);
}

void check_topic_spec(const TopicSpec& topic) {
  constexpr std::size_t longest_name = 249;
  constexpr std::int32_t most_partitions = 10'000;
  const auto legal = [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-';
  };
  const std::string& name = topic.name;
  if (name.empty() || name.size() > longest_name || name == "." || name == ".." ||
      !std::ranges::all_of(name, legal)) {
    throw SetupError{
        fmt::format("'{}' is not a topic name: use 1 to {} ASCII letters, digits, '.', '_' and '-', other "
                    "than '.' or '..' alone",
                    name, longest_name)};
  }
  if (topic.partitions < 1 || topic.partitions > most_partitions) {
    throw SetupError{fmt::format("topic '{}' can't have {} partitions: use 1 to {}", name, topic.partitions,
                                 most_partitions)};
  }
}

void throw_missing(const TopicPartition& partition) {
  throw SetupError{fmt::format("{} does not exist", name_of(partition))};
}

void throw_gap(const TopicPartition& partition, Offset position, Offset start, Offset end) {
  if (position < start) {
    throw SetupError{
        fmt::format("{} now starts at offset {}: offsets {} to {} were deleted before they were read",
                    name_of(partition), start, position, start - 1)};
  }
  throw SetupError{
      fmt::format("{} ends at offset {} and has lost offset {}: it was cut short, or deleted and made again",
                  name_of(partition), end, position)};
}

void throw_too_large(const TopicPartition& partition, std::size_t bytes, std::size_t limit) {
  throw RecordTooLargeError{fmt::format("a record of {} bytes is too large for {}, whose limit is {}", bytes,
                                        name_of(partition), limit)};
}

void throw_fenced(std::string_view writer) {
  throw FencedError{fmt::format("writer '{}' was fenced", writer)};
}

void throw_spent(std::string_view writer) {
  throw FencedError{
      fmt::format("writer '{}' is spent: an earlier commit failed or lost a connection", writer)};
}

}  // namespace millrace::detail
