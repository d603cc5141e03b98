#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

// The sizes of records, which docs/limits.md explains.
namespace millrace::detail {

/// No larger batch is written, whatever its topic takes.
inline constexpr std::size_t largest_written_batch = std::size_t{32} << 20;

/// librdkafka reads no record that has more.
inline constexpr std::size_t most_record_headers = 100'000;

/// In the name of each of Millrace's own topics. Kafka Streams' internal topics have no such word, so an
/// application that moves over leaves them alone.
inline constexpr std::string_view own_topic_mark = "-millrace-";

/// With an empty `part`, the start of all such names.
inline std::string own_topic(std::string_view application, std::string_view part) {
  return std::string{application}.append(own_topic_mark).append(part);
}

/// Whether `name` has the form of an internal topic of some application. A user's topic may contain the mark
/// too.
constexpr bool is_own_topic(std::string_view name) {
  if (name.find(own_topic_mark) == std::string_view::npos) return false;  // NOLINT(*-contains): not in C++20
  if (name.ends_with("-changelog") || name.ends_with("-repartition")) return true;
  for (const std::string_view part : {"control", "positions", "journal", "replays", "cursor"}) {
    if (name.ends_with(part) && name.substr(0, name.size() - part.size()).ends_with(own_topic_mark))
      return true;
  }
  return false;
}

constexpr bool is_repartition_topic(std::string_view name) {
  return name.ends_with("-repartition") && is_own_topic(name);
}

/// What those topics take: a row or a pack may hold two of a user's records, and more beside.
inline constexpr std::size_t own_topic_bytes = std::size_t{8} << 20;

/// Every topic keeps this much room beyond its `max_record_bytes`, for the headers that a dead letter gains.
constexpr std::size_t letter_room(std::size_t max_record_bytes) {
  return std::min<std::size_t>(2048, max_record_bytes / 64);
}

/// The largest record that a log takes for such a topic.
constexpr std::size_t with_letter_room(std::size_t max_record_bytes) {
  return max_record_bytes + letter_room(max_record_bytes);
}

}  // namespace millrace::detail
