#pragma once

#include <cstdint>
#include <millrace/millrace.hpp>
#include <string>

#include "words.hpp"

inline millrace::Topology word_count_topology() {
  millrace::Topology topology{"word-count"};
  topology.stream<std::string, std::string>("lines")
      .flat_map_values(split_words)
      .group_by([](const auto& word) { return word; })
      .count("counts")
      .to_stream()
      .print()
      .map_values([](std::int64_t count) { return std::to_string(count); })
      .to("word-counts");
  return topology;
}
