#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "tests/cluster/rig/jobs.hpp"

namespace rig {

/// The topology of bench/faults: `words_and_regions`, and a count of the values of ID-timed in windows of 10
/// s without grace. It writes each count to ID-windowed, with the value as its key.
inline millrace::Topology make_campaign_topology(const std::string& id) {
  using namespace std::chrono_literals;
  using std::string;
  millrace::Topology topology = words_and_regions(id);
  topology.stream<string, string>(id + "-timed")
      .group_by([](const string&, const string& value) { return value; })
      .windowed_by(millrace::TumblingWindows{10s, 0s})
      .count("windows")
      .to_stream()
      .select_key([](const millrace::Windowed<string>& window, std::int64_t) { return window.key; })
      .to(id + "-windowed");
  return topology;
}

}  // namespace rig
