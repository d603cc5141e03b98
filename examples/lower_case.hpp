#pragma once

#include <millrace/millrace.hpp>
#include <string>

#include "words.hpp"

/// Drops the values that start with ABC, and lower-cases the rest. It ignores what was written before its
/// first start.
inline millrace::Topology lower_case_topology() {
  millrace::Topology topology{"lower-case"};
  topology.stream<std::string, std::string>("text", {.reset = millrace::Reset::latest})
      .filter_not([](const std::string& value) { return value.starts_with("ABC"); })
      .map_values(lower_case)
      .to("lower-case-text");
  return topology;
}
