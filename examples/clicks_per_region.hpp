#pragma once

#include <cstdint>
#include <functional>
#include <millrace/millrace.hpp>
#include <optional>
#include <string>
#include <utility>

/// Sums users' clicks by the region that each user was in at the time.
inline millrace::Topology clicks_per_region_topology() {
  millrace::Topology topology{"clicks-per-region"};
  const auto regions = topology.table<std::string, std::string>("user-regions");
  topology.stream<std::string, std::int64_t>("user-clicks")
      .left_join(regions,
                 [](std::int64_t clicks, const std::optional<std::string>& region) {
                   return std::pair{region.value_or("UNKNOWN"), clicks};
                 })
      .map([](auto region_and_clicks) { return region_and_clicks; })
      .group_by_key()
      .reduce(millrace::commutative(std::plus<>{}), "totals")
      .to("region-clicks");
  return topology;
}
