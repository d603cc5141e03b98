#pragma once

#include <atomic>
#include <map>
#include <string>
#include <thread>

#include "tests/cluster/rig/rig.hpp"

namespace rig {

/// Steady input for `words_and_regions`, and the output that it must give.
class Workload {
 public:
  /// Makes the topics, fills the table, and starts to write lines.
  Workload(Rig& rig, std::int32_t partitions, int lines_per_second);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  ~Workload() { stop(); }

  /// Ends the input, and waits for the right output. Returns how the output differs, or nothing.
  std::string finish();

  [[nodiscard]] std::size_t lines() const { return joined_.size(); }

 private:
  void feed(int lines_per_second);
  void stop();
  [[nodiscard]] std::string difference() const;

  Rig& rig_;
  Pairs joined_;
  std::map<std::string, std::int64_t> counts_;
  std::string failure_;
  std::atomic<bool> stopping_ = false;
  std::thread feeder_;
};

}  // namespace rig
