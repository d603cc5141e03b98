#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "millrace/runtime/testing/test_driver.hpp"

namespace watermarks_test {

using namespace millrace;
using namespace std::chrono_literals;

using std::string;
using TextStream = Stream<string, string>;
using TextRecord = Record<string, string>;
using WindowCounts = Table<Windowed<string>, std::int64_t>;

struct InputRecord {
  string topic;
  TextRecord record;
};
using Input = std::vector<InputRecord>;

/// Writes the first `live_count` records one at a time, and the others as one backlog.
inline void replay(TestDriver& driver, const Input& input, std::size_t live_count = 0) {
  for (std::size_t count = 0; const auto& [topic, record] : input) {
    driver.enqueue(topic, record);
    if (++count <= live_count) driver.run();
  }
  driver.run();
}

/// The last value of each key in the topic.
inline std::map<string, string> read_table(TestDriver& driver, const string& topic) {
  std::map<string, string> rows;
  for (const TextRecord& record : driver.read<string, string>(topic)) {
    if (record.value) rows[*record.key] = *record.value;
    if (!record.value) rows.erase(*record.key);
  }
  return rows;
}

/// The sum of the counts that `write_counts` has written to the topic.
inline std::int64_t sum_counts(TestDriver& driver, const string& topic = "out") {
  std::int64_t sum = 0;
  for (const auto& [window, count] : read_table(driver, topic)) sum += std::stoll(count);
  return sum;
}

/// Writes each window's count as text, under the key `key@start-end`.
inline void write_counts(const WindowCounts& counts, const string& topic = "out") {
  counts.to_stream()
      .map([](const Windowed<string>& window, const std::optional<std::int64_t>& count) {
        return std::pair{detail::text_of(std::optional{window}),
                         count ? std::optional{std::to_string(*count)} : std::nullopt};
      })
      .to(topic);
}

/// One record for each update that is not a deletion, under the window's inner key.
inline TextStream unwrap_windows(const WindowCounts& counts) {
  return counts.to_stream()
      .filter([](const std::optional<std::int64_t>& count) { return count.has_value(); })
      .map([](const Windowed<string>& window, std::int64_t count) {
        return std::pair{window.key, std::to_string(count)};
      });
}

inline WindowCounts count_by_key(const TextStream& stream, std::chrono::milliseconds size,
                                 const string& name) {
  return stream.group_by_key().windowed_by(TumblingWindows{.size = size, .grace = 0ms}).count(name);
}

/// Keeps each key, but makes the next keyed operator repartition the stream.
inline TextStream select_same_key(const TextStream& stream) {
  return stream.select_key([](const string& key, const string& /*value*/) { return key; });
}

/// A key that is in this partition.
inline string find_key_in(std::int32_t partition, std::int32_t partition_count) {
  for (int number = 0;; ++number) {
    if (string key = "k" + std::to_string(number); partition_for(key, partition_count) == partition)
      return key;
  }
}

struct Concatenate {
  string operator()(const string& left, const string& right) const { return left + "+" + right; }
};

}  // namespace watermarks_test
