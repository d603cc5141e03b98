#pragma once

#include "millrace/cluster/assignment.hpp"

namespace millrace::detail {

/// What a node's task number `count` adds to the sum of squared loads. A move from a higher cost to a lower
/// one lessens that sum, so a series of such moves ends.
inline double marginal_load(std::size_t count, const Candidate& node) {
  return (static_cast<double>(count) - 0.5) / node.capacity;
}

/// The second half of `assign`: adds standbys to placements whose active nodes are chosen.
void assign_standbys(std::span<const Candidate> nodes, std::span<const TaskToPlace> tasks, std::size_t wanted,
                     std::span<Placement> placements);

}  // namespace millrace::detail
