#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>
#include <iomanip>
#include <sstream>
#include <string>

#include "millrace/runtime/dsl/topology.hpp"
#include "words.hpp"

inline std::string iso_8601(millrace::Timestamp time) {
  const std::time_t seconds = time / 1000;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  return (std::ostringstream{} << std::put_time(&parts, "%FT%TZ")).str();
}

/// A word has only letters, digits and underscores, so nothing in it needs escaping.
inline std::string count_as_json(const millrace::Windowed<std::string>& window, std::int64_t count) {
  return R"({"word":")" + window.key + R"(","count":)" + std::to_string(count) + R"(,"start":")" +
         iso_8601(window.start) + R"(","end":")" + iso_8601(window.end) + R"("})";
}

/// Counts each word in windows of 30 seconds.
inline millrace::Topology windowed_word_count() {
  using namespace std::chrono_literals;
  millrace::Topology topology{"windowed-word-count"};
  topology.stream<std::string, std::string>("lines")
      .flat_map_values([](const std::string& line) { return split_words(line); })
      .group_by([](const std::string& word) { return word; })
      .windowed_by(millrace::TumblingWindows{.size = 30s, .grace = 5s})
      .count("counts")
      .map_values(count_as_json)
      .to_stream()
      .select_key([](const auto& window, const auto& /*json*/) { return window.key; })
      .to("windowed-counts");
  return topology;
}
