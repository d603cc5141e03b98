#pragma once

#include <millrace/millrace.hpp>
#include <string>
#include <utility>
#include <vector>

/// Five transformations of each sensor's state, each kept in a store that can be read by key.
inline millrace::Topology transformations_topology() {
  millrace::Topology topology{"transformations"};
  const auto sensors = topology.stream<std::string, std::string>("sensors");

  const auto key_starts_with = [](const std::string& start) {
    return [start](const std::string& key, const std::string& /*state*/) { return key.starts_with(start); };
  };
  const auto [first, second, rest] = sensors.split(key_starts_with("sensor-1"), key_starts_with("sensor-2"));
  first.to_table().materialize("first-branch");
  second.to_table().materialize("second-branch");
  rest.to_table().materialize("last-branch");

  sensors.filter([](const std::string& state) { return state == "MN"; }).to_table().materialize("filtered");

  sensors.map_values([](const std::string& state) { return state + "-new"; })
      .to_table()
      .materialize("mapped");

  const auto with_prefixes = [](const std::string& state) {
    return std::vector{std::pair{"a-" + state, state}, std::pair{"b-" + state, state}};
  };
  sensors.flat_map(with_prefixes).to_table("by-prefix").materialize("flat-mapped");

  sensors.group_by([](const std::string& state) { return state; }).count("counts").to_stream().print();
  return topology;
}
