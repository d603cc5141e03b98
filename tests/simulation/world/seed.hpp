#pragma once

#include <cstdint>

#include "tests/simulation/world/chaos.hpp"

namespace simulation {

struct Outcome {
  Trace trace;
  Tally tally;
};

/// The seed chooses a job, its input, a cluster and a storm. After the storm, the cluster must come to order
/// by itself, with the results of a run that had no faults.
Outcome run_seed(std::uint64_t seed);

}  // namespace simulation
