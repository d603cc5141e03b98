#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tests/simulation/world/jobs.hpp"

namespace simulation {

class World;

/// The topic of a job's global table. The keys that the job looks up never change, so its results are
/// determined. Other keys are updated, deleted and written to several partitions throughout a run.
class GlobalTopic {
 public:
  static constexpr const char* name = "prices";

  /// Creates the topic, with the rows that the job looks up.
  explicit GlobalTopic(World& world);

  void write_update(const Input& record);

  /// May compact the topic, as a fault.
  void step();

  /// How a living node's copy differs from the topic, or nothing.
  std::string find_difference();

 private:
  World& world_;
  /// For each partition, the time and end offset of each compaction.
  std::vector<std::vector<std::pair<Micros, millrace::Offset>>> compactions_;
};

}  // namespace simulation
