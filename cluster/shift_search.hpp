#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "millrace/cluster/assignment.hpp"

namespace millrace::detail {

/// One node's part in one stage.
struct Quota {
  /// Its share, rounded down and up.
  std::size_t least = 0;
  std::size_t most = 0;
  /// How many tasks it has now, and had before this assignment.
  std::size_t count = 0;
  std::size_t before = 0;
};

struct StageQuotas {
  /// By node.
  std::vector<Quota> quotas;
  bool stateful = false;
  /// Some of its tasks can't go everywhere, so none is shifted.
  bool pinned = false;
};

/// One task of a stage goes from one node to another.
struct Shift {
  std::size_t stage = 0;
  std::size_t from = 0;
  std::size_t to = 0;
};

/// The chain of shifts within the quotas that brings the nodes' totals closer at the cost of the fewest
/// moves, or that saves a move and leaves them as close. Empty if there is none. Each stage must already have
/// as few moves as its quotas allow, or have been changed only by such chains.
std::vector<Shift> find_shifts(std::span<const Candidate> nodes, std::span<const std::size_t> totals,
                               std::span<const StageQuotas> stages);

}  // namespace millrace::detail
